"""Derives a kind's stored rows again, after its CRD, the rules or the marks have changed."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import orjson
from django.db.models import F, QuerySet

from resources.incidents.circumstances import shared_digest
from resources.models import Body, Kind, Resource, Revision, RevisionBody, SearchText
from resources.models.batches import batches
from resources.models.writes import update, writing
from resources.reading.pipeline import Reader, Rules
from resources.reading.search import search_text
from resources.sync.store.kinds import reader_of
from resources.sync.store.objects import doubtful_ids, store_again

# Raise this when sort keys or search text are written differently, since queries expect one form.
_FORMAT = 2


def is_outdated(kind: Kind, rules: Rules) -> bool:
    return kind.read_digest != _digest(kind, rules)


def reread(kind: Kind, reader: Reader, now: datetime) -> None:
    """Live objects get new cells, verdicts and references. Past verdicts stay as they were."""
    rules = reader.rules
    for ids in _id_batches(Resource.objects.filter(kind=kind, deleted_at=None)):
        with writing():
            store_again(kind, ids, now, reader)
    if not kind.read_digest.startswith(f"{_past_digest(kind)} "):
        _rewrite_past(kind, reader, redact=False)
    kind.read_digest = _digest(kind, rules)
    with writing():
        kind.save(update_fields=["read_digest"])


def reassess(kinds: QuerySet[Kind], rules: Rules, now: datetime) -> None:
    """Bring problems up to date with the marks, and with what other clusters show of each kind."""
    for kind in kinds.select_related("crd", "cluster"):
        if (digest := shared_digest(kind)) == kind.assessed_digest:
            continue
        if doubtful := doubtful_ids(kind):
            reader = reader_of(kind, rules)
            for ids in batches(doubtful):
                with writing():
                    store_again(kind, ids, now, reader)
        with writing():
            Kind.objects.filter(pk=kind.pk).update(assessed_digest=digest)


def redact_past(kind: Kind, reader: Reader) -> int:
    """Mask in revisions and deleted objects what today's rules mask. Returns how many changed.

    This cannot be undone, so a change of the rules does not do it unasked.
    """
    return _rewrite_past(kind, reader, redact=True)


def _digest(kind: Kind, rules: Rules) -> str:
    return f"{_past_digest(kind)} {rules.digest}"


def _past_digest(kind: Kind) -> str:
    """Of all that the cells, sort keys and search text of revisions depend on."""
    return f"{kind.definition_digest}/{_FORMAT}"


def _id_batches(rows: QuerySet[Any]) -> Iterator[Sequence[int]]:
    return batches(list(rows.order_by("id").values_list("id", flat=True)))


def _rewrite_past(kind: Kind, reader: Reader, redact: bool) -> int:
    changed = 0
    tables: list[tuple[type[Resource | Revision], QuerySet[Any]]] = [
        (Revision, Revision.objects.filter(kind=kind)),
        (Resource, Resource.objects.filter(kind=kind, deleted=True)),
    ]
    for model, past in tables:
        for ids in _id_batches(past):
            with writing():
                traces = F("resource__traces" if model is Revision else "traces")
                rows = past.filter(pk__in=ids).select_related("body").annotate(known=traces)
                changed += sum(_rewrite(model, row, row.known, reader, redact) for row in rows)
    return changed


def _rewrite(
    model: type[Resource | Revision], row: Any, traces: str, reader: Reader, redact: bool
) -> bool:
    manifest = stored = orjson.loads(row.body.manifest)
    values = {}
    if redact:
        reading = reader.read(stored, traces.split())
        manifest = orjson.loads(reading.text)
    masked: bool = manifest != stored
    if masked:
        # The old message may quote what is masked now, and so may the reason.
        found = reading.judgement
        values = {"labels": reading.labels, "reason": found.reason, "message": found.message}
    cells, keys = reader.cells(manifest)
    told = [values.get("reason", row.reason), values.get("message", row.message)]
    text, search = orjson.dumps(manifest).decode(), search_text(manifest, [*cells, *told])
    if masked or (cells, keys) != (row.cells, row.keys):
        values |= {"cells": orjson.dumps(cells).decode(), "keys": orjson.dumps(keys).decode()}
        update(model, [values | {"id": row.pk}])
    elif search == (row.body.search if model is Revision else row.search.text):
        return False
    if model is Revision:
        update(RevisionBody, [{"manifest": text, "search": search, "revision_id": row.pk}])
    else:
        update(Body, [{"manifest": text, "resource_id": row.pk}])
        update(SearchText, [{"text": search, "resource_id": row.pk}])
    return masked
