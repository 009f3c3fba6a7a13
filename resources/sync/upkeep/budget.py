"""Keeps the database within its budget, by removing the least valuable history first."""

import logging
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet, Value

from resources.models import Event, Installation, Resource, Revision
from resources.models.space import budget_bytes, is_over, used_bytes
from resources.models.writes import writing
from resources.sync.upkeep import pruning

logger = logging.getLogger(__name__)

# What changed just before an incident is worth more than the budget.
ALWAYS_KEPT = timedelta(hours=1)
# Each sort of history goes in this many steps, the oldest first.
_STEPS = 20
_NEVER_CROWDED = 2**31 - 1


def keep_within_budget(now: datetime) -> None:
    if not (budget := budget_bytes()) or not is_over(budget):
        return
    for what, before, remove in _cuts(now - ALWAYS_KEPT):
        remove(before)
        pruning.drop_unused_snapshots()
        with writing():
            Installation.objects.get_or_create(pk=1)
            Installation.objects.update(pruned_at=now)
            Installation.objects.exclude(pruned_before__gt=before).update(pruned_before=before)
        logger.warning("For the budget, %s before %s are removed.", what, f"{before:%FT%TZ}")
        if not is_over(budget):
            return
    logger.warning(
        "The database holds %.2f GB, which is over its budget, with no more history to remove. "
        "Raise KINDSIGHT_BUDGET_GB, or exclude the largest kinds of /storage.",
        used_bytes() / 1e9,
    )


def _cuts(latest: datetime) -> Iterator[tuple[str, datetime, Callable[[datetime], None]]]:
    revisions = Revision.objects.filter(minor__in=[False, True])
    minor = Revision.objects.filter(minor=Value(True))
    events = Event.objects.filter(cluster__imported=False)
    for before in _steps(minor, "until", latest):
        yield "minor revisions", before, lambda time: pruning.thin(minor, time, _NEVER_CROWDED)
    for before in _steps(events, "last_at", latest):
        yield "Events", before, lambda time: pruning.delete(events.filter(last_at__lt=time))
    for before in _steps(Resource.objects.filter(problems=None), "deleted_at", latest):
        yield "objects that were deleted", before, _delete_objects
    for before in _steps(revisions, "until", latest):
        yield "all revisions", before, lambda time: pruning.expire(revisions.filter(until__lt=time))


def _delete_objects(before: datetime) -> None:
    pruning.delete_objects(Resource.objects.filter(deleted_at__lt=before))


def _steps(rows: QuerySet[Any], column: str, latest: datetime) -> list[datetime]:
    """Times that divide the rows into equal parts, the last of which is just after them all."""
    times = rows.filter(**{f"{column}__lt": latest}).order_by(column).values_list(column, flat=True)
    count = times.count()
    places = {count * step // _STEPS - 1 for step in range(1, _STEPS + 1)} - {-1}
    found = {time for place in places for time in times[place : place + 1]}
    return sorted(time + timedelta(microseconds=1) for time in found)
