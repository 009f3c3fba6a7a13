"""Notices a leader that runs but no longer renews its Lease."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta

from resources.reading.workloads.index import WorkloadIndex
from resources.reading.workloads.kinds import LEASE, POD, STATEFUL_SET
from resources.reading.workloads.projections import Lease, Place, Workload

# A renewal bears the time of its node. Only one that is older than this is believed unseen.
_SKEW = timedelta(minutes=5)
SILENCE = timedelta(minutes=1)


class Leaders:
    def __init__(self) -> None:
        # Each Lease as it last was, with the time by our own clock at which it became so.
        self._seen: dict[Place, tuple[Lease, datetime]] = {}

    def hung(
        self, index: WorkloadIndex, operators: Iterable[Place], now: datetime
    ) -> dict[Place, tuple[Place, datetime]]:
        """The operators whose Pods hold Leases and renew none, each with one and since when."""
        self._seen = {
            lease.place: (lease, self._renewed_at(lease, lease.renewed_at, now))
            for lease in index.all_of(LEASE.title)
            if isinstance(lease, Lease) and lease.holder and lease.renewed_at
        }
        held = defaultdict(list)
        for lease, renewed_at in self._seen.values():
            # A holder is a Pod's name, alone or before "_" and a uuid, or before "-" and more.
            for end in re.finditer("[_-]|$", lease.holder):
                held[lease.holder[: end.start()]].append((lease, renewed_at))
        found = {}
        for workload in filter(None, map(index.workload, operators)):
            own = [
                (renewed_at + timedelta(seconds=lease.seconds), lease.place, renewed_at)
                for pod in _pods(index, workload)
                for lease, renewed_at in held.get(pod.place.name, ())
                if _is_held_by(lease, pod)
            ]
            if own and (latest := max(own))[0] + SILENCE < now:
                found[workload.place] = latest[1:]
        return found

    def _renewed_at(self, lease: Lease, stated: datetime, now: datetime) -> datetime:
        if not (known := self._seen.get(lease.place)):
            return stated if stated < now - _SKEW else now
        return known[1] if known[0] == lease else now


def _pods(index: WorkloadIndex, workload: Workload) -> list[Workload]:
    children = index.owned_by(workload.uid)
    below = [*children, *(one for child in children for one in index.owned_by(child.uid))]
    return [one for one in below if one.place.kind == POD.title and not one.health.finished]


def _is_held_by(lease: Lease, pod: Workload) -> bool:
    if not (pod.owner and pod.owner.kind == STATEFUL_SET.title):
        return True
    # These names come again, in other namespaces and after a release that no longer elects.
    later = lease.renewed_at and pod.created_at and lease.renewed_at > pod.created_at
    return bool(later) and lease.place.namespace == pod.place.namespace
