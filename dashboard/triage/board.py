"""All that triage shows for one request, on a page or in the API."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from django.db.models import Q
from ninja import Field

from dashboard.parameters import MAX_LIMIT, SummaryParameters
from dashboard.triage.lists import ROWS_SHOWN, TriageGroup, any_snooze, awake, describe, snoozed
from resources.queries.errors import BadQuery
from resources.queries.kinds import ClusterState, KindState
from resources.queries.paging import Page, slice_page
from resources.queries.problems import Problems, Recovery, find_problems, recoveries
from resources.queries.scope import Scope

RECOVERIES_SHOWN = 30


class TriageParameters(SummaryParameters):
    cause: str = Field("", description="One group's `cause`: pages through all of its members.")
    at: str = Field("", description="Not supported here. Use /objects?verdict=degraded&at=.")

    def problems(self, scope: Scope, now: datetime) -> Problems:
        if self.at:
            raise BadQuery("Triage is of the present. For the past, search by verdict with at=.")
        filters = self.filters()
        problems = find_problems(scope, filters, filters.survey(scope, now), now)
        return problems.filter(Q(problem=self.cause)) if self.cause else problems


@dataclass(frozen=True)
class Board:
    items: list[TriageGroup]
    page: Page[Any]  # of the groups or, given a cause, of its members
    objects: int
    causes: int
    snoozed: list[TriageGroup]
    recovered: list[Recovery]
    kinds: list[KindState]
    clusters: list[ClusterState]


def board(scope: Scope, given: TriageParameters, now: datetime) -> Board:
    problems = given.problems(scope, now)
    cursor, limit = given.page_start(), given.page_size()
    snoozing = any_snooze(now)
    open_ones = awake(problems) if snoozing else problems
    groups = open_ones.groups()
    page: Page[Any]
    if given.cause:
        page = open_ones.page_of(given.cause, cursor, limit)
        shown = [replace(group, rows=page.items) for group in groups if page.items]
    else:
        page = slice_page(groups, cursor, limit)
        shown = open_ones.with_rows(page.items, ROWS_SHOWN)
    sleeping = []
    if snoozing:
        asleep, most = snoozed(problems), limit if given.cause else ROWS_SHOWN
        sleeping = describe(scope, asleep, asleep.with_rows(asleep.groups()[:MAX_LIMIT], most))
    return Board(
        items=describe(scope, open_ones, shown),
        page=page,
        objects=sum(group.count for group in groups),
        causes=len(groups),
        snoozed=sleeping,
        recovered=[] if given.cause else recoveries(problems, RECOVERIES_SHOWN),
        kinds=list(problems.kinds.values()),
        clusters=problems.clusters,
    )
