"""Stores the workloads that lie beneath custom resources, and reassesses their owners."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, partial
from typing import Any

from resources.models import Cluster, Kind, Pointer, Resource, Workload
from resources.models.batches import batches
from resources.models.workloads import FAULT, TREE
from resources.models.writes import insert
from resources.reading.pipeline import Rules
from resources.reading.verdicts import Verdict
from resources.reading.workloads.faults import failing_since, fault_of
from resources.reading.workloads.index import WorkloadIndex
from resources.reading.workloads.kinds import NAMESPACE, WORKLOAD_NAMES, workload_named
from resources.reading.workloads.projections import Place
from resources.reading.workloads.trees import tree_of
from resources.sync.store.kinds import reader_of
from resources.sync.store.objects import store_again

_CHANGING = ("owner_uid", "owner_group", "manager", "tree", "failing_since", "fault")
_UPSERT = "ON CONFLICT (name, namespace, kind, cluster_id) DO UPDATE SET " + ", ".join(
    f"{column} = excluded.{column}" for column in _CHANGING
)

Values = dict[str, Any]


@dataclass(frozen=True, slots=True)
class _Stored:
    digest: int
    owner_uid: str
    failing_since: datetime | None
    fault: str | None


def named_workloads(cluster: Cluster) -> set[Place]:
    pointers = Pointer.objects.filter(kind__in=WORKLOAD_NAMES, owner=False)
    columns = ("resource__kind__cluster", "resource__deleted", "group", "kind", "namespace", "name")
    return {
        Place(kind.title, namespace, name)
        for pk, deleted, group, called, namespace, name in pointers.values_list(*columns)
        # Filtered here, or SQLite would read the pointers of all the cluster's objects.
        if pk == cluster.pk and not deleted and (kind := workload_named(group, called))
    }


class WorkloadStore:
    """It remembers what is stored, so that it writes only what differs."""

    def __init__(self, cluster: Cluster, rules: Rules) -> None:
        self._cluster, self._rules = cluster, rules
        self._redact = lru_cache(1024)(rules.redactor.text)
        rows = Workload.objects.filter(cluster=cluster).values(*Place._fields, *_CHANGING)
        self._stored = {_place(row): _stored(row) for row in rows.iterator()}

    @property
    def places(self) -> Collection[Place]:
        return self._stored.keys()

    def pending(self) -> set[Place]:
        """Those that time alone may make a fault."""
        owned = ((place, one) for place, one in self._stored.items() if one.owner_uid)
        return {place for place, one in owned if one.failing_since and not one.fault}

    def is_wanted(
        self, index: WorkloadIndex, place: Place, groups: Collection[str], named: Collection[Place]
    ) -> bool:
        """`groups` are the API groups of the kinds that are read."""
        if not (workload := index.workload(place)):
            return False
        if place.kind == NAMESPACE.title:
            return workload.health.verdict is Verdict.TERMINATING
        owned = workload.owner and workload.owner.group in groups
        return bool(owned or workload.manager) or place in named

    def secrets_of(self, index: WorkloadIndex, places: Iterable[Place]) -> dict[str, set[str]]:
        """What is masked in the owners of those that are not well, whose messages may quote it."""
        tops = [index.top_of(one) for one in map(index.workload, places) if one]
        uids = {t.owner.uid for t in tops if t.owner and t.health.verdict is not Verdict.HEALTHY}
        found = {}
        for some in batches(sorted(uids)):
            owners = Resource.objects.filter(kind__cluster=self._cluster, uid__in=some)
            for uid, traces in owners.exclude(traces="").values_list("uid", "traces"):
                found[uid] = set(traces.split())
        return found

    def row_of(
        self,
        index: WorkloadIndex,
        place: Place,
        now: datetime,
        secrets: dict[str, set[str]],
        trusted: bool,
    ) -> Values | None:
        """None if that is what is stored. Only `trusted` evidence makes a fault."""
        if not (workload := index.workload(place)):
            return None
        ancestor, old = index.top_of(workload).owner, self._stored.get(place)
        custom = ancestor if ancestor and "." in ancestor.group else None
        masks = secrets.get(custom.uid) if custom else None
        redact = partial(self._rules.redactor.text, masks=masks) if masks else self._redact
        tree = tree_of(index, workload, redact)
        since = failing_since(tree, old.failing_since if old else None, now)
        owned = custom and custom is workload.owner
        fault = fault_of(tree, since, now, self._rules.stuck_after) if trusted and owned else None
        row = {
            **place._asdict(),
            "owner_uid": custom.uid if custom and owned else "",
            "owner_group": custom.group if custom else "",
            "manager": str(workload.manager or ""),
            "tree": TREE.dump_json(tree, exclude_defaults=True).decode(),
            "failing_since": since,
            "fault": fault and FAULT.dump_json(fault).decode(),
        }
        return None if _stored(row) == old else row

    def write(self, rows: Collection[Values], gone: Collection[Place], now: datetime) -> None:
        """Call it within `writing()`. If that fails, this store is of no further use."""
        insert(Workload, [row | {"cluster_id": self._cluster.pk} for row in rows], _UPSERT)
        for place in gone:
            Workload.objects.filter(cluster=self._cluster, **place._asdict()).delete()
        news = {_place(row): _stored(row) for row in rows}
        owners = set()
        for place in (*news, *gone):
            old, new = self._stored.pop(place, None), news.get(place)
            if _fault(old) != _fault(new):
                owners |= {one.owner_uid for one in (old, new) if one}
        self._stored |= news
        self._reassess(owners, now)

    def withdraw_faults(self, now: datetime) -> None:
        """Workloads that cannot be read are no evidence. Call it within `writing()`."""
        faulty = Workload.objects.filter(cluster=self._cluster, fault__isnull=False)
        rows = faulty.values(*Place._fields, *_CHANGING)
        self.write([row | {"fault": None} for row in rows], (), now)

    def _reassess(self, uids: Collection[str], now: datetime) -> None:
        kinds, ids = Kind.objects.filter(cluster=self._cluster), defaultdict(list)
        for some in batches(sorted(uids)):
            owners = Resource.objects.filter(kind__in=kinds, uid__in=some, deleted_at=None)
            for kind_id, pk in owners.values_list("kind", "id"):
                ids[kind_id].append(pk)
        for kind in Kind.objects.filter(pk__in=ids).order_by("id") if ids else ():
            store_again(kind, ids[kind.pk], now, reader_of(kind, self._rules))


def _place(row: Values) -> Place:
    return Place(row["kind"], row["namespace"], row["name"])


def _stored(row: Values) -> _Stored:
    digest = hash((row["owner_group"], row["manager"], row["tree"]))
    return _Stored(digest, row["owner_uid"], row["failing_since"], row["fault"])


def _fault(one: _Stored | None) -> tuple[str, str] | None:
    return (one.owner_uid, one.fault) if one and one.fault else None
