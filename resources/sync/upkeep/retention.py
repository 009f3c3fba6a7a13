"""Removes old history in small transactions, and keeps what was in force at each cut-off."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import groupby
from typing import Any

from django.conf import settings
from django.db.models import Count, Exists, Max, OuterRef, QuerySet, Value
from django.dispatch import Signal

from resources.models import DegradedDelta, Event, Gap, Incident, Kind, Problem, Resource, Revision
from resources.models.batches import batches
from resources.models.tallies import step_of
from resources.models.writes import update, writing
from resources.sync.store.kinds import reader_of
from resources.sync.store.rules import current_rules
from resources.sync.upkeep.rereading import is_outdated, reassess, reread

# Sent with `now` after each round, for apps that have records of their own to expire.
maintained = Signal()

_BATCH = 200
_FOLLOWED = timedelta(minutes=10)
_KEEP_PLOT = timedelta(days=2)


def maintain(now: datetime) -> None:
    prune(now)
    # New rules must also reach kinds with no reflector, as in a dump or a lost cluster.
    rules = current_rules()
    for kind in Kind.objects.exclude(confirmed_at__gt=now - _FOLLOWED, cluster__imported=False):
        if is_outdated(kind, rules):
            reread(kind, reader_of(kind, rules), now)
    reassess(Kind.objects.all(), rules, now)
    maintained.send(sender=None, now=now)


def prune(now: datetime) -> None:
    recent, oldest = now - settings.KEEP_OTHER_REVISIONS, now - settings.KEEP_MILESTONES
    ended = Revision.objects.filter(minor=Value(True), until__isnull=False)
    crowded = ended.values("resource").annotate(count=Count("id"))
    owners = {
        *ended.filter(until__lt=recent).values_list("resource", flat=True).distinct(),
        *crowded.filter(count__gte=settings.KEEP_OTHER_REVISIONS_COUNT).values_list(
            "resource", flat=True
        ),
    }
    for some in batches(sorted(owners), 20):
        _thin(some, recent)

    expired = Revision.objects.filter(minor__in=[False, True], until__lt=oldest)
    for kind_id, until in expired.values_list("kind").annotate(Max("until")):
        with writing():
            kind = Kind.objects.filter(pk=kind_id).exclude(pruned_before__gt=until)
            kind.update(pruned_before=until)
    _delete(expired)
    _delete(Resource.objects.filter(deleted_at__lt=oldest))
    _delete(Problem.objects.filter(ended_at__lt=oldest))
    empty = ~Exists(Problem.objects.filter(incident=OuterRef("pk")))
    _delete(Incident.objects.filter(empty, closed_at__lt=oldest))
    _delete(Gap.objects.filter(end__lt=oldest))
    _delete(Event.objects.filter(last_at__lt=recent, cluster__imported=False))
    _delete(DegradedDelta.objects.filter(step__lt=step_of(now - _KEEP_PLOT)))


def _thin(resource_ids: Sequence[int], recent: datetime) -> None:
    """Remove surplus minor revisions. The one before each takes over its time, leaving no hole."""
    revisions = (
        Revision.objects.filter(resource__in=resource_ids)
        .order_by("resource", "at", "id")
        .values_list("resource", "id", "minor", "at", "until", "stands_in_from", named=True)
    )
    removals = []
    for _, group in groupby(revisions, lambda revision: revision.resource):
        kept, *later = group
        surplus = sum(one.minor for one in later) - settings.KEEP_OTHER_REVISIONS_COUNT
        stands_in_from = kept.stands_in_from
        for one in later:
            if one.minor and one.until and (one.until < recent or surplus > 0):
                surplus -= 1
                stands_in_from = stands_in_from or one.at
                heir = {"until": one.until, "stands_in_from": stands_in_from, "id": kept.id}
                removals.append((one.id, heir))
            else:
                kept, stands_in_from = one, one.stands_in_from
    for batch in batches(removals, _BATCH):
        with writing():
            update(Revision, [heir for _, heir in batch])
            Revision.objects.filter(pk__in=[removed for removed, _ in batch]).delete()


def _delete(rows: QuerySet[Any]) -> None:
    while ids := list(rows.values_list("pk", flat=True)[:_BATCH]):
        with writing():
            rows.filter(pk__in=ids).delete()
