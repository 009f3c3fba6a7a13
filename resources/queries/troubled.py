"""The queries behind triage: which objects are a problem, and which have recovered."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db.models import Count, F, Min, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Cast, Concat

from resources.models import Crd, Resource
from resources.models.prepared import prepared
from resources.models.rows import RANK
from resources.models.sql import Ids, IdsOf
from resources.queries.filters import Filters
from resources.queries.rows import narrow
from resources.queries.scope import Scope
from resources.reading.verdicts import Verdict

OVERDUE = "overdue-"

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

    def rows(self, overdue: bool, *, now: datetime, lasted: datetime) -> QuerySet[Any]:
        """The degraded and stuck ones, or the others that are overdue.

        Each is annotated with its `problem` (the cause) and when that `began`.
        """
        troubled = _troubled(now, lasted)
        rows: QuerySet[Any] = self.resources()
        if overdue:
            rows = rows.filter(~troubled, _overdue(now))
            rows = rows.annotate(problem=_overdue_cause("crd"), began=F("due_at"))
        else:
            rows = rows.filter(troubled).annotate(problem=F("cause"), began=F("since"))
        return rows.filter(*(one if isinstance(one, Q) else one(now) for one in self.conditions))


@prepared
def by_cause(wanted: Wanted, overdue: bool, **when: datetime) -> QuerySet[Any]:
    causes = wanted.rows(overdue, **when).values_list("problem")
    return causes.annotate(
        members=Count("id"),
        first=Min("began"),
        kinds=Ids("kind", distinct=True),
        first_unproven=Min("since", filter=Q(since_exact=False)),
    )


@prepared
def longest_troubled(
    wanted: Wanted, causes: tuple[str, ...], most: int, **when: datetime
) -> QuerySet[Any]:
    each: QuerySet[Any] = (
        Resource.objects.filter(cause__in=causes).values("cause").annotate(Count("id"))
    )
    members = wanted.rows(False, **when).filter(cause=OuterRef("cause"))
    return each.values_list("cause", _longest(members, most))


@prepared
def longest_overdue(
    wanted: Wanted, crds: tuple[int, ...], most: int, **when: datetime
) -> QuerySet[Any]:
    members = wanted.rows(True, **when).filter(crd=OuterRef("pk"))
    each = Crd.objects.filter(pk__in=crds)
    return each.values_list(_overdue_cause("pk"), _longest(members, most))


@prepared
def troubled_counts(scope: Scope, *, now: datetime, lasted: datetime) -> QuerySet[Any]:
    troubled = _by_kind(scope, _troubled(now, lasted))
    return troubled.annotate(
        degraded=Count("id", filter=_degraded(now)),
        at_rest=Count("id", filter=Q(rank__gte=RANK[Verdict.HEALTHY])),
        healthy=Count("id", filter=Q(rank=RANK[Verdict.HEALTHY])),
    )


@prepared
def overdue_counts(scope: Scope, *, now: datetime) -> QuerySet[Any]:
    overdue = _by_kind(scope, _overdue(now))
    return overdue.annotate(healthy=Count("id", filter=Q(rank=RANK[Verdict.HEALTHY])))


@prepared
def recovered(wanted: Wanted, limit: int, *, since: datetime) -> QuerySet[Any]:
    rows = wanted.resources().filter(recovered_at__gt=since, rank=RANK[Verdict.HEALTHY])
    latest = rows.order_by("-recovered_at")
    return narrow(latest, "problem_reason", "problem_since", "recovered_at")[:limit]


def _longest(members: QuerySet[Any], most: int) -> IdsOf:
    # An index gives these at once, where a window function would number every member.
    return IdsOf(members.order_by("began", "id").values("id")[:most])


def _overdue_cause(crd: str) -> Concat:
    return Concat(Value(OVERDUE), Cast(crd, TextField()), output_field=TextField())


def _by_kind(scope: Scope, which: Q) -> QuerySet[Any]:
    rows: QuerySet[Any] = Resource.objects.filter(scope.rows(), which)
    # Grouped by the plain column, SQLite would prefer that column's index, and read every row.
    return rows.values_list(F("kind") + 0).annotate(Count("id"))
