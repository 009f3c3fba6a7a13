"""All pages of a timeline in turn, for a download or an audit link."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from heapq import merge

from resources.models.batches import BATCH
from resources.queries.coverage import NEVER
from resources.queries.filters import Filters
from resources.queries.paging import Position
from resources.queries.scope import Scope
from resources.queries.timeline import Line, Timeline, Window, outages_between, time_of, timeline
from resources.queries.unmatched import unmatched


class WholeTimeline:
    """The first page is read at once, so that a bad query is refused before a download begins."""

    def __init__(self, scope: Scope, filters: Filters, window: Window, now: datetime) -> None:
        self._scope, self._filters, self._window, self._now = scope, filters, window, now
        self._first = first = self._page(Position())
        self.begins = first.begins
        self.warnings = unmatched(
            scope, replace(filters, deleted=True), first.clusters, first.kinds
        )
        self.outages = outages_between(scope, first.kinds, window.start or NEVER, window.end or now)
        self.stated = self._page(None).stated if window.around else []

    def lines(self) -> Iterator[Line]:
        """Newest first."""
        return merge(self._changes(), self.stated, self.outages, key=time_of, reverse=True)

    def _changes(self) -> Iterator[Line]:
        page = self._first.page
        yield from page.items
        while page.next:
            page = self._page(page.next).page
            yield from page.items

    def _page(self, cursor: Position | None) -> Timeline:
        return timeline(self._scope, self._filters, self._window, cursor, BATCH, self._now)
