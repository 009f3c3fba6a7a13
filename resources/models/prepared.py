"""Queries that are compiled once and run often.

The ORM takes five times as long to build a small query as the database takes to answer it. Only the
SQL is kept, never a result.
"""

from collections import namedtuple
from collections.abc import Callable
from functools import lru_cache
from typing import Any, ParamSpec

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import QuerySet

P = ParamSpec("P")

# For each query. Its arguments are scopes, kinds and filters, of which few are in use at a time.
_KEPT = 128


def prepared(build: Callable[P, QuerySet[Any]]) -> Callable[P, list[Any]]:
    """Gives the named tuples of a `values_list` that depends on hashable arguments alone."""

    @lru_cache(_KEPT)
    def compiled(*args: Any, **kwargs: Any) -> Callable[[], list[Any]]:
        return _compile(build(*args, **kwargs))

    return lambda *args, **kwargs: compiled(*args, **kwargs)()


def _compile(rows: QuerySet[Any]) -> Callable[[], list[Any]]:
    compiler = rows.query.get_compiler(DEFAULT_DB_ALIAS)
    try:
        sql, parameters = compiler.as_sql()
    except EmptyResultSet:
        return list
    columns, _, names = zip(*compiler.select, strict=True)
    converters = compiler.get_converters(list(columns))
    record: Any = namedtuple("record", names)  # type: ignore[misc]

    def run() -> list[Any]:
        with connection.cursor() as cursor:
            cursor.execute(sql, parameters)
            found = cursor.fetchall()
        return list(map(record._make, compiler.apply_converters(found, converters)))

    return run
