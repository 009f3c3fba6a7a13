"""Problems as triage lists them: with their roots, and who has taken or snoozed them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet

from dashboard.triage.models import Claim
from resources.models.prepared import prepared
from resources.queries.filters import Filters
from resources.queries.kinds import Survey
from resources.queries.problems import Group, Problems, find_problems
from resources.queries.related import Neighbours, Related
from resources.queries.roots import trace_roots
from resources.queries.rows import Row
from resources.queries.scope import Scope
from resources.queries.troubled import Wanted, times
from resources.reading.verdicts import Verdict

ROWS_SHOWN = 5


@dataclass(frozen=True)
class ClaimSummary:
    """One person's take or snooze of some members of a group."""

    name: str
    note: str
    at: datetime
    until: datetime | None
    count: int


@dataclass(frozen=True)
class TriageGroup:
    group: Group
    root: Related | None  # of the group's sample
    claims: list[ClaimSummary]


def any_snooze(now: datetime) -> bool:
    """Mostly there is none, and then no problem has to be checked for one."""
    return bool(_one_snooze(now=now))


def awake(problems: Problems) -> Problems:
    return problems.filter(_is_awake)


def snoozed(problems: Problems) -> Problems:
    return problems.filter(_is_snoozed)


def worst_problems(
    scope: Scope, surveyed: Survey, now: datetime, snoozing: bool
) -> list[TriageGroup]:
    """Without their roots. `snoozing` is the result of `any_snooze`."""
    problems = find_problems(scope, Filters(), surveyed, now)
    if snoozing:
        problems = awake(problems)
    groups = problems.with_rows(problems.groups()[:5], ROWS_SHOWN)
    claims = _claims(problems) if groups and _one_claim() else {}
    return [TriageGroup(group, None, claims.get(group.cause, [])) for group in groups]


def claims_on(scope: Scope, row: Row, now: datetime) -> list[ClaimSummary]:
    """Who has taken or snoozed the problem that one object has now."""
    if row.verdict in (Verdict.HEALTHY, Verdict.NONE) and not row.assessment.due_at:
        return []
    if not Claim.objects.filter(pk=row.id).exists():
        return []
    problems = find_problems(scope, Filters(), Survey([], {}), now).filter(Q(pk=row.id))
    return [claim for claims in _claims(problems).values() for claim in claims]


def describe(scope: Scope, problems: Problems, groups: Sequence[Group]) -> list[TriageGroup]:
    """`groups` must have their rows."""
    samples = [group.sample for group in groups]
    neighbours = Neighbours(scope, problems.now)
    chains = trace_roots(neighbours, samples)
    claims = _claims(problems) if groups and _one_claim() else {}
    return [
        TriageGroup(
            group,
            chain[-1] if (chain := chains[group.sample.id]) else None,
            claims.get(group.cause, []),
        )
        for group in groups
    ]


@prepared
def _one_claim() -> QuerySet[Any]:
    return Claim.objects.values_list("pk")[:1]


@prepared
def _one_snooze(now: datetime) -> QuerySet[Any]:
    return Claim.objects.filter(until__gt=now).values_list("until")[:1]


def _is_snoozed(now: datetime) -> Q:
    claims = Claim.objects.filter(resource=OuterRef("pk"), cause=OuterRef("problem"), until__gt=now)
    return Q(Exists(claims))


def _is_awake(now: datetime) -> Q:
    return ~_is_snoozed(now)


def _claims(problems: Problems) -> dict[str, list[ClaimSummary]]:
    claims = defaultdict(list)
    for overdue in (False, True):
        for cause, *claim in _claim_rows(problems.wanted, overdue, **times(problems.now)):
            claims[cause].append(ClaimSummary(*claim))
    return claims


@prepared
def _claim_rows(wanted: Wanted, overdue: bool, *, now: datetime, lasted: datetime) -> QuerySet[Any]:
    # Whoever took a problem has not taken the next outage of the same object.
    since = Q(claim__at__gte=F("began"))
    if not overdue:  # A retry that fails again is the same outage.
        since |= Q(recovered_at=None, claim__at__gte=F("problem_since"))
    taken = Q(claim__until=None) & since
    rows = wanted.rows(overdue, now=now, lasted=lasted)
    claimed = rows.filter(taken | Q(claim__until__gt=now), claim__cause=F("problem"))
    grouped = claimed.values_list(
        "problem", "claim__name", "claim__note", "claim__at", "claim__until"
    )
    return grouped.annotate(members=Count("id")).order_by("-claim__at")
