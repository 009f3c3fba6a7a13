"""Stores a dump as a cluster, all or nothing."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import transaction

from resources.models import (
    Cluster,
    Crd,
    Event,
    Kind,
    Operator,
    Resource,
    Revision,
    State,
    Workload,
)
from resources.models.batches import batches
from resources.models.writes import writing
from resources.reading.definition import Definition, define
from resources.reading.manifest import Manifest
from resources.reading.pipeline import Rules
from resources.reading.workloads.index import WorkloadIndex
from resources.reading.workloads.notes import NOT_DUMPED, TURNED_OFF
from resources.sources.cluster import Target
from resources.sources.files import Dump, DumpedKind
from resources.sync.store.events import store_events
from resources.sync.store.evidence import EvidenceStore, drop_evidence
from resources.sync.store.kinds import define_kind, reader_of
from resources.sync.store.objects import mark_deleted, store
from resources.sync.upkeep.rereading import is_outdated, reread

LAST_KNOWN = "It was already out of date in the audit bundle that it was imported from."


class ImportRefused(ValueError):
    """Its text is a sentence for the user."""


@dataclass(frozen=True)
class Imported:
    # Objects that are new or differ from what was stored, and those whose name a new uid took.
    stored: int
    replaced: int
    events: int
    changed: bool


def check_name(name: str) -> None:
    if (slug := Target(name).slug) != name:
        raise ImportRefused(
            f'The name "{name}" does not fit in a URL; use letters, digits, dots and hyphens, '
            f"as in {slug}."
        )
    if Cluster.objects.filter(slug=name, imported=False).exists():
        raise ImportRefused(f"{name} is a cluster that Kindsight syncs; choose another --name.")


def by_cluster(name: str, dump: Dump) -> dict[str, Dump]:
    """The dump under `name` or, if it holds several clusters, each part under NAME-CLUSTER."""
    kinds = defaultdict(list)
    for kind in dump.kinds:
        kinds[kind.cluster].append(kind)
    if len(kinds) < 2:
        return {name: dump}
    # Events and workloads come from plain dumps alone, which name no cluster.
    plain = replace(dump, kinds=tuple(kinds.pop("", ())))
    parts = {name: plain} if plain.kinds or plain.events else {}
    for cluster, own in kinds.items():
        part = replace(dump, kinds=tuple(own), events=(), workloads=WorkloadIndex())
        parts[Target(f"{name}-{cluster}").slug] = part
    return parts


def import_dump(
    name: str, dump: Dump, now: datetime, rules: Rules, progress: Callable[[int], None]
) -> Imported:
    """`progress` gets the number of objects in each batch that is done."""
    with writing():
        cluster, changed = Cluster.objects.select_for_update().get_or_create(
            slug=name, defaults={"imported": True}
        )
        check_name(name)
        stored = replaced = 0
        for dumped in dump.kinds:
            kind, redefined = _define(cluster, dumped, rules)
            news, gone = _store_objects(kind, dumped.objects, now, rules, progress)
            stored, replaced = stored + news, replaced + gone
            changed |= redefined or bool(news or gone)
        events, changed_events = _store_events(cluster, dump.events, now, rules)
        changed |= _store_evidence(cluster, dump, changed, now, rules)
        if changed := changed or changed_events:
            _confirm(cluster, dump, now)
    return Imported(stored, replaced, events, changed)


def _define(cluster: Cluster, dumped: DumpedKind, rules: Rules) -> tuple[Kind, bool]:
    """The kind, and whether this dump says anything new about it."""
    definition, crd = dumped.definition, dumped.crd
    alike = Kind.objects.filter(crd__group=definition.group, title=definition.kind)
    old = alike.filter(cluster=cluster).select_related("crd").first()
    old_crd = old.crd_manifest() if old else None
    version = old.version if old and not dumped.objects else definition.version
    if crd := crd or old_crd:
        definition = replace(define(crd, version), version=version)
    elif known := old or alike.order_by("cluster__imported", "id").first():
        # The dump's plural is a guess, and a kind must have one table for all clusters.
        plural, namespaced = known.crd.name.partition(".")[0], known.namespaced
        definition = replace(
            definition, plural=plural, namespaced=namespaced or definition.namespaced
        )
    _make_room(cluster, definition, old)
    kind = define_kind(cluster, definition, crd, rules)
    same = old and (old.definition_digest, old.state) == (kind.definition_digest, _state(dumped))
    return kind, not (same and old_crd == kind.crd_manifest())


def _state(dumped: DumpedKind) -> State:
    return State.STALE if dumped.last_known else State.IMPORTED


def _make_room(cluster: Cluster, definition: Definition, old: Kind | None) -> None:
    """See that the CRD's name leads to this kind, whatever plural was guessed for it before."""
    taken = Kind.objects.filter(cluster=cluster, crd__name=definition.name)
    if other := taken.exclude(title=definition.kind).first():
        raise ImportRefused(
            f"{other.title} and {definition.kind} would both be {definition.name}; "
            "import them under different names, or each with its CRD."
        )
    if old and old.crd.name != definition.name:
        real, _ = Crd.objects.get_or_create(name=definition.name, group=definition.group)
        Kind.objects.filter(pk=old.pk).update(crd=real)
        for model in (Resource, Revision):
            model.objects.filter(kind=old).update(crd=real)
        Crd.objects.filter(pk=old.crd.pk, kinds=None).delete()


def _store_objects(
    kind: Kind,
    objects: tuple[Manifest, ...],
    now: datetime,
    rules: Rules,
    progress: Callable[[int], None],
) -> tuple[int, int]:
    reader = reader_of(kind, rules)
    if is_outdated(kind, rules):
        reread(kind, reader, now)
    stored, uids, names = 0, set(), set()
    for batch in batches(objects):
        readings = [reader.read(manifest) for manifest in batch]
        stored += store(kind, readings, now, reader)
        uids |= {reading.uid for reading in readings}
        names |= {(reading.namespace, reading.name) for reading in readings}
        progress(len(batch))
    # Absence from a dump proves nothing, but an object whose name has a new uid was deleted.
    live = Resource.objects.filter(kind=kind, deleted_at=None)
    replaced = [
        uid
        for uid, namespace, name in live.values_list("uid", "namespace", "name").iterator()
        if (namespace, name) in names and uid not in uids
    ]
    mark_deleted(kind, replaced, now)
    return stored, len(replaced)


def _store_events(
    cluster: Cluster, events: tuple[Manifest, ...], now: datetime, rules: Rules
) -> tuple[int, bool]:
    def told() -> set[Any]:
        stored = Event.objects.filter(cluster=cluster)
        return set(stored.values_list("uid", "type", "reason", "message", "count"))

    with writing():
        before = told()
        count = store_events(cluster, events, now, rules)
        changed = told() != before
        # An Event that states no time gets `now`, which would move with each import.
        transaction.set_rollback(not changed)
    return count, changed


def _store_evidence(
    cluster: Cluster, dump: Dump, objects_changed: bool, now: datetime, rules: Rules
) -> bool:
    """An earlier dump's workloads say nothing of newer objects. True if it changed any."""

    def stored() -> list[Any]:
        trees = Workload.objects.filter(cluster=cluster).values_list("tree", flat=True)
        states = Operator.objects.filter(cluster=cluster).values_list("state", flat=True)
        return sorted([*trees, *states])

    before = stored()
    if dump.workloads and not settings.NO_WORKLOADS:
        drop_evidence(cluster, rules, now, "")
        store = EvidenceStore(cluster, dump.workloads, rules)
        store.read_custom_resources()
        store.update(now)
        store.confirm(now, (), "")
    elif objects_changed:
        drop_evidence(cluster, rules, now, TURNED_OFF if settings.NO_WORKLOADS else NOT_DUMPED)
    return stored() != before


def _confirm(cluster: Cluster, dump: Dump, now: datetime) -> None:
    """Kinds that this dump lacks keep the time of the dump that had them."""
    Cluster.objects.filter(pk=cluster.pk).update(confirmed_at=now)
    for dumped in dump.kinds:
        group, title = dumped.definition.group, dumped.definition.kind
        kind = Kind.objects.filter(cluster=cluster, crd__group=group, title=title)
        kind.filter(first_listed_at=None).update(first_listed_at=now)
        kind.update(
            state=_state(dumped),
            error=LAST_KNOWN if dumped.last_known else "",
            confirmed_at=min(filter(None, (now, *dumped.last_known.values()))),
            listed_at=now,
        )
