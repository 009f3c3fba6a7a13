"""Words for whatever a sync thread raises."""

import logging
import traceback
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from django import db

from resources.models import State
from resources.sources.cluster import ClusterError
from resources.sources.cluster.errors import Unconvertible

_PASSING = (0, HTTPStatus.UNAUTHORIZED, HTTPStatus.TOO_MANY_REQUESTS)


@dataclass(frozen=True)
class Failure:
    state: State
    message: str


def failure_of(error: Exception) -> Failure:
    if isinstance(error, ClusterError):
        state = State.FAILED
        if error.status == HTTPStatus.FORBIDDEN:
            state = State.FORBIDDEN
        elif error.status in _PASSING and not isinstance(error, Unconvertible):
            state = State.STALE
        return Failure(state, str(error))
    if isinstance(error, db.Error):
        return Failure(State.STALE, _database_failure(error))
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


def _database_failure(error: db.Error) -> str:
    # The driver's message may quote a row or an address, so a fixed sentence takes its place.
    text = str(error).lower()
    if "disk is full" in text or "no space left" in text or "disk i/o" in text:
        return "The database cannot write to its disk; free some space there."
    return f"The database failed with {type(error).__name__}; check that it runs and is migrated."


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
