"""What is degraded, stuck or overdue, grouped by cause; and what has recovered."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet

from resources.models import Resource
from resources.queries.filters import Filters
from resources.queries.kinds import ClusterState, KindState, Survey
from resources.queries.paging import Page, Position, Run
from resources.queries.rows import Row, fetch_rows, narrow, to_row, to_rows
from resources.queries.scope import Scope
from resources.queries.troubled import (
    OVERDUE,
    Condition,
    Wanted,
    by_cause,
    longest_overdue,
    longest_troubled,
    overdue_counts,
    recovered,
    times,
    troubled_counts,
)

NEW = timedelta(hours=1)
RECENTLY = timedelta(hours=12)


@dataclass(frozen=True)
class Group:
    """Objects of one kind that have one cause."""

    cause: str
    count: int
    kinds: tuple[KindState, ...]
    began_at: datetime
    new: bool
    rows: Sequence[Row] = ()  # some of them

    @property
    def overdue(self) -> bool:
        return self.cause.startswith(OVERDUE)

    def seniority(self, row: Row) -> tuple[datetime, int]:
        return ((self.overdue and row.deadline) or row.since, row.id)

    @property
    def sample(self) -> Row:
        return self.rows[0]

    @property
    def reason(self) -> str:
        if self.overdue:
            return "Overdue"
        return self.sample.assessment.warning_reason or self.sample.reason

    @property
    def message(self) -> str:
        if self.overdue:
            promises = {row.assessment.promise for row in self.rows}
            what = promises.pop() if len(promises) == 1 else ""
            return f"{what or 'The deadline has passed.'} Check that the operator is running."
        return self.sample.assessment.warning_message or self.sample.message

    @property
    def last_known(self) -> bool:
        return all(row.last_known for row in self.rows) and not any(
            kind.trusted and not kind.namespaces for kind in self.kinds
        )

    @property
    def summary(self) -> str:
        title = self.kinds[0].title
        where = self.kinds[0].cluster if len(self.kinds) == 1 else f"{len(self.kinds)} clusters"
        if self.count == len(self.rows) and len({row.full_name for row in self.rows}) == 1:
            return f"{title} {self.sample.full_name} in {where}"
        # The CRD's plural has the right ending, and the title the right capitals.
        plural = self.kinds[0].name.partition(".")[0]
        letters = (
            a if a.lower() == b else b
            for a, b in zip(title.ljust(len(plural)), plural, strict=False)
        )
        return f"{self.count:,} {''.join(letters)} in {where}"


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

    def rows(self, overdue: bool) -> QuerySet[Any]:
        return self.wanted.rows(overdue, **times(self.now))

    def groups(self) -> list[Group]:
        """Those that began in the last hour come first, then the largest. They have no rows yet."""
        groups = []
        for overdue in (False, True):
            for cause, count, began, ids, seen in by_cause(self.wanted, overdue, **times(self.now)):
                if kinds := tuple(self.kinds[pk] for pk in sorted(ids) if pk in self.kinds):
                    new = self.now - began < NEW and (overdue or not _was_found_there(seen, kinds))
                    groups.append(Group(cause, count, kinds, began, new))
        return sorted(groups, key=lambda g: (not g.new, -g.count, self.now - g.began_at, g.cause))

    def with_rows(self, groups: Sequence[Group], most: int) -> list[Group]:
        """Each group with the members that have had its problem longest."""
        chosen = []
        if causes := tuple(sorted(group.cause for group in groups if not group.overdue)):
            chosen += longest_troubled(self.wanted, causes, most, **times(self.now))
        if crds := tuple(sorted(group.kinds[0].crd_id for group in groups if group.overdue)):
            chosen += longest_overdue(self.wanted, crds, most, **times(self.now))
        stored = narrow(Resource.objects.filter(pk__in=[pk for _, ids in chosen for pk in ids]))
        by_id = {row.id: row for row in to_rows(stored, self.kinds)}
        found = {cause: [by_id[pk] for pk in ids if pk in by_id] for cause, ids in chosen}
        # A group can empty between two queries.
        return [
            replace(group, rows=sorted(found[group.cause], key=group.seniority))
            for group in groups
            if found.get(group.cause)
        ]

    def members(self, cause: str) -> QuerySet[Any]:
        return self.rows(cause.startswith(OVERDUE)).filter(problem=cause)

    def page_of(self, cause: str, cursor: Position, limit: int) -> Page[Row]:
        page = fetch_rows([Run(self.members(cause), ("began", "id"))], cursor, limit)
        return replace(page, items=to_rows(page.items, self.kinds))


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


def recoveries(problems: Problems, limit: int) -> list[Recovery]:
    """Objects that were a problem and are healthy again, the latest first."""
    return [
        Recovery(to_row(one, kind), one.problem_reason, one.problem_since, one.recovered_at)
        for one in recovered(problems.wanted, limit, since=problems.now - RECENTLY)
        if (kind := problems.kinds.get(one.kind_id))
    ]


def _was_found_there(seen: datetime | None, kinds: Sequence[KindState]) -> bool:
    """A problem that the first sync found, with no time of its own, may be of any age."""
    return seen is not None and any(seen <= (kind.first_listed_at or seen) for kind in kinds)
