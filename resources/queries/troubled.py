"""Which problems are asked for, how many objects are one now, and which have recovered."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db.models import Count, F, Q, QuerySet

from resources.models import Problem, Resource
from resources.models.prepared import prepared
from resources.models.rows import RANK
from resources.models.sql import IdsOf
from resources.queries.filters import Filters
from resources.queries.rows import narrow
from resources.queries.scope import Scope
from resources.reading.manifest import FOREVER
from resources.reading.verdicts import Verdict

LASTS = Q(ended_at=FOREVER)

# Filters that compare with the clock take `now` as a parameter, so their SQL is compiled once.
Condition = Q | Callable[[datetime], Q]


def times(now: datetime) -> dict[str, datetime]:
    """What these queries compare with. An object that waits since before `lasted` is stuck."""
    return {"now": now, "lasted": now - settings.STUCK_AFTER}


def _degraded(now: datetime) -> Q:
    return Q(degraded_until__gt=now)


def _troubled(now: datetime, lasted: datetime) -> Q:
    """Degraded or stuck, as `Assessment.trouble` has it. The cause is there for its index."""
    return Q(cause__isnull=False) & (_degraded(now) | Q(waiting_since__lt=lasted))


def _overdue(now: datetime) -> Q:
    return Q(due_at__lt=now)


@dataclass(frozen=True)
class Wanted:
    """Which problems are asked for."""

    scope: Scope
    filters: Filters
    kinds: tuple[int, ...]  # those that pass the filters
    conditions: tuple[Condition, ...] = ()

    def resources(self) -> QuerySet[Any]:
        return self.filters.apply(Resource.objects.filter(self.scope.rows()), self.kinds)

    def problems(self, now: datetime) -> QuerySet[Any]:
        """Those that have ended too."""
        filters = self.filters
        rows: QuerySet[Any] = Problem.objects.filter(
            self.scope.rows(),
            replace(filters, verdicts=()).tallied(self.kinds),
            *(one if isinstance(one, Q) else one(now) for one in self.conditions),
        )
        if filters.verdicts or filters.labels or filters.text:
            rows = rows.filter(resource__in=self.resources().values("id"))
        return rows


def first_ids(members: QuerySet[Any], most: int, *order: str) -> IdsOf:
    # An index gives these at once, where a window function would number every member.
    return IdsOf(members.order_by(*order, "began_at", "id").values("id")[:most])


@prepared
def troubled_counts(scope: Scope, *, now: datetime, lasted: datetime) -> QuerySet[Any]:
    troubled = _by_kind(scope, _troubled(now, lasted))
    return troubled.annotate(
        degraded=Count("kind", filter=_degraded(now)),
        at_rest=Count("kind", filter=Q(rank__gte=RANK[Verdict.HEALTHY])),
        healthy=Count("kind", filter=Q(rank=RANK[Verdict.HEALTHY])),
    )


@prepared
def overdue_counts(scope: Scope, *, now: datetime) -> QuerySet[Any]:
    overdue = _by_kind(scope, _overdue(now))
    return overdue.annotate(healthy=Count("kind", filter=Q(rank=RANK[Verdict.HEALTHY])))


@prepared
def recovered(wanted: Wanted, limit: int, *, since: datetime) -> QuerySet[Any]:
    rows = wanted.resources().filter(recovered_at__gt=since, rank=RANK[Verdict.HEALTHY])
    latest = rows.order_by("-recovered_at")
    return narrow(latest, "problem_reason", "problem_since", "recovered_at")[:limit]


def _by_kind(scope: Scope, which: Q) -> QuerySet[Any]:
    rows: QuerySet[Any] = Resource.objects.filter(scope.rows(), which)
    # These count `kind`, since PostgreSQL's index has that and lacks the id.
    # Grouped by the plain column, SQLite would prefer that column's index, and read every row.
    return rows.values_list(F("kind") + 0).annotate(Count("kind"))
