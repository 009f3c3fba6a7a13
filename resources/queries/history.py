"""An object's revisions, and the gaps among them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

import orjson
from django.db.models import Case, OuterRef, Q, QuerySet, Subquery, When

from resources.models import Change, Origin, Resource, Revision, RevisionBody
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

    @property
    def recreated(self) -> bool:
        """Whether `fields` compare it with an earlier object of its name."""
        return self.change is Change.ADDED and bool(self.fields)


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
    entries = with_diffs(page.items, across_objects=True)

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


def interest(field: FieldChange) -> tuple[bool, bool]:
    """The spec first, bookkeeping last."""
    return (field.noise, field.path.startswith((".metadata", ".status")))


def _revisions(scope: Scope, resource: int, at: datetime | None) -> QuerySet[Revision]:
    revisions: QuerySet[Revision] = Revision.objects.filter(scope.rows(), resource=resource)
    return revisions.filter(at__lte=at) if at else revisions


def previous_revision() -> Case:
    """The id of the revision that a revision is compared with, if any.

    For a creation, that is the last one of the previous object with the same name.
    """
    earlier = Revision.objects.filter(at__lte=OuterRef("at"), id__lt=OuterRef("id"))
    earlier = earlier.order_by("-at", "-id")
    place = {name: OuterRef(OuterRef(name)) for name in ("crd", "kind", "namespace", "name")}
    # Naming both values of `deleted` lets the index of tables serve this too.
    namesakes = Resource.objects.filter(
        deleted__in=[False, True], pk__lt=OuterRef(OuterRef("resource")), **place
    )
    own = earlier.filter(resource=OuterRef("resource"))
    other = earlier.filter(resource=Subquery(namesakes.order_by("-id").values("id")[:1]))
    return Case(
        When(change=Change.CHANGED.value, then=Subquery(own.values("id")[:1])),
        When(
            change=Change.ADDED.value,
            origin=Origin.CLUSTER.value,
            then=Subquery(other.values("id")[:1]),
        ),
    )


def with_diffs(revisions: Sequence[Stored], across_objects: bool = False) -> list[HistoryEntry]:
    """Revisions that have the ENTRY_FIELDS, each with how it differs from the one before it.

    Only `across_objects` is a re-created object compared with its predecessor. An audit link must
    not quote a manifest that it does not hold.
    """
    sorts = (Change.CHANGED, Change.ADDED) if across_objects else (Change.CHANGED,)
    changes = [r.id for r in revisions if r.change in sorts and r.origin != Origin.FIRST_LIST]
    pairs = Revision.objects.filter(pk__in=changes).values_list("id", previous_revision())
    before = dict(pairs)
    compared = {pk for pair in before.items() if pair[1] for pk in pair}
    bodies = RevisionBody.objects.filter(revision__in=compared)
    manifests, thinned = {}, set()
    for pk, text, stands_in in bodies.values_list("pk", "manifest", "revision__stands_in_from"):
        manifests[pk] = orjson.loads(text)
        if stands_in:
            thinned.add(pk)
    entries = []
    for revision in revisions:
        old, new = manifests.get(before.get(revision.id)), manifests.get(revision.id)
        added = revision.change == Change.ADDED
        if added and old and new and "status" not in new:
            # The operator has yet to write a status, so nobody has removed the earlier one.
            old = {key: value for key, value in old.items() if key != "status"}
        fields = diff(old, new) if old and new else []
        pruned = revision.id in before and (not old or before[revision.id] in thinned)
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
                fields=tuple(sorted(fields, key=interest)),
                after_pruning=pruned and not added,
            )
        )
    return entries
