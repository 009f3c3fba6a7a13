"""Changes across kinds and clusters, newest first."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from django.db.models import Q

from resources.models import Revision
from resources.queries.coverage import Span, gaps_between, known_from
from resources.queries.errors import BadQuery
from resources.queries.filters import Filters
from resources.queries.history import ENTRY_FIELDS, HistoryEntry, with_diffs
from resources.queries.kinds import ClusterState, KindState
from resources.queries.limits import time_limit
from resources.queries.paging import Page, Position, Run
from resources.queries.rows import Row, fetch_rows, to_row
from resources.queries.scope import Scope

_ONLY = {"": Q(), "spec": Q(spec_changed=True), "verdict": Q(previous_rank__isnull=False)}
_NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Window:
    start: datetime | None = None
    end: datetime | None = None
    only: str = ""


@dataclass(frozen=True)
class Outage:
    """The gaps that some kinds of one cluster had together."""

    cluster: str
    span: Span
    kinds: list[KindState]


@dataclass(frozen=True)
class Timeline:
    page: Page[tuple[Row, HistoryEntry]]
    outages: list[Outage]
    kinds: list[KindState]
    clusters: list[ClusterState]
    known_from: datetime | None  # before this time, changes were not seen or are past retention


def timeline(
    scope: Scope, filters: Filters, window: Window, cursor: Position, limit: int, now: datetime
) -> Timeline:
    if window.only not in _ONLY:
        raise BadQuery(f"only must be spec or verdict, not {window.only!r}.")
    start, end = window.start or _NEVER, window.end or now
    if window.start and window.end and start > end:
        raise BadQuery("The time in `from` is after the one in `to`. Swap them.")
    surveyed = filters.survey(scope, now)
    kinds = surveyed.kinds
    revisions = Revision.objects.filter(
        scope.rows(),
        _ONLY[window.only],
        Q(at__gte=start) if window.start else Q(),
        Q(at__lte=end) if window.end else Q(),
    )
    run = Run(filters.apply(revisions, kinds), ("at", "id"), descending=True)
    with time_limit():
        page = fetch_rows([run], cursor, limit, *ENTRY_FIELDS)
    stored = [one for one in page.items if one.kind_id in kinds]
    rows = [to_row(one, kinds[one.kind_id]) for one in stored]
    if stored and page.next:
        start = stored[-1].at
    if stored and page.previous:
        end = stored[0].at
    return Timeline(
        page=replace(page, items=list(zip(rows, with_diffs(stored), strict=True))),
        outages=_outages(gaps_between(scope, kinds.values(), start, end)),
        kinds=list(kinds.values()),
        clusters=surveyed.clusters,
        known_from=known_from(scope),
    )


def _outages(gaps: list[tuple[KindState, Span]]) -> list[Outage]:
    together = defaultdict(list)
    for kind, gap in gaps:
        together[kind.cluster, gap.reason, gap.start.replace(second=0, microsecond=0)].append(
            (kind, gap)
        )
    outages = []
    for (cluster, reason, _), same in together.items():
        ends = [gap.end for _, gap in same if gap.end]
        end = max(ends) if len(ends) == len(same) else None
        span = Span(min(gap.start for _, gap in same), end, reason)
        outages.append(Outage(cluster, span, [kind for kind, _ in same]))
    return sorted(outages, key=lambda outage: outage.span.start, reverse=True)
