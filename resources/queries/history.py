"""An object's revisions, gaps and Events."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import orjson
from django.db.models import OuterRef, Q, QuerySet, Subquery

from resources.models import Change, Event, Origin, Revision, RevisionBody
from resources.models.rows import VERDICTS
from resources.queries.coverage import Span, gaps_between
from resources.queries.paging import Cursor, Page, Run, fetch_page
from resources.queries.rows import Row
from resources.queries.scope import Scope
from resources.reading.diffs import FieldChange, diff
from resources.reading.verdicts import Verdict

# An object flaps if its verdict has changed this often within this time.
FLAPS = 4
FLAP_WINDOW = timedelta(hours=1)
MAX_SPELLS = 120
MAX_EVENTS = 50

_EVER = datetime.max.replace(tzinfo=UTC)
ENTRY_FIELDS = (
    *("resource", "at", "change", "origin", "resource_version", "rank", "previous_rank"),
    *("reason", "message", "spec_changed"),
)


@dataclass(frozen=True)
class Entry:
    """A revision."""

    id: int
    at: datetime
    change: Change
    origin: Origin
    resource_version: str
    verdict: Verdict
    previous: Verdict | None  # set only if the verdict changed
    reason: str
    message: str
    spec_changed: bool
    fields: tuple[FieldChange, ...] = ()
    # Retention has removed revisions before it, so `fields` spans several changes or none.
    after_pruning: bool = False

    @property
    def paths(self) -> list[str]:
        return [field.path for field in self.fields if not field.noise]


@dataclass(frozen=True)
class Spell:
    start: datetime
    verdict: Verdict | None  # none while deleted


@dataclass(frozen=True)
class EventRow:
    type: str
    reason: str
    message: str
    source: str
    count: int
    first_at: datetime
    last_at: datetime


def history(
    scope: Scope, row: Row, cursor: Cursor, limit: int, at: datetime | None = None
) -> Page[Entry | Span]:
    """A page of revisions with their diffs, newest first, and the gaps among them."""
    revisions = _revisions(scope, row, at).only(*ENTRY_FIELDS)
    page = fetch_page([Run(revisions, ("at", "id"), descending=True)], cursor, limit)
    if not page.items:
        return page
    oldest = page.items[-1]
    entries = with_diffs(page.items)

    # A gap belongs to the page that has the revision which was in force when it began.
    newer = revisions.filter(at__gt=page.items[0].at).order_by("at") if page.previous else None
    end = newer.values_list("at", flat=True).first() if newer is not None else None
    end = end or min(row.deleted_at or _EVER, at or _EVER)
    gaps = [
        gap
        for _, gap in gaps_between(scope, [row.kind], oldest.at, end)
        if gap.start < end and (gap.start >= oldest.at or not page.next)
    ]
    merged: list[Entry | Span] = [*entries, *gaps]
    merged.sort(key=lambda item: item.at if isinstance(item, Entry) else item.start, reverse=True)
    return replace(page, items=merged)


def spells(scope: Scope, row: Row, at: datetime | None = None) -> list[Spell]:
    """When each of its latest verdicts began, oldest first."""
    turns = _revisions(scope, row, at).filter(
        Q(previous_rank__isnull=False) | ~Q(change=Change.CHANGED.value)
    )
    latest = turns.order_by("-at", "-id").values_list("at", "rank", "deleted")[:MAX_SPELLS]
    return [Spell(at, None if gone else VERDICTS[rank]) for at, rank, gone in list(latest)[::-1]]


def is_flapping(found: Sequence[Spell], now: datetime) -> bool:
    return sum(now - spell.start < FLAP_WINDOW for spell in found[1:]) >= FLAPS


def events(row: Row, at: datetime | None = None) -> list[EventRow]:
    """The latest Events about a row that the viewer may see, newest first."""
    by_name = Q(
        about_uid="", about_name=row.name, about_kind=row.kind.title, about_group=row.kind.group
    )
    # With no uid, only time tells this object from another that had its name.
    if row.created_at:
        by_name &= Q(last_at__gte=row.created_at)
    if row.deleted_at:
        by_name &= Q(first_at__lte=row.deleted_at)
    found = Event.objects.filter(
        Q(about_uid=row.uid) | by_name,
        Q(about_namespace=row.namespace) if row.kind.namespaced else Q(),
        cluster__slug=row.kind.cluster,
        first_at__lte=at or _EVER,
    ).values_list("type", "reason", "message", "source", "count", "first_at", "last_at")
    return [EventRow(*fields) for fields in found.order_by("-last_at")[:MAX_EVENTS]]


def _revisions(scope: Scope, row: Row, at: datetime | None) -> QuerySet[Revision]:
    return Revision.objects.filter(scope.rows(), resource=row.id, at__lte=at or _EVER)


def with_diffs(revisions: Sequence[Revision]) -> list[Entry]:
    """Each revision with the fields in which it differs from its object's previous one."""
    changes = [revision.pk for revision in revisions if revision.change == Change.CHANGED]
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
        old, new = manifests.get(before.get(revision.pk)), manifests.get(revision.pk)
        previous = revision.previous_rank
        entries.append(
            Entry(
                id=revision.pk,
                at=revision.at,
                change=Change(revision.change),
                origin=Origin(revision.origin),
                resource_version=revision.resource_version,
                verdict=revision.verdict,
                previous=None if previous is None else VERDICTS[previous],
                reason=revision.reason,
                message=revision.message,
                spec_changed=revision.spec_changed,
                fields=tuple(diff(old, new)) if old and new else (),
                after_pruning=revision.pk in before and (not old or before[revision.pk] in thinned),
            )
        )
    return entries
