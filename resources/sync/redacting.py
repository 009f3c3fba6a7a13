"""Applies today's redaction rules to what was stored under earlier ones."""

from datetime import datetime

import orjson
from django.db import connection
from django.db.models import Exists, OuterRef

from resources.models import CrdBody, Event, Kind, Pointer, Resource, Revision
from resources.models.batches import batches
from resources.reading.manifest import MAX_MESSAGE, clean
from resources.reading.pipeline import Reader, Rules
from resources.sync.events import masks_by_uid
from resources.sync.kinds import reader_of
from resources.sync.rereading import redact_past, reread
from resources.sync.writes import update, writing


def redact_kind(kind: Kind, now: datetime, rules: Rules) -> int:
    """Returns how many revisions and deleted objects changed."""
    reader = reader_of(kind, rules)
    reread(kind, reader, now)
    changed = redact_past(kind, reader)
    _drop_masked_pointers(kind, reader)
    _drop_masked_reasons(kind)
    if (crd := kind.crd_manifest()) and (masked := rules.redactor.crd(crd)) != crd:
        with writing():
            CrdBody.objects.filter(kind=kind).update(manifest=orjson.dumps(masked).decode())
    return changed


def redact_events(rules: Rules) -> int:
    changed = 0
    for ids in batches(list(Event.objects.values_list("id", flat=True))):
        with writing():
            rows = []
            events = Event.objects.select_for_update().filter(pk__in=ids)
            stored = list(events.values_list("id", "about_uid", "about_kind", "reason", "message"))
            kinds = Kind.objects.filter(title__in={event[2] for event in stored})
            masks = masks_by_uid(kinds, (event[1] for event in stored))
            for pk, uid, _, *old in stored:
                new = [clean(rules.redactor.text(text, masks[uid]), MAX_MESSAGE) for text in old]
                if new != old:
                    rows.append({"reason": new[0], "message": new[1], "id": pk})
            update(Event, rows)
        changed += len(rows)
    return changed


def scrub_sqlite() -> bool:
    """Erase old text from free pages and the write-ahead log. False if a reader holds the log."""
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        busy, _, _ = cursor.fetchone()
    return not busy


def _drop_masked_reasons(kind: Kind) -> None:
    """An object keeps the reason of its last problem, which its revisions may have masked now."""
    told = Revision.objects.filter(resource=OuterRef("pk"), reason=OuterRef("problem_reason"))
    with writing():
        troubled = Resource.objects.filter(kind=kind).exclude(problem_reason="")
        troubled.exclude(Exists(told)).update(problem_reason="[redacted]")


def _drop_masked_pointers(kind: Kind, reader: Reader) -> None:
    """A deleted object keeps its references, whose names may be masked now."""
    pointers = Pointer.objects.filter(resource__kind=kind, resource__deleted=True)
    for ids in batches(list(pointers.values_list("resource", flat=True).distinct())):
        with writing():
            held = {
                (row.pk, reference.path, reference.namespace, reference.name)
                for row in Resource.objects.filter(pk__in=ids).select_related("body")
                for reference in reader.read(orjson.loads(row.body.manifest)).references
            }
            stored = pointers.filter(resource__in=ids)
            masked = [
                pk
                for pk, *key in stored.values_list("id", "resource", "path", "namespace", "name")
                if tuple(key) not in held
            ]
            for some in batches(masked):
                Pointer.objects.filter(pk__in=some).delete()
