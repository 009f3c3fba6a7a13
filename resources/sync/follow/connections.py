"""Lends a few database connections to the sync's many threads.

Django opens a connection for each thread, and PostgreSQL allows 100 by default.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from django.db import DEFAULT_DB_ALIAS, Error, connection, connections
from django.db.backends.base.base import BaseDatabaseWrapper

from resources.sync.follow import timings

SIZE = 8
_NAME = "kindsight-sync"

_room = threading.Semaphore(SIZE)
_idle: list[BaseDatabaseWrapper] = []


@contextmanager
def borrowed(*, urgent: bool = False) -> Iterator[None]:
    """Give this thread a connection. An urgent borrower does not wait for the others."""
    if getattr(connection, "lent", False):
        yield
        return
    own = connections[DEFAULT_DB_ALIAS]
    with nullcontext() if urgent else _room:
        connections[DEFAULT_DB_ALIAS] = lent = _take()
        try:
            # This makes Django check the connection, which a restart of the server has broken.
            lent.close_if_unusable_or_obsolete()
            yield
        finally:
            connections[DEFAULT_DB_ALIAS] = own
            _idle.append(lent)


def close_idle() -> None:
    with suppress(IndexError):
        while True:
            _idle.pop().close()


def end_stalled_transactions() -> None:
    """Free the locks of a worker that was paused, or cut off, within a transaction.

    idle_in_transaction_session_timeout would miss one that stopped within a pipeline.
    """
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                "WHERE datname = current_database() AND usename = current_user "
                "AND application_name = %s AND xact_start IS NOT NULL "
                "AND wait_event_type = 'Client' "
                "AND state_change < now() - make_interval(secs => %s)",
                [_NAME, timings.LEASE],
            )


def explain(error: Error) -> str:
    # The driver's message may quote a row or an address, so only its sense is passed on.
    text = str(error).lower()
    if "disk is full" in text or "no space left" in text or "disk i/o" in text:
        return "The database cannot write to its disk; free some space there."
    return f"The database failed with {type(error).__name__}; check that it runs and is migrated."


def _take() -> BaseDatabaseWrapper:
    with suppress(IndexError):
        return _idle.pop()
    new = connections.create_connection(DEFAULT_DB_ALIAS)
    if new.vendor == "postgresql":
        options = new.settings_dict["OPTIONS"] | {"application_name": _NAME}
        new.settings_dict = new.settings_dict | {"OPTIONS": options}
    new.inc_thread_sharing()
    new.lent = True  # type: ignore[attr-defined]
    return new
