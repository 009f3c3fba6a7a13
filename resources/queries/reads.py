"""Records what a page reads, so that one can tell later whether it would read the same.

The database answers a page's statements in a tenth of the time that Python needs to build them and
to show their rows. Nothing that writes has to announce it, in whatever table or process.
"""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, Protocol, TypeVar

import orjson
from django.conf import settings
from django.db import connection
from django.utils import timezone

from resources.reading.manifest import FOREVER

# What reads more than this is not worth reading twice.
MAX_BYTES = 16 * 1024 * 1024
_READS_NOTHING = ("SAVEPOINT", "RELEASE", "SET", "BEGIN", "EXPLAIN")


class Confirmed(Protocol):
    """A result that the sync confirms every few seconds, which is no change."""

    @property
    def confirmed_at(self) -> datetime | None: ...

    def without_confirmations(self) -> object: ...


C = TypeVar("C", bound=Confirmed)


@dataclass
class _Statement:
    sql: str
    parameters: list[Any]  # As a timedelta, one stands for that long after now.
    rows: Any = None  # a hash, once they have been fetched


@dataclass
class Reads:
    statements: list[_Statement] = field(default_factory=list)
    surveys: list[tuple[Callable[[datetime], Confirmed], bytes]] = field(default_factory=list)
    confirmed_at: datetime | None = None  # the oldest of all the surveys
    # When the clock passes a time in the rows: a deadline, or the end of a wait or of a snooze.
    next_turn: datetime = FOREVER
    size: int = 0

    @property
    def can_be_repeated(self) -> bool:
        return self.size <= MAX_BYTES and all(one.rows for one in self.statements)

    def digest(self) -> bytes:
        statements = [(one.sql, one.parameters, one.rows.digest()) for one in self.statements]
        return _digest([statements, [digest for _, digest in self.surveys]])

    def again(self, now: datetime) -> tuple[bool, datetime | None]:
        """Whether all is as it was and, if so, when that was last confirmed."""
        confirmations = []
        for read, digest in self.surveys:
            found = read(now)
            if _digest(found.without_confirmations()) != digest:
                return False, None
            confirmations.append(found.confirmed_at)
        with connection.cursor() as cursor:
            for one in self.statements:
                cursor.execute(one.sql, [_at(now, value) for value in one.parameters])
                rows = hashlib.sha256()
                for row in cursor:
                    rows.update(_encoded(row))
                if rows.digest() != one.rows.digest():
                    return False, None
        return True, _oldest(*confirmations)


class _Recorder:
    def __init__(self) -> None:
        self.reads, self.began = Reads(), timezone.now()
        self.clocks: list[datetime] = []

    def __call__(self, execute: Any, sql: str, parameters: Any, many: bool, context: Any) -> Any:
        if _recorder.get() is self and not sql.startswith(_READS_NOTHING):
            statement, cursor = _Statement(sql, list(parameters or ())), context["cursor"]
            self.reads.statements.append(statement)
            if sql.lstrip("( \n").startswith(("SELECT", "WITH")):
                for name in ("fetchone", "fetchmany", "fetchall"):
                    vars(cursor).pop(name, None)
                    setattr(cursor, name, self._noting(getattr(cursor, name), statement))
        return execute(sql, parameters, many, context)

    def _noting(self, fetch: Callable[..., Any], statement: _Statement) -> Callable[..., Any]:
        def noting(*size: int) -> Any:
            fetched = fetch(*size)
            statement.rows = statement.rows or hashlib.sha256()
            for row in fetched if isinstance(fetched, list) else filter(None, [fetched]):
                if self.reads.size <= MAX_BYTES:
                    self._note(row, statement)
            return fetched

        return noting

    def _note(self, row: Sequence[Any], statement: _Statement) -> None:
        statement.rows.update(encoded := _encoded(row))
        self.reads.size += len(encoded)
        wait = settings.STUCK_AFTER
        for time in [value.replace(tzinfo=UTC) for value in row if type(value) is datetime]:
            if self.began - wait < time < self.reads.next_turn:
                turn = time if time > self.began else time + wait
                self.reads.next_turn = min(self.reads.next_turn, turn)

    def finish(self) -> None:
        """Finds the parameters that came from the clock, since they must move on with it.

        They are a time of this recording, or lie whole seconds before or after one.
        """
        times = [
            (one.parameters, place, time)
            for one in self.reads.statements
            for place, value in enumerate(one.parameters)
            if (time := _as_time(value))
        ]
        ended, candidates = timezone.now(), [*self.clocks, *(time for _, _, time in times)]
        clocks = {time.microsecond: time for time in candidates if self.began <= time <= ended}
        for parameters, place, time in times:
            if time.microsecond in clocks:
                parameters[place] = time - clocks[time.microsecond]


_recorder: ContextVar[_Recorder | None] = ContextVar("recorder", default=None)


@contextmanager
def recording() -> Iterator[Reads]:
    recorder = _Recorder()
    with _recorded_by(recorder), connection.execute_wrapper(recorder):
        yield recorder.reads
    recorder.finish()


def read_confirmed(read: Callable[[datetime], C], now: datetime) -> C:
    """Its result is recorded, and not its rows, which change with each confirmation."""
    if not (recorder := _recorder.get()):
        return read(now)
    with _recorded_by(None):
        found = read(now)
    recorder.clocks.append(now)
    recorder.reads.surveys.append((read, _digest(found.without_confirmations())))
    recorder.reads.confirmed_at = _oldest(recorder.reads.confirmed_at, found.confirmed_at)
    return found


@contextmanager
def _recorded_by(recorder: _Recorder | None) -> Iterator[None]:
    token = _recorder.set(recorder)
    try:
        yield
    finally:
        _recorder.reset(token)


def _as_time(parameter: object) -> datetime | None:
    """SQLite is given a time as text."""
    if isinstance(parameter, str) and len(parameter) == len("2000-01-01 00:00:00.000001"):
        with suppress(ValueError):
            return datetime.fromisoformat(parameter).replace(tzinfo=UTC)
    return parameter if isinstance(parameter, datetime) else None


def _at(now: datetime, parameter: Any) -> Any:
    if isinstance(parameter, timedelta):
        return connection.ops.adapt_datetimefield_value(now + parameter)
    return parameter


def _oldest(*times: datetime | None) -> datetime | None:
    return min(filter(None, times), default=None)


def _digest(value: object) -> bytes:
    return hashlib.sha256(_encoded(value)).digest()


def _encoded(value: object) -> bytes:
    return orjson.dumps(value, lambda v: v.hex() if isinstance(v, bytes | memoryview) else str(v))
