"""Counts by verdict, from the tallies."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import F, Sum, Value

from resources.models import DegradedDelta, Tally
from resources.models.rows import VERDICTS
from resources.models.tallies import step_of
from resources.queries.filters import Filters
from resources.queries.kinds import KindState
from resources.queries.scope import Scope
from resources.reading.verdicts import Verdict


@dataclass
class Counts:
    """Live objects by verdict: those that are known to have it, and those that last were."""

    current: Counter[Verdict] = field(default_factory=Counter)
    last_known: Counter[Verdict] = field(default_factory=Counter)

    @property
    def total(self) -> int:
        return self.current.total() + self.last_known.total()


def counts_by_kind(
    scope: Scope, filters: Filters, kinds: Mapping[int, KindState]
) -> defaultdict[int, Counts]:
    """Of the filters, only those that `Filters.tallied` knows apply."""
    tallies = Tally.objects.filter(scope.rows(), filters.tallied(kinds))
    namespace = F("namespace") if any(kind.namespaces for kind in kinds.values()) else Value("")
    counts: defaultdict[int, Counts] = defaultdict(Counts)
    for pk, rank, within, count in tallies.values_list("kind", "rank", namespace).annotate(
        Sum("count")
    ):
        if kind := kinds.get(pk):
            own = counts[pk].last_known if kind.is_last_known_in(within) else counts[pk].current
            own[VERDICTS[rank]] += count
    return counts


def tallied_total(scope: Scope, filters: Filters, kinds: Collection[int]) -> int:
    tallies = Tally.objects.filter(scope.rows(), filters.tallied(kinds))
    return int(tallies.aggregate(total=Sum("count", default=0))["total"])


def namespaces_in(scope: Scope, kinds: Collection[int], limit: int = 1000) -> list[str]:
    tallies = Tally.objects.filter(scope.rows(), kind__in=list(kinds)).exclude(namespace="")
    return sorted(tallies.values_list("namespace", flat=True).distinct()[:limit])


def degraded_by_step(scope: Scope, degraded: int, start: datetime, now: datetime) -> list[int]:
    """How many were degraded at the end of each step, given how many are `degraded` now."""
    steps = range(step_of(start), step_of(now) + 1)
    deltas = DegradedDelta.objects.filter(scope.rows(), step__gt=steps.start)
    grown = dict(deltas.values_list("step").annotate(Sum("count")))
    counts = []
    for step in reversed(steps):
        counts.append(max(degraded, 0))
        degraded -= grown.get(step, 0)
    return counts[::-1]
