"""Mirrors the objects of one kind."""

import threading
import time
from collections.abc import Iterator
from contextlib import closing, nullcontext
from dataclasses import dataclass
from datetime import datetime
from weakref import WeakValueDictionary

from django.db.models import QuerySet
from django.utils import timezone

from resources.models import Cursor, Gap, Kind, Resource, State
from resources.models.batches import batches
from resources.reading.definition import Definition
from resources.reading.pipeline import Reader, Reading
from resources.sources.cluster.collection import Collection, Notice, Page, collections_of
from resources.sources.cluster.errors import Unconvertible
from resources.sources.cluster.snapshots import unserved
from resources.sync.follow import timings
from resources.sync.follow.connections import borrowed
from resources.sync.follow.digesting import digesting
from resources.sync.follow.feed import Feed
from resources.sync.follow.link import Link
from resources.sync.follow.second_process import read_ahead
from resources.sync.follow.versions import Versions
from resources.sync.store import gaps
from resources.sync.store.kinds import reader_of
from resources.sync.store.objects import live_uids, mark_deleted, store
from resources.sync.upkeep.rereading import is_outdated, reread

# Rereading holds a connection for long, and after an upgrade every kind wants to.
_rereading = threading.Semaphore(2)
# By kind, so that rereading under a new definition waits for that under the one before.
_kind_locks: "WeakValueDictionary[int, threading.Lock]" = WeakValueDictionary()


@dataclass(frozen=True)
class Standing:
    state: State
    error: str = ""


_CURRENT = Standing(State.CURRENT)


class KindMirror:
    """A kind under one definition, with a feed for each namespace that is mirrored."""

    def __init__(self, link: Link, kind: Kind, definition: Definition, versions: Versions) -> None:
        self.link, self.kind, self.versions = link, kind, versions
        self.published = Standing(State(kind.state), kind.error)
        self._unserved = "" if definition.served else str(unserved(definition))
        collections = collections_of(definition, link.cluster.namespaces)
        self.feeds = [] if self._unserved else [ObjectFeed(self, each) for each in collections]
        self._lock = _kind_locks.setdefault(kind.pk, threading.Lock())
        self._reader: Reader | None = None

    def start(self) -> None:
        for feed in self.feeds:
            feed.start()

    def stop(self) -> None:
        for feed in self.feeds:
            feed.stop()

    def row(self) -> QuerySet[Kind]:
        return Kind.objects.filter(pk=self.kind.pk)

    def reader(self) -> Reader:
        """The first call also brings the stored rows up to date with the definition."""
        with self._lock:
            if not self._reader:
                with borrowed():
                    self.kind.refresh_from_db(fields=["read_digest"])
                    reader = reader_of(self.kind, self.link.rules)
                    empty = not Resource.objects.filter(kind=self.kind).exists()
                if is_outdated(self.kind, self.link.rules):
                    with nullcontext() if empty else _rereading, borrowed():
                        reread(self.kind, reader, timezone.now())
                self._reader = reader
            return self._reader

    def standing(self, ready_at: datetime) -> tuple[Standing | None, datetime | None]:
        """The state, if there is news of it, and when the mirror last equalled the cluster."""
        if self._unserved:
            return Standing(State.FAILED, self._unserved), None
        for feed in self.feeds:
            if failure := feed.failure:
                # Until /readyz passes again, this may be the whole cluster's outage.
                if failure.state is State.STALE and feed.failed_at > ready_at:
                    return None, None
                unlisted = failure.state is State.STALE and not self.kind.listed_at
                return Standing(State.FAILED if unlisted else failure.state, failure.message), None
        proven_at = ready_at
        for feed in self.feeds:
            if not (true_at := feed.true_at(ready_at)):
                return None, None
            proven_at = min(proven_at, true_at)
        return _CURRENT, proven_at


class ObjectFeed(Feed):
    def __init__(self, mirror: KindMirror, collection: Collection) -> None:
        super().__init__(mirror.link, collection)
        self._mirror, self._kind = mirror, mirror.kind
        self.listed = False  # since the last gap began
        self.total = 0
        self._saved_at = time.monotonic()

    def follow(self) -> None:
        try:
            super().follow()
        except Unconvertible:
            # Not for a webhook that is only restarting.
            if self.failure:
                self._mirror.versions.report_unconvertible(self._kind.crd.name)
            raise

    def stored_cursor(self) -> str:
        self._mirror.reader()
        with borrowed():
            return self._cursor_row().values_list("version", flat=True).first() or ""

    def can_verify(self) -> bool:
        with borrowed():
            return not Gap.objects.filter(kind=self._kind, end=None).exists()

    def note_gap(self, reason: str) -> None:
        self.listed = False
        if self._kind.listed_at:
            with self.writing():
                gaps.open_gaps(self._mirror.row(), reason)
        elif any(feed.listed for feed in self._mirror.feeds):
            with self.writing():
                self._finish_list(timezone.now())

    def take_list(self, pages: Iterator[Page], exact: bool) -> str:
        with borrowed():
            missing = live_uids(self._kind, self.collection.namespace or None)
        cursor = ""
        reader = self._mirror.reader()
        with closing(read_ahead(pages, reader)) as ahead:
            for page, readings in ahead:
                with digesting(page):
                    readings = readings or [reader.read(item) for item in page.items()]
                    self._take_page(page, readings, reader, forget_cursor=not exact and not cursor)
                    missing -= {reading.uid for reading in readings}
                    readings.clear()  # or each list that waits for its next page would hold them
                cursor = cursor or page.cursor
        # Only now: a partial list proves nothing about the objects that it did not reach.
        for uids in batches(list(missing)):
            with digesting(), self.writing():
                gaps.open_gaps(self._mirror.row(), gaps.DIFFERED)
                mark_deleted(self._kind, uids, timezone.now())
        with self.writing():
            self._save(cursor)
            self.listed = True
            self._finish_list(timezone.now())
        return cursor

    def take_notices(self, notices: list[Notice]) -> None:
        reader = self._mirror.reader()
        changes = [(reader.read(n.manifest), n.deleted) for n in notices if n.manifest]
        if not changes and time.monotonic() < self._saved_at + timings.BOOKMARK:
            return
        # An object that is deleted and comes back under its uid ends as its last event says.
        deleted = [uid for uid, gone in {r.uid: gone for r, gone in changes}.items() if gone]
        with self.writing():
            now = timezone.now()
            store(self._kind, [reading for reading, _ in changes], now, reader)
            mark_deleted(self._kind, deleted, now)
            self._save(notices[-1].cursor)

    def _take_page(
        self, page: Page, readings: list[Reading], reader: Reader, forget_cursor: bool
    ) -> None:
        with self.writing():
            # A watch from the old cursor would replay older states over what this list stores.
            if forget_cursor and not self._cursor_row().delete()[0]:
                gaps.open_gaps(self._mirror.row(), gaps.UNFINISHED)
            if store(self._kind, readings, timezone.now(), reader) and self._kind.listed_at:
                gaps.open_gaps(self._mirror.row(), gaps.DIFFERED)
            if not self._kind.listed_at and page.total != self.total:
                self.total = page.total
                self._mirror.row().update(expected=sum(feed.total for feed in self._mirror.feeds))

    def _finish_list(self, now: datetime) -> None:
        feeds, kind = self._mirror.feeds, self._kind
        # One forbidden namespace must not keep the others in their first list for ever.
        if all(feed.listed or feed.failure for feed in feeds):
            kind.first_listed_at, kind.listed_at = kind.first_listed_at or now, now
            kind.expected = None
            kind.save(update_fields=["first_listed_at", "listed_at", "expected"])
        if all(feed.listed for feed in feeds):
            gaps.close_gaps(self._mirror.row(), now)

    def _save(self, cursor: str) -> None:
        if not self._cursor_row().update(version=cursor):
            namespace = self.collection.namespace
            Cursor.objects.create(kind=self._kind, namespace=namespace, version=cursor)
        self._saved_at = time.monotonic()

    def _cursor_row(self) -> QuerySet[Cursor]:
        return Cursor.objects.filter(kind=self._kind, namespace=self.collection.namespace)
