"""Mirrors the Events of a cluster, or of one namespace."""

from collections.abc import Iterable, Iterator

from django.utils import timezone

from resources.reading.manifest import Manifest, as_text, dig
from resources.sources.cluster.collection import Collection, Notice, Page
from resources.sync.follow.catalog import Catalog
from resources.sync.follow.digesting import digesting
from resources.sync.follow.feed import Feed
from resources.sync.store.events import store_events


class EventFeed(Feed):
    """It stores no cursor: storing an Event again changes nothing."""

    def __init__(self, catalog: Catalog, collection: Collection) -> None:
        super().__init__(catalog.link, collection)
        self._catalog = catalog

    def follow(self) -> None:
        # Events about kinds that are not known yet would be dropped.
        if self._catalog.complete.wait(1):
            super().follow()

    def take_list(self, pages: Iterator[Page], exact: bool) -> str:
        cursor = ""
        for page in pages:
            cursor = page.cursor
            with digesting(page):
                self._store(page.items())
        return cursor

    def take_notices(self, notices: list[Notice]) -> None:
        self._store(notice.manifest for notice in notices if notice.manifest)

    def _store(self, events: Iterable[Manifest]) -> None:
        # Most Events are about Pods, and deserve no transaction.
        titles = {mirror.kind.title for mirror in self._catalog.mirrors()}
        if wanted := [e for e in events if as_text(dig(e, "involvedObject", "kind")) in titles]:
            with self.writing():
                store_events(self.link.cluster, wanted, timezone.now(), self.link.rules)
