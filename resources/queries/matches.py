"""Chooses how to sort filtered rows, which a query planner often gets wrong."""

from typing import Any

from django.db import connection
from django.db.models import QuerySet
from django.utils.functional import cached_property

from resources.models.sql import Ids
from resources.queries.limits import time_limit

# Up to this many matches are always counted exactly. Beyond it a page says "1,000+".
FEW = 1000
# SQLite reads every text to find even the first match, so a second pass costs more than many ids.
_FEW_TEXTS = 5000


class Matches:
    """Many matches are soonest found by walking an index in order until the page is full. For a
    few, that walk would pass every row, so they are found first and sorted afterwards.
    """

    def __init__(self, rows: QuerySet[Any], filtered: bool, by_text: bool) -> None:
        self._rows, self._filtered = rows, filtered
        self._few = _FEW_TEXTS if by_text and connection.vendor == "sqlite" else FEW
        self.model = rows.model

    @cached_property
    def rows(self) -> QuerySet[Any]:
        if self._filtered and len(self._first) <= self._few:
            few: QuerySet[Any] = self.model.objects.filter(pk__in=self._first)
            return few
        return self._rows

    def count(self, at_most: int | None = None) -> int:
        if len(self._first) <= self._few or (at_most and at_most <= len(self._first)):
            return min(len(self._first), at_most or self._few)
        with time_limit():
            return self._rows.values("pk")[:at_most].count()

    @cached_property
    def _first(self) -> list[int]:
        with time_limit():
            return self._rows.values("pk")[: self._few + 1].aggregate(ids=Ids("pk"))["ids"] or []
