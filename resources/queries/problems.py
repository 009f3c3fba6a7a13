"""What is degraded, stuck or overdue, grouped by cause; and what has recovered."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db.models import Count, F, Min, Q, QuerySet, TextField, Value, Window
from django.db.models.functions import Cast, Concat, RowNumber

from resources.models import Resource
from resources.models.rows import RANK
from resources.queries.filters import Filters
from resources.queries.kinds import KindState
from resources.queries.paging import Cursor, Page, Run, fetch_page
from resources.queries.rows import Row, narrow, to_row, to_rows
from resources.queries.scope import Scope
from resources.reading.verdicts import Verdict

NEW = timedelta(hours=1)
RECENTLY = timedelta(hours=12)
OVERDUE = "overdue-"
# Grouped by the plain column, SQLite would prefer that column's index, and read every row.
_KIND = F("kind") + 0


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
    now: datetime

    def filter(self, condition: Any) -> "Problems":
        troubled, overdue = self.troubled.filter(condition), self.overdue.filter(condition)
        return replace(self, troubled=troubled, overdue=overdue)

    def groups(self) -> list[Group]:
        """Those that began in the last hour come first, then the largest. They have no rows yet."""
        parts = defaultdict(list)
        for rows in (self.troubled, self.overdue):
            counted = rows.values_list("problem", _KIND).annotate(Count("id"), Min("began"))
            for cause, kind, count, began in counted:
                if kind in self.kinds:
                    parts[cause].append((self.kinds[kind], count, began))
        groups = []
        for cause, found in parts.items():
            kinds, counts, times = zip(*found, strict=True)
            groups.append(Group(cause, sum(counts), kinds, min(times), self.now - min(times) < NEW))
        return sorted(groups, key=lambda g: (not g.new, -g.count, self.now - g.began, g.cause))

    def with_rows(self, groups: Sequence[Group], most: int) -> list[Group]:
        """Each group with the members that have had its problem longest."""
        place = Window(RowNumber(), partition_by="problem", order_by=("began", "id"))
        chosen = []
        for rows, overdue in ((self.troubled, False), (self.overdue, True)):
            causes = [group.cause for group in groups if group.overdue == overdue]
            if causes:
                placed = rows.filter(problem__in=causes).annotate(place=place)
                chosen += sorted(
                    placed.filter(place__lte=most).values_list("place", "problem", "id")
                )
        stored = narrow(Resource.objects.filter(pk__in=[pk for _, _, pk in chosen]))
        by_id = {row.id: row for row in to_rows(stored, self.kinds)}
        members = defaultdict(list)
        for _, cause, pk in chosen:
            if pk in by_id:
                members[cause].append(by_id[pk])
        # A group can empty between two queries.
        return [replace(g, rows=members[g.cause]) for g in groups if members[g.cause]]

    def members(self, cause: str) -> QuerySet[Any]:
        return (self.overdue if cause.startswith(OVERDUE) else self.troubled).filter(problem=cause)

    def page_of(self, cause: str, cursor: Cursor, limit: int) -> Page[Row]:
        page = fetch_page([Run(narrow(self.members(cause)), ("began", "id"))], cursor, limit)
        return replace(page, items=to_rows(page.items, self.kinds))


def find_problems(
    scope: Scope, filters: Filters, kinds: Mapping[int, KindState], now: datetime
) -> Problems:
    """`kinds` is the result of `filters.kinds()`."""
    rows = filters.apply(Resource.objects.filter(scope.rows()), kinds)
    troubled = Q(cause__isnull=False) & (Q(rank=RANK[Verdict.DEGRADED]) | _lasted(now))
    overdue = rows.filter(~troubled, deadline__lt=now, deleted_at=None)
    return Problems(
        troubled=rows.filter(troubled).annotate(problem=F("cause"), began=F("since")),
        overdue=overdue.annotate(
            problem=Concat(Value(OVERDUE), Cast("crd", TextField()), output_field=TextField()),
            began=F("deadline"),
        ),
        kinds=kinds,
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


def _lasted(now: datetime) -> Q:
    return Q(since__lt=now - settings.STUCK_AFTER)


def _by_kind(rows: QuerySet[Any]) -> Counter[int]:
    return Counter(dict(rows.values_list(_KIND).annotate(Count("id"))))
