"""Follows a cluster's CRDs, and keeps a mirror running for each."""

import logging
import threading
from collections.abc import Iterator
from dataclasses import replace
from hashlib import blake2b
from http import HTTPStatus

import orjson
from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from resources.models import Cursor, Kind, State
from resources.models.batches import batches
from resources.reading.definition import Definition, define, is_excluded
from resources.reading.manifest import Manifest, as_text, dig
from resources.sources.cluster import ClusterError
from resources.sources.cluster.collection import CRDS, Collection, Notice, Page
from resources.sources.cluster.discovery import Discovery, at_version
from resources.sync.follow import timings
from resources.sync.follow.connections import borrowed
from resources.sync.follow.feed import Feed
from resources.sync.follow.link import Link
from resources.sync.follow.objects import KindMirror
from resources.sync.follow.versions import Versions
from resources.sync.store import gaps
from resources.sync.store.kinds import define_kind, remove_kind
from resources.sync.store.objects import live_uids, mark_deleted

logger = logging.getLogger(__name__)

LEFT_OUT = "The configuration leaves this kind out; take it off `exclude` to mirror it again."


class Catalog(Feed):
    def __init__(self, link: Link) -> None:
        super().__init__(link, CRDS)
        # Set once the kinds are known.
        self.complete = threading.Event()
        self._mirrors: dict[str, KindMirror] = {}
        self._specs: dict[str, str] = {}
        self._discovery: Discovery | None = None
        self._versions = Versions(link, self._readopt)
        # The threads of `Versions` replace mirrors too.
        self._changing = threading.Lock()

    def mirrors(self) -> list[KindMirror]:
        return list(self._mirrors.values())

    def stop(self) -> None:
        super().stop()
        for mirror in self.mirrors():
            mirror.stop()

    def follow(self) -> None:
        try:
            super().follow()
        except ClusterError as error:
            if error.status != HTTPStatus.FORBIDDEN:
                raise
            self._discover()
            self.rest(timings.DISCOVER)

    def take_list(self, pages: Iterator[Page], exact: bool) -> str:
        names, cursor = set(), ""
        for page in pages:
            cursor = page.cursor
            names |= {self._adopt(define(crd), crd) for crd in page.items()}
        self._keep_only(names)
        return cursor

    def take_notices(self, notices: list[Notice]) -> None:
        for notice in notices:
            if notice.manifest and notice.deleted:
                self._remove(as_text(dig(notice.manifest, "metadata", "name")))
            elif notice.manifest:
                self._adopt(define(notice.manifest), notice.manifest)

    def _discover(self) -> None:
        if not self._discovery:
            logger.info("%s: CRDs are forbidden, so kinds come from discovery.", self.link.cluster)
            self._discovery = Discovery(self.link.client)
        began = timezone.now()
        names = {self._adopt(definition, None) for definition in self._discovery.definitions()}
        # A server that has just started publishes its schemas late, so absence is no proof.
        with borrowed():
            absent = [kind for kind in self._kinds() if kind.crd.name not in names]
        self._keep_only(names | {kind.crd.name for kind in absent if self._is_served(kind)})
        self.proven_at = began

    def _is_served(self, kind: Kind) -> bool:
        plural, _, group = kind.crd.name.partition(".")
        return Collection(group, kind.version, plural).is_served(self.link.client)

    def _adopt(self, definition: Definition, crd: Manifest | None) -> str:
        with self._changing:
            self._mirror(definition, crd)
        return definition.name

    def _readopt(self, name: str) -> None:
        with self._changing:
            if mirrored := self._versions.mirrored.get(name):
                with borrowed():
                    crd = self._kinds().get(crd__name=name).crd_manifest()
                self._mirror(define(crd) if crd else mirrored, crd)

    def _mirror(self, definition: Definition, crd: Manifest | None) -> None:
        name = definition.name
        if is_excluded(name, settings.EXCLUDED_KINDS):
            with self.writing():
                self._kinds().filter(crd__name=name).update(state=State.STALE.value, error=LEFT_OUT)
            return
        version = self._versions.choose(definition)
        definition = at_version(definition, crd, version)
        digest = _digest([crd or definition, version, self.link.rules.digest])
        spec = _digest([dig(crd, "metadata", "uid"), dig(crd, "spec") or definition, version])
        # A change of the CRD's status or labels is stored, and disturbs no watch.
        renewed = spec != self._specs.get(name)
        if renewed:
            self._stop_mirror(name)
        with self.writing():
            kind = self._kinds().filter(crd__name=name, source_digest=digest).first()
            kind = kind or self._define(definition, crd, digest)
            if not renewed:
                return
            mirror = KindMirror(self.link, kind, definition, self._versions)
            covered = [feed.collection.namespace for feed in mirror.feeds]
            Cursor.objects.filter(kind=kind).exclude(namespace__in=covered).delete()
        self._mirrors[name], self._specs[name] = mirror, spec
        self._versions.mirrored[name] = replace(definition, schema=None)
        mirror.start()
        if self.complete.is_set():
            logger.info("%s: now reading %s at %s.", self.link.cluster, name, definition.version)

    def _stop_mirror(self, name: str) -> None:
        if mirror := self._mirrors.pop(name, None):
            del self._specs[name]
            mirror.stop()

    def _define(self, definition: Definition, crd: Manifest | None, digest: str) -> Kind:
        cluster = self.link.cluster
        removed = Kind.objects.filter(cluster=cluster, crd__name=definition.name).exclude(
            removed_at=None
        )
        removed.update(state=State.SYNCING.value, error="", listed_at=None, confirmed_at=None)
        kind = define_kind(cluster, definition, crd, self.link.rules)
        kind.source_digest = digest
        kind.save(update_fields=["source_digest"])
        return kind

    def _keep_only(self, names: set[str]) -> None:
        with borrowed():
            known = set(self._kinds().values_list("crd__name", flat=True))
        for name in known - names:
            self._remove(name)
        with self.writing():
            removed = Kind.objects.filter(cluster=self.link.cluster).exclude(removed_at=None)
            gaps.close_gaps(removed, timezone.now())
        self.complete.set()

    def _remove(self, name: str) -> None:
        with self._changing:
            self._versions.mirrored.pop(name, None)
            self._stop_mirror(name)
        with borrowed():
            kind = self._kinds().filter(crd__name=name).first()
        if kind:
            retire(self.link, kind)
            with self.writing():
                gaps.close_gaps(Kind.objects.filter(pk=kind.pk), timezone.now())
            logger.info("%s: the CRD %s is gone.", self.link.cluster, name)

    def _kinds(self) -> QuerySet[Kind]:
        return Kind.objects.filter(cluster=self.link.cluster, removed_at=None).select_related("crd")


def retire(link: Link, kind: Kind) -> None:
    """Remove a kind, in transactions that are short enough for the lease."""
    with link.writing():
        Cursor.objects.filter(kind=kind).delete()
        uids = list(live_uids(kind))
    for batch in batches(uids):
        with link.writing():
            mark_deleted(kind, batch, timezone.now())
    with link.writing():
        remove_kind(kind, timezone.now())


def _digest(value: object) -> str:
    try:
        text = orjson.dumps(value)
    except orjson.JSONEncodeError:  # a schema that nests deeper than orjson writes
        text = repr(value).encode()
    return blake2b(text, digest_size=16).hexdigest()
