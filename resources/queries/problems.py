"""What is degraded, stuck or overdue, grouped by cause; and what has recovered."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db.models import Count, F, Min, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Cast, Concat

from resources.models import Crd, Resource
from resources.models.rows import RANK
from resources.models.sql import Ids, IdsOf
from resources.queries.filters import Filters
from resources.queries.kinds import ClusterState, KindState, Survey
from resources.queries.paging import Cursor, Page, Run
from resources.queries.rows import Row, fetch_rows, narrow, to_row, to_rows
from resources.queries.scope import Scope
from resources.reading.verdicts import Verdict

NEW = timedelta(hours=1)
RECENTLY = timedelta(hours=12)
OVERDUE = "overdue-"


@dataclass(frozen=True)
class Group:
    """Objects of one kind that have one cause."""

    cause: str
    count: int
    kinds: tuple[KindState, ...]
    began: datetime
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
        return "Overdue" if self.overdue else self.sample.reason

    @property
    def message(self) -> str:
        if self.overdue:
            return "The deadline has passed. Check that the operator is running."
        return self.sample.message

    @property
    def last_known(self) -> bool:
        return all(row.last_known for row in self.rows) and not any(
            kind.trusted and not kind.namespaces for kind in self.kinds
        )

    @property
    def summary(self) -> str:
        title = self.kinds[0].title
        where = self.kinds[0].cluster if len(self.kinds) == 1 else f"{len(self.kinds)} clusters"
        if self.count == 1:
            return f"{title} {self.sample.full_name} in {where}"
        # The CRD's plural has the right ending, and the title the right capitals.
        plural = self.kinds[0].name.partition(".")[0]
        letters = (
            a if a.lower() == b else b
            for a, b in zip(title.ljust(len(plural)), plural, strict=False)
        )
        return f"{self.count:,} {''.join(letters)} in {where}"


@dataclass(frozen=True)
class Recovery:
    row: Row
    reason: str
    began: datetime
    ended: datetime


@dataclass(frozen=True)
class Problems:
    """Two sets of resources, each annotated with its `problem` (the cause) and when it `began`."""

    troubled: QuerySet[Any]
    overdue: QuerySet[Any]
    kinds: Mapping[int, KindState]
    clusters: list[ClusterState]
    now: datetime

    def filter(self, condition: Any) -> "Problems":
        troubled, overdue = self.troubled.filter(condition), self.overdue.filter(condition)
        return replace(self, troubled=troubled, overdue=overdue)

    def groups(self) -> list[Group]:
        """Those that began in the last hour come first, then the largest. They have no rows yet."""
        groups = []
        unproven = Min("since", filter=Q(since_exact=False))
        for rows in (self.troubled, self.overdue):
            counted = rows.values_list("problem").annotate(
                Count("id"), Min("began"), Ids("kind", distinct=True), seen=unproven
            )
            for cause, count, began, ids, seen in counted:
                if kinds := tuple(self.kinds[pk] for pk in sorted(ids) if pk in self.kinds):
                    found = rows is self.troubled and _was_found_there(seen, kinds)
                    new = self.now - began < NEW and not found
                    groups.append(Group(cause, count, kinds, began, new))
        return sorted(groups, key=lambda g: (not g.new, -g.count, self.now - g.began, g.cause))

    def with_rows(self, groups: Sequence[Group], most: int) -> list[Group]:
        """Each group with the members that have had its problem longest."""
        chosen = []

        def longest(rows: QuerySet[Any]) -> IdsOf:
            # An index gives these at once, where a window function would number every member.
            return IdsOf(rows.order_by("began", "id").values("id")[:most])

        if causes := [group.cause for group in groups if not group.overdue]:
            each = Resource.objects.filter(cause__in=causes).values("cause").annotate(Count("id"))
            members = longest(self.troubled.filter(cause=OuterRef("cause")))
            chosen += each.values_list("cause", members)
        if crds := [group.kinds[0].crd_id for group in groups if group.overdue]:
            members = longest(self.overdue.filter(crd=OuterRef("pk")))
            chosen += Crd.objects.filter(pk__in=crds).values_list(_overdue_cause("pk"), members)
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
        return (self.overdue if cause.startswith(OVERDUE) else self.troubled).filter(problem=cause)

    def page_of(self, cause: str, cursor: Cursor, limit: int) -> Page[Row]:
        page = fetch_rows([Run(self.members(cause), ("began", "id"))], cursor, limit)
        return replace(page, items=to_rows(page.items, self.kinds))


def find_problems(scope: Scope, filters: Filters, surveyed: Survey, now: datetime) -> Problems:
    """`surveyed` is the result of `filters.survey()`."""
    rows = filters.apply(Resource.objects.filter(scope.rows()), surveyed.kinds)
    troubled = Q(cause__isnull=False) & (Q(rank=RANK[Verdict.DEGRADED]) | _lasted(now))
    overdue = rows.filter(~troubled, deadline__lt=now, deleted_at=None)
    return Problems(
        troubled=rows.filter(troubled).annotate(problem=F("cause"), began=F("since")),
        overdue=overdue.annotate(problem=_overdue_cause("crd"), began=F("deadline")),
        kinds=surveyed.kinds,
        clusters=surveyed.clusters,
        now=now,
    )


def stuck_by_kind(scope: Scope, now: datetime) -> Counter[int]:
    waiting = Resource.objects.filter(scope.rows(), cause__isnull=False)
    return _by_kind(waiting.filter(_lasted(now)).exclude(rank=RANK[Verdict.DEGRADED]))


def overdue_by_kind(scope: Scope, now: datetime) -> Counter[int]:
    return _by_kind(Resource.objects.filter(scope.rows(), deadline__lt=now, deleted_at=None))


def recoveries(
    scope: Scope, filters: Filters, kinds: Mapping[int, KindState], now: datetime, limit: int
) -> list[Recovery]:
    """Objects that were a problem and are healthy again, the latest first."""
    rows = Resource.objects.filter(
        scope.rows(), recovered_at__gt=now - RECENTLY, rank=RANK[Verdict.HEALTHY]
    )
    rows = narrow(filters.apply(rows, kinds), "problem_reason", "problem_since", "recovered_at")
    return [
        Recovery(
            to_row(one, kinds[one.kind_id]), one.problem_reason, one.problem_since, one.recovered_at
        )
        for one in rows.order_by("-recovered_at")[:limit]
        if one.kind_id in kinds
    ]


def _was_found_there(seen: datetime | None, kinds: Sequence[KindState]) -> bool:
    """A problem that the first sync found, with no time of its own, may be of any age."""
    return seen is not None and any(seen <= (kind.first_listed_at or seen) for kind in kinds)


def _overdue_cause(crd: str) -> Concat:
    return Concat(Value(OVERDUE), Cast(crd, TextField()), output_field=TextField())


def _lasted(now: datetime) -> Q:
    return Q(since__lt=now - settings.STUCK_AFTER)


def _by_kind(rows: QuerySet[Any]) -> Counter[int]:
    # Grouped by the plain column, SQLite would prefer that column's index, and read every row.
    return Counter(dict(rows.values_list(F("kind") + 0).annotate(Count("id"))))
