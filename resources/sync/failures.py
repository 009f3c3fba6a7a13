"""Words for whatever a sync thread raises."""

import logging
import traceback
from dataclasses import dataclass
from datetime import UTC, datetime
from http import HTTPStatus
from pathlib import Path

from django import db

from resources.models import State
from resources.models.troubles import known_trouble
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
    unknown = (
        f"The database failed with {type(error).__name__}; check that it runs and is migrated."
    )
    return known_trouble(error) or unknown


class Complaint:
    """Logs a trouble when it begins, changes or ends, and not each time it is seen."""

    def __init__(self, logger: logging.Logger, subject: str) -> None:
        self._logger, self._subject, self._last = logger, subject, ""
        self._latest: tuple[datetime, str] | None = None

    def seen_since(self, time: datetime) -> str:
        """The latest trouble, if it was seen after that time."""
        return self._latest[1] if self._latest and self._latest[0] > time else ""

    def note(self, message: str) -> None:
        """An empty message says that all is well."""
        if message:
            self._latest = datetime.now(UTC), message
        if message != self._last:
            self._last = message
            if message:
                self._logger.warning("%s: %s", self._subject, message)
            else:
                self._logger.info("%s: working again.", self._subject)


# Shared, so that a database that is down gets one line and not one for each cluster.
database_trouble = Complaint(logging.getLogger(__name__), "Sync")
