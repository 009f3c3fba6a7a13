"""Objects of any kind, worst first, with the field that matched."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from django.db.models import F

from resources.queries.columns import find_column, stored_passes
from resources.queries.counts import tallied_total
from resources.queries.coverage import caveats_at
from resources.queries.filters import Filters
from resources.queries.kinds import KindState
from resources.queries.limits import time_limit
from resources.queries.matches import Matches
from resources.queries.paging import Page, Position, Run, ordered
from resources.queries.rows import (
    Row,
    fetch_in_batches,
    fetch_rows,
    manifests_of,
    to_row,
    visible_rows,
)
from resources.queries.scope import Scope
from resources.reading.manifest import Manifest
from resources.reading.search import find_match

_SORT_FIELDS = {"cluster": "kind__cluster__slug", "verdict": "rank", "age": "created_at"}


@dataclass(frozen=True)
class Hit:
    row: Row
    path: str = ""
    excerpt: str = ""


class Search:
    def __init__(self, scope: Scope, filters: Filters, now: datetime, sort: str = "") -> None:
        self._scope, self.filters, self._sort = scope, filters, sort
        for column in (sort.removeprefix("-") or "verdict", *(w.column for w in filters.where)):
            find_column((), column)
        surveyed = filters.survey(scope, now)
        self.kinds, self.clusters = surveyed.kinds, surveyed.clusters
        self._called = [kind.id for kind in self.kinds.values() if kind.is_called(filters.text)]
        rows = visible_rows(scope, filters.at, filters.deleted)
        for where in filters.where:
            rows = rows.filter(stored_passes(where, None, self.kinds.values(), filters.at or now))
        filtered = filters != Filters() or not scope.is_everything
        rows = filters.apply(rows, self.kinds, self._called)
        self._matches = Matches(rows, filtered, bool(filters.text))

    def matching_kinds(self) -> list[KindState]:
        """One for each CRD that is called by the text or, after those, has it in its name."""
        text = self.filters.text.lower()
        named = [kind for kind in self.kinds.values() if text and text in kind.name]
        found = [*(self.kinds[pk] for pk in self._called), *named]
        return list({kind.name: kind for kind in found}.values())

    def page(self, cursor: Position, limit: int) -> Page[Hit]:
        runs = self._runs()
        with time_limit():
            page = fetch_rows(runs, cursor, limit)
        return replace(page, items=self._hits(page.items))

    def count(self, at_most: int | None = None) -> int:
        if self.filters.only_tallied:
            return tallied_total(self._scope, self.filters, self.kinds)
        return self._matches.count(at_most)

    @property
    def has_been_read(self) -> bool:
        if self.kinds:
            return any(kind.listed for kind in self.kinds.values())
        return all(cluster.confirmed_at for cluster in self.clusters)

    def caveats(self) -> list[str]:
        return caveats_at(self._scope, self.kinds.values(), self.filters.at)

    def all_rows(self, manifests: bool = False) -> Iterator[tuple[Row, Manifest | None]]:
        runs = self._runs()
        with time_limit():
            ids = [pk for run in runs for pk in ordered(run).values_list("pk", flat=True)]
        for stored in fetch_in_batches(self._matches.model, ids):
            bodies = manifests_of(stored) if manifests else {}
            for one in stored:
                if one.kind_id in self.kinds:
                    yield to_row(one, self.kinds[one.kind_id]), bodies.get(one.id)

    def _runs(self) -> list[Run]:
        rows, column = self._matches.rows, self._sort.removeprefix("-")
        if not column:
            return [Run(rows, ("rank", "id"))]
        rows = rows.annotate(key=F(_SORT_FIELDS.get(column, column)))
        return [
            Run(rows.filter(key__isnull=False), ("key", "id"), self._sort.startswith("-")),
            Run(rows.filter(key__isnull=True), ("id",)),
        ]

    def _hits(self, stored: Sequence[Any]) -> list[Hit]:
        text = self.filters.text
        manifests = manifests_of(stored) if text else {}
        hits = []
        for one in stored:
            if kind := self.kinds.get(one.kind_id):
                row = to_row(one, kind)
                match = text and (find_match(manifests.get(one.id, {}), text) or self._beside(row))
                hits.append(Hit(row, *match or ()))
        return hits

    def _beside(self, row: Row) -> tuple[str, str] | None:
        """What has matched, if no field of the manifest has."""
        text = self.filters.text
        if row.kind.id in self._called:
            return ".kind", row.kind.title
        if text.lower() in row.full_name.lower():
            return ".metadata.name", row.full_name
        told = find_match({"reason": row.reason, "message": row.message}, text)
        return told and ("verdict", told[1])
