"""An object's revisions, and the gaps among them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

import orjson
from django.db.models import OuterRef, Q, QuerySet, Subquery

from resources.models import Change, Origin, Revision, RevisionBody
from resources.models.prepared import prepared
from resources.models.rows import VERDICTS
from resources.queries.coverage import EVER, Span, gaps_between
from resources.queries.paging import Page, Position, Run, fetch_page
from resources.queries.rows import Row, Stored
from resources.queries.scope import Scope
from resources.reading.diffs import FieldChange, diff
from resources.reading.verdicts import Verdict

# An object flaps if its verdict has changed this often within this time.
FLAPS = 4
FLAP_WINDOW = timedelta(hours=1)
MAX_SPELLS = 120

ENTRY_FIELDS = (
    *("id", "resource_id", "at", "change", "origin", "resource_version", "rank"),
    *("previous_rank", "reason", "message", "spec_changed"),
)


@dataclass(frozen=True)
class HistoryEntry:
    """A revision."""

    id: int
    at: datetime
    change: Change
    origin: Origin
    resource_version: str
    verdict: Verdict
    previous_verdict: Verdict | None  # set only if the verdict changed
    reason: str
    message: str
    spec_changed: bool
    fields: tuple[FieldChange, ...] = ()
    # Retention has removed revisions before it, so `fields` spans several changes or none.
    after_pruning: bool = False

    @property
    def further(self) -> int:
        """How many fields of note changed besides the first."""
        return sum(not field.noise for field in self.fields[1:])


@dataclass(frozen=True)
class Spell:
    start: datetime
    verdict: Verdict | None  # none while deleted


def history(
    scope: Scope, row: Row, cursor: Position, limit: int, at: datetime | None = None
) -> Page[HistoryEntry | Span]:
    """A page of revisions with their diffs, newest first, and the gaps among them."""
    revisions = _revisions(scope, row.id, at).values_list(*ENTRY_FIELDS, named=True)
    page = fetch_page([Run(revisions, ("at", "id"), descending=True)], cursor, limit)
    if not page.items:
        return page
    oldest = page.items[-1]
    entries = with_diffs(page.items)

    # A gap belongs to the page that has the revision which was in force when it began.
    newer = revisions.filter(at__gt=page.items[0].at).order_by("at") if page.previous else None
    end = newer.values_list("at", flat=True).first() if newer is not None else None
    end = end or min(row.deleted_at or EVER, at or EVER)
    gaps = [
        gap
        for _, gap in gaps_between(scope, [row.kind], oldest.at, end)
        if gap.start < end and (gap.start >= oldest.at or not page.next)
    ]
    return replace(page, items=newest_first([*entries, *gaps]))


def newest_first(items: Sequence[HistoryEntry | Span]) -> list[HistoryEntry | Span]:
    return sorted(
        items, key=lambda one: one.at if isinstance(one, HistoryEntry) else one.start, reverse=True
    )


def spells(scope: Scope, row: Row, at: datetime | None = None) -> list[Spell]:
    """When each of its latest verdicts began, oldest first."""
    latest = _turns(scope, resource=row.id, at=at or EVER)
    return [Spell(at, None if gone else VERDICTS[rank]) for at, rank, gone in reversed(latest)]


@prepared
def _turns(scope: Scope, *, resource: int, at: datetime) -> QuerySet[Any]:
    turns = _revisions(scope, resource, at).filter(
        Q(previous_rank__isnull=False) | ~Q(change=Change.CHANGED.value)
    )
    return turns.order_by("-at", "-id").values_list("at", "rank", "deleted")[:MAX_SPELLS]


def is_flapping(found: Sequence[Spell], now: datetime) -> bool:
    return sum(now - spell.start < FLAP_WINDOW for spell in found[1:]) >= FLAPS


def _interest(field: FieldChange) -> tuple[bool, bool]:
    """The spec first, bookkeeping last."""
    return (field.noise, field.path.startswith((".metadata", ".status")))


def _revisions(scope: Scope, resource: int, at: datetime | None) -> QuerySet[Revision]:
    revisions: QuerySet[Revision] = Revision.objects.filter(scope.rows(), resource=resource)
    return revisions.filter(at__lte=at) if at else revisions


def with_diffs(revisions: Sequence[Stored]) -> list[HistoryEntry]:
    """Revisions that have the ENTRY_FIELDS, each with how it differs from the one before it."""
    changes = [revision.id for revision in revisions if revision.change == Change.CHANGED]
    earlier = Revision.objects.filter(
        resource=OuterRef("resource"), at__lte=OuterRef("at"), id__lt=OuterRef("id")
    ).order_by("-at", "-id")
    before = dict(
        Revision.objects.filter(pk__in=changes).values_list(
            "id", Subquery(earlier.values("id")[:1])
        )
    )
    bodies = RevisionBody.objects.filter(revision__in={*before, *before.values()} - {None})
    manifests, thinned = {}, set()
    for pk, text, stands_in in bodies.values_list("pk", "manifest", "revision__stands_in_from"):
        manifests[pk] = orjson.loads(text)
        if stands_in:
            thinned.add(pk)
    entries = []
    for revision in revisions:
        old, new = manifests.get(before.get(revision.id)), manifests.get(revision.id)
        fields = diff(old, new) if old and new else []
        previous = revision.previous_rank
        entries.append(
            HistoryEntry(
                id=revision.id,
                at=revision.at,
                change=Change(revision.change),
                origin=Origin(revision.origin),
                resource_version=revision.resource_version,
                verdict=VERDICTS[revision.rank],
                previous_verdict=None if previous is None else VERDICTS[previous],
                reason=revision.reason,
                message=revision.message,
                spec_changed=revision.spec_changed,
                fields=tuple(sorted(fields, key=_interest)),
                after_pruning=revision.id in before and (not old or before[revision.id] in thinned),
            )
        )
    return entries
