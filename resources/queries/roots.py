"""Traces a problem through its references, children and owners to its likely root."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Q

from resources.models import Pointer
from resources.models.rows import RANK
from resources.queries.related import Neighbours, Presence, Related, Relation
from resources.queries.rows import Row
from resources.reading.references import Reference
from resources.reading.verdicts import WAITING, Verdict

MAX_STEPS = 6

_TROUBLED = (Verdict.DEGRADED, *WAITING)


def trace_roots(neighbours: Neighbours, rows: Sequence[Row]) -> dict[int, list[Related]]:
    """For each troubled row, by its id, the steps to its likely root. The last is the root."""
    chains: dict[int, list[Related]] = {row.id: [] for row in rows}
    seen = {row.id: {row.id} for row in rows}
    ends = {row.id: row for row in rows if row.verdict in _TROUBLED and not row.deleted_at}
    for _ in range(MAX_STEPS):
        if not ends:
            break
        around = _around(neighbours, list({row.id: row for row in ends.values()}.values()))
        following = {}
        for start, end in ends.items():
            suspects = [
                one
                for one in around[end.id]
                if _may_cause(one, end) and not (one.row and one.row.id in seen[start])
            ]
            if suspects:
                step = min(suspects, key=_suspicion)
                chains[start].append(step)
                if step.row:
                    seen[start].add(step.row.id)
                    following[start] = step.row
        ends = following
    return chains


def _around(neighbours: Neighbours, rows: list[Row]) -> dict[int, list[Related]]:
    by_id = {row.id: row for row in rows}
    held = [
        (
            by_id[p.resource_id],
            Reference(p.owner, p.path, p.group, p.kind, p.namespace, p.name, p.uid),
        )
        for p in Pointer.objects.filter(resource__in=by_id).order_by("id")
    ]
    around = defaultdict(list, neighbours.incoming(rows, Q(owner=True)))
    for (holder, _), related in zip(held, neighbours.outgoing(held), strict=True):
        around[holder.id].append(related)
    return around


def _may_cause(other: Related, row: Row) -> bool:
    if other.row is None:
        return other.presence is Presence.MISSING and other.relation is Relation.REFERENCE
    if other.row.verdict is Verdict.SUSPENDED:
        return row.verdict in WAITING and other.relation is not Relation.CHILD
    # An owner usually fails because its child does, so it is never the root of a degraded child.
    if other.relation is Relation.OWNER:
        return row.verdict in WAITING and other.row.verdict is Verdict.DEGRADED
    return other.row.verdict in _TROUBLED


def _suspicion(other: Related) -> tuple[int, bool]:
    rank = RANK[other.row.verdict] if other.row else RANK[Verdict.DEGRADED]
    return (rank, other.relation is Relation.OWNER)
