"""The problems that a view asks for, how many there are, and what has recovered."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet

from resources.queries.filters import Filters
from resources.queries.kinds import ClusterState, KindState, Survey
from resources.queries.rows import Row, to_row
from resources.queries.scope import Scope
from resources.queries.troubled import (
    LASTS,
    Condition,
    Wanted,
    overdue_counts,
    recovered,
    times,
    troubled_counts,
)

RECENTLY = timedelta(hours=12)


@dataclass
class ProblemCounts:
    degraded: int = 0
    stuck: int = 0
    overdue: int = 0  # Some of these may be degraded or stuck too.
    # Their verdict knows neither the clock nor their workloads.
    yet_healthy: int = 0
    at_rest: int = 0  # degraded by a workload alone


@dataclass(frozen=True)
class Recovery:
    row: Row
    reason: str
    began_at: datetime
    ended_at: datetime


@dataclass(frozen=True)
class Problems:
    wanted: Wanted
    kinds: Mapping[int, KindState]
    clusters: list[ClusterState]
    now: datetime

    def filter(self, condition: Condition) -> "Problems":
        conditions = (*self.wanted.conditions, condition)
        return replace(self, wanted=replace(self.wanted, conditions=conditions))

    @property
    def scope(self) -> Scope:
        return self.wanted.scope

    def all(self) -> QuerySet[Any]:
        return self.wanted.problems(self.now)

    def lasting(self) -> QuerySet[Any]:
        return self.all().filter(LASTS)


def find_problems(scope: Scope, filters: Filters, surveyed: Survey, now: datetime) -> Problems:
    """`surveyed` is the result of `filters.survey()`."""
    wanted = Wanted(scope, filters, tuple(surveyed.kinds))
    return Problems(wanted, surveyed.kinds, surveyed.clusters, now)


def problems_by_kind(scope: Scope, now: datetime) -> defaultdict[int, ProblemCounts]:
    found: defaultdict[int, ProblemCounts] = defaultdict(ProblemCounts)
    for kind, total, degraded, at_rest, healthy in troubled_counts(scope, **times(now)):
        found[kind] = ProblemCounts(degraded, total - degraded, 0, healthy, at_rest)
    for kind, total, healthy in overdue_counts(scope, now=now):
        found[kind].overdue = total
        found[kind].yet_healthy += healthy
    return found


def recoveries(problems: Problems, limit: int = 30) -> list[Recovery]:
    """Objects that were a problem and are healthy again, the latest first."""
    return [
        Recovery(to_row(one, kind), one.problem_reason, one.problem_since, one.recovered_at)
        for one in recovered(problems.wanted, limit, since=problems.now - RECENTLY)
        if (kind := problems.kinds.get(one.kind_id))
    ]
