"""How much space the database takes, and for which kinds."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db import connection

from resources.models.installation import Installation
from resources.models.troubles import free_bytes
from resources.models.writes import sqlite_writer

# What a row takes besides its texts, with its indexes, as measured on the benchmark's objects.
_RESOURCE_BYTES, _REVISION_BYTES, _EVENT_BYTES = 1_700, 700, 600
_ESTIMATED = (
    *("resources_resource", "resources_body", "resources_searchtext", "resources_event"),
    *("resources_revision", "resources_revisionbody", "resources_snapshot"),
)
_INCREMENTAL = 2
_PAGES_AT_ONCE = 2_000


@dataclass(frozen=True)
class Usage:
    """An estimate in bytes, by the ids of CRDs."""

    present: Counter[int]
    past: Counter[int]  # revisions and deleted objects


def budget_bytes() -> int | None:
    if settings.BUDGET_BYTES is not None:
        return int(settings.BUDGET_BYTES) or None
    budget: int | None = (Installation.objects.first() or Installation()).budget_bytes
    return budget


def file_bytes() -> int:
    if connection.vendor == "sqlite":
        return _number("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
    return _number("SELECT pg_database_size(current_database())")


def used_bytes(known: Usage | None = None) -> int:
    """Without the room that deleted rows have left, which PostgreSQL does not tell.

    There it takes `usage()`, which reads every row, so pass that if you have it.
    """
    if connection.vendor == "sqlite":
        free = "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"
        return file_bytes() - _number(free)
    tables = " + ".join(f"pg_total_relation_size('{table}')" for table in _ESTIMATED)
    found, events = known or usage(), _number("SELECT count(*) FROM resources_event")
    estimate = found.present.total() + found.past.total() + events * _EVENT_BYTES
    return file_bytes() + min(estimate - _number(f"SELECT {tables}"), 0)


def is_over(budget: int) -> bool:
    return file_bytes() > budget and used_bytes() > budget


def usage() -> Usage:
    size = "COALESCE({}(%s), 0)".format(
        "length" if connection.vendor == "sqlite" else "pg_column_size"
    )
    # On PostgreSQL, the index of trigrams is about as large as the search text.
    search = f"{size % 't.text'} * {1 if connection.vendor == 'sqlite' else 2}"
    found = Usage(Counter(), Counter())
    for crd, deleted, total in _rows(
        f"SELECT crd_id, deleted, sum({_RESOURCE_BYTES} + {size % 'manifest'} + {search}) "
        "FROM resources_resource r JOIN resources_body b ON b.resource_id = r.id "
        "JOIN resources_searchtext t ON t.resource_id = r.id GROUP BY 1, 2"
    ):
        (found.past if deleted else found.present)[crd] += int(total)
    texts = " + ".join(size % column for column in ("search", "manifest", "difference"))
    for crd, total in (
        *_rows(
            f"SELECT crd_id, sum({_REVISION_BYTES} + {texts}) FROM resources_revision r "
            "LEFT JOIN resources_revisionbody b ON b.revision_id = r.id GROUP BY 1"
        ),
        *_rows(
            f"SELECT crd_id, sum({size % 'search'} + {size % 'data'}) FROM resources_snapshot s "
            "JOIN resources_resource r ON r.id = s.resource_id GROUP BY 1"
        ),
    ):
        found.past[crd] += int(total)
    return found


def give_space_back() -> None:
    """On SQLite, in steps between which others can write. PostgreSQL uses the room again."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    while _number("PRAGMA auto_vacuum") == _INCREMENTAL and _number("PRAGMA freelist_count"):
        with sqlite_writer:
            # Python's `execute` would free only one page.
            connection.connection.executescript(f"PRAGMA incremental_vacuum({_PAGES_AT_ONCE})")
    patience = _number("PRAGMA busy_timeout")
    with sqlite_writer:
        # Writers wait while this waits for a reader, so it gives up soon.
        _rows("PRAGMA busy_timeout = 200")
        try:
            _rows("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            _rows(f"PRAGMA busy_timeout = {patience}")


def must_be_rewritten() -> bool:
    """A SQLite file must be, once, before it can shrink. That needs room for two more copies."""
    if connection.vendor != "sqlite" or _number("PRAGMA auto_vacuum") == _INCREMENTAL:
        return False
    return (free_bytes() or 0) > 2.5 * file_bytes()


def rewrite_file() -> None:
    _rows("PRAGMA auto_vacuum = INCREMENTAL")
    _rows("VACUUM")
    give_space_back()


def _rows(sql: str) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return list(cursor.fetchall())


def _number(sql: str) -> int:
    return int(_rows(sql)[0][0])
