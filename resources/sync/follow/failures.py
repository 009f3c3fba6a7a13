"""Words for whatever a sync thread raises, and the pause before it tries again."""

import logging
import random
import traceback
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from django import db

from resources.models import State
from resources.sources.cluster import ClusterError
from resources.sources.cluster.errors import Unconvertible
from resources.sync.follow.connections import explain

_PASSING = (0, HTTPStatus.UNAUTHORIZED, HTTPStatus.TOO_MANY_REQUESTS)


@dataclass(frozen=True)
class Failure:
    state: State
    message: str
    retry_after: float = 0


def failure_of(error: Exception) -> Failure:
    if isinstance(error, ClusterError):
        state = State.FAILED
        if error.status == HTTPStatus.FORBIDDEN:
            state = State.FORBIDDEN
        elif error.status in _PASSING and not isinstance(error, Unconvertible):
            state = State.STALE
        return Failure(state, str(error), error.retry_after)
    if isinstance(error, db.Error):
        return Failure(State.STALE, explain(error))
    if isinstance(error, RuntimeError) and "start new thread" in str(error):
        return Failure(
            State.FAILED,
            "This process may start no more threads, and needs one for each kind; "
            "raise its limit, or share the clusters among more workers.",
        )
    # The error's own text may quote a manifest that is not redacted yet.
    frame = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{Path(frame.filename).name}:{frame.lineno}"
    return Failure(
        State.FAILED, f"Kindsight failed with {type(error).__name__} at {where}; report this bug."
    )


def pause(failures: int, limits: tuple[float, float], failure: Failure) -> float:
    first, longest = limits
    backoff: float = min(first * 2 ** min(failures - 1, 20), longest)
    return failure.retry_after + backoff * random.uniform(0.5, 1)


class Complaint:
    """Logs a trouble when it begins, changes or ends, and not each time it is seen."""

    def __init__(self, logger: logging.Logger, subject: str) -> None:
        self._logger, self._subject, self._last = logger, subject, ""

    def note(self, message: str) -> None:
        """An empty message says that all is well."""
        if message != self._last:
            self._last = message
            if message:
                self._logger.warning("%s: %s", self._subject, message)
            else:
                self._logger.info("%s: working again.", self._subject)
