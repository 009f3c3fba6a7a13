"""What tracing needs to know of kinds. Each cluster's are read when they are first asked for."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db.models import QuerySet

from resources.models import Kind, State
from resources.models.prepared import prepared
from resources.models.workloads import ATTENDANCE
from resources.reading.references import Reference
from resources.reading.targets import Target, Targets
from resources.reading.workloads.kinds import WORKLOADS
from resources.reading.workloads.operators import (
    Attendance,
    OperatorState,
    down_behind,
    down_workloads,
)
from resources.reading.workloads.projections import Place


@dataclass(frozen=True)
class TracedKind:
    target: Target
    cluster: str
    state: State
    namespaces: tuple[str, ...]  # the only ones that are read; empty for all
    has_workloads: bool
    down: Attendance | None  # its operator, if that is down

    @property
    def inventory(self) -> str:
        path: str = settings.PROFILES.of(self.target.group, self.target.title).inventory_path
        return path

    @property
    def is_last_known(self) -> bool:
        return self.state in (State.STALE, State.FORBIDDEN, State.FAILED)

    def proves_absence(self, namespace: str) -> bool:
        """Absence from a dump, or from a namespace that is not read, proves nothing."""
        unread = namespace and self.namespaces and namespace not in self.namespaces
        return self.state is State.CURRENT and not unread


class Kinds:
    def __init__(self) -> None:
        self._by_id: dict[int, TracedKind] = {}
        self._by_cluster: dict[str, list[TracedKind]] = {}
        self._targets: dict[str, Targets] = {}

    def __getitem__(self, pk: int) -> TracedKind:
        if pk not in self._by_id:
            kinds = [_traced(row) for row in _kinds_beside(kind=pk)]
            self._by_id |= {kind.target.id: kind for kind in kinds}
            self._by_cluster[kinds[0].cluster] = kinds
            self._targets[kinds[0].cluster] = Targets(kind.target for kind in kinds)
        return self._by_id[pk]

    def meant(self, holder_kind: int, reference: Reference) -> Target | None:
        holder = self[holder_kind]
        targets = self._targets[holder.cluster]
        return targets.meant(reference.group, reference.kind, holder.target.group)

    def down_workloads(self, beside: TracedKind) -> dict[Place, Place]:
        return down_workloads(kind.down for kind in self._by_cluster[beside.cluster])

    def down_behind(
        self, own: TracedKind, finalizers: Iterable[str]
    ) -> tuple[str, Attendance] | None:
        kinds = [(kind.target.group, kind.down) for kind in self._by_cluster[own.cluster]]
        return down_behind(own.target.group, finalizers, kinds)


@prepared
def _kinds_beside(*, kind: int) -> QuerySet[Any]:
    cluster = Kind.objects.filter(pk=kind).values("cluster")
    kinds = Kind.objects.filter(cluster__in=cluster).order_by("id")
    return kinds.values_list(
        *("id", "crd", "crd__name", "title", "namespaced", "state"),
        *("cluster__slug", "cluster__namespaces", "cluster__unread", "cluster__workloads_at"),
        *("operator__state", "operator__attendance"),
    )


def _traced(row: Any) -> TracedKind:
    unread, down = row.cluster__unread.split(), row.operator__state == OperatorState.DOWN
    return TracedKind(
        target=Target(*row[:5]),
        cluster=row.cluster__slug,
        state=State(row.state),
        namespaces=tuple(row.cluster__namespaces),
        has_workloads=bool(row.cluster__workloads_at)
        and all(k.title not in unread for k in WORKLOADS),
        down=ATTENDANCE.validate_json(row.operator__attendance) if down else None,
    )
