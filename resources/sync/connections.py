"""Gives the sync's threads a database connection only while they use one.

There is a thread for each kind, and PostgreSQL allows 100 connections by default.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

from resources.sync import timings

_NAME = "kindsight-sync"
# The pool would otherwise try to reconnect at ever longer intervals, for five minutes.
_POOL = {"min_size": 1, "max_size": 10, "timeout": timings.LEASE, "reconnect_timeout": 2}


@contextmanager
def borrowed() -> Iterator[None]:
    """On PostgreSQL the connection comes from Django's pool. SQLite opens one in a millisecond."""
    if connection.connection or "borrowed" in connection.settings_dict:
        yield
        return
    # Only the sync uses the pool, so that a page never waits behind it.
    own = connection.settings_dict
    pooled = {"pool": _POOL, "application_name": _NAME} if connection.vendor == "postgresql" else {}
    options = own["OPTIONS"] | pooled
    connection.settings_dict = own | {"OPTIONS": options, "CONN_MAX_AGE": 0, "borrowed": True}
    try:
        yield
    finally:
        connection.close()
        connection.settings_dict = own


def close_pool() -> None:
    if connection.vendor == "postgresql":
        connection.close()
        with borrowed():
            connection.close_pool()  # type: ignore[attr-defined]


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
