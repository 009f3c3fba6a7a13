"""Stores revisions as differences. Call these within `writing()`, with the kind locked."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from django.db.models import Count, F, OuterRef, Subquery, TextField, Value
from django.db.models.functions import Concat

from resources.models import Revision, RevisionBody, SearchText, Snapshot
from resources.models.manifests import compress, decompress
from resources.models.writes import insert

_REPLACE = (
    "ON CONFLICT (revision_id) DO UPDATE SET search = excluded.search, manifest = '', "
    "snapshot_id = excluded.snapshot_id, difference = excluded.difference"
)


@dataclass(frozen=True)
class Texts:
    """Those of some revisions of one object."""

    resource: int
    revisions: Sequence[int]
    manifest: str
    search: str


def pack_before_overwriting(manifests: Mapping[int, str]) -> None:
    """Gives texts of their own to the revisions that share these resources' present manifests."""
    sharing = defaultdict(list)
    revisions = Revision.objects.filter(resource__in=manifests, body=None)
    for resource, revision in revisions.values_list("resource", "id") if manifests else ():
        sharing[resource].append(revision)
    if sharing:
        searches = SearchText.objects.filter(pk__in=sharing).values_list("pk", "text")
        pack([Texts(pk, sharing[pk], manifests[pk], search) for pk, search in searches])


def pack(batch: Sequence[Texts], after: int = 0) -> None:
    """`batch` has each resource once. Only snapshots with an id above `after` are used again."""
    latest = _latest_snapshots([one.resource for one in batch], after)
    rows, fresh = [], []
    for one in batch:
        found = latest.get(one.resource)
        if found and (differing := _against(*found, one)):
            rows += _rows(one, found[0], *differing)
        else:
            lines = _joined(_lines(one.search))
            data = compress(one.manifest.encode())
            fresh.append((one, Snapshot(resource_id=one.resource, search=lines, data=data)))
    Snapshot.objects.bulk_create(snapshot for _, snapshot in fresh)
    rows += [row for one, snapshot in fresh for row in _rows(one, snapshot, "", None)]
    insert(RevisionBody, rows, _REPLACE)


def _latest_snapshots(resources: Sequence[int], after: int) -> dict[int, tuple[Snapshot, int]]:
    """Each with the number of revisions that use it."""
    own = Snapshot.objects.filter(resource__in=resources, pk__gt=after)
    latest = dict(own.order_by("id").values_list("resource", "id"))
    bodies = RevisionBody.objects.filter(snapshot=OuterRef("pk")).values("snapshot")
    uses = Subquery(bodies.annotate(count=Count("pk")).values("count"))
    found = Snapshot.objects.filter(pk__in=latest.values()).annotate(uses=uses) if latest else ()
    return {one.resource_id: (one, vars(one)["uses"] or 0) for one in found}


def _against(snapshot: Snapshot, uses: int, one: Texts) -> tuple[str, bytes] | None:
    """Its own search text and its difference, unless a new snapshot would soon cost less."""
    difference = compress(one.manifest.encode(), decompress(bytes(snapshot.data)))
    shared, lines = _lines(snapshot.search), _lines(one.search)
    own = _joined(line for line in lines if line not in shared)
    lost = _joined(line for line in shared if line not in lines)
    if (len(difference) + len(own) + len(lost)) * uses > len(snapshot.data) + len(snapshot.search):
        return None
    if lost:
        longer = Concat(F("search"), Value(lost), output_field=TextField())
        RevisionBody.objects.filter(snapshot=snapshot).update(search=longer)
        kept = _joined(line for line in shared if line in lines)
        Snapshot.objects.filter(pk=snapshot.pk).update(search=kept)
    return own, difference


def _rows(
    one: Texts, snapshot: Snapshot, search: str, difference: bytes | None
) -> list[dict[str, object]]:
    values = {"search": search, "manifest": "", "snapshot_id": snapshot.pk}
    return [{"revision_id": pk, **values, "difference": difference} for pk in one.revisions]


def _lines(search: str) -> dict[str, None]:
    return dict.fromkeys(filter(None, search.split("\n")))


def _joined(lines: Iterable[str]) -> str:
    text = "\n".join(lines)
    return text and f"\n{text}\n"
