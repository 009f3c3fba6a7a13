"""Moves takes and snoozes from objects to their problems, which the first sweep then traces."""

from collections import defaultdict
from datetime import UTC, datetime
from typing import Any

from django.db import migrations
from django.utils import timezone

FOREVER = datetime(9999, 1, 1, tzinfo=UTC)


def move_claims(apps: Any, _: Any) -> None:
    by_cause, now = defaultdict(list), timezone.now()
    for old in apps.get_model("triage", "OldClaim").objects.select_related("resource"):
        if _holds(old, now):
            by_cause[old.cause].append(old)
    for cause, olds in by_cause.items():
        incident = apps.get_model("resources", "Incident").objects.create(key=f"migrated {cause}")
        notes = {}
        for old in olds:
            said = (old.person_id, old.name, old.note, old.at, old.until)
            if said not in notes:
                notes[said] = apps.get_model("triage", "Note").objects.create(
                    **dict(zip(("person_id", "name", "text", "at", "until"), said)),
                    incident=incident,
                    action="snooze" if old.until else "take",
                )
            place = {"kind_id": old.resource.kind_id, "namespace": old.resource.namespace}
            apps.get_model("triage", "NotePlace").objects.get_or_create(note=notes[said], **place)
            problem = apps.get_model("resources", "Problem").objects.create(
                **place, **_problem(old), incident=incident
            )
            apps.get_model("triage", "Claim").objects.create(
                problem=problem, note=notes[said], snoozes=bool(old.until)
            )


def _holds(old: Any, now: datetime) -> bool:
    """As release 0.1.0 decided whether to show it."""
    row = old.resource
    if old.cause.startswith("overdue-"):
        began = row.due_at if row.due_at and row.due_at < now else None
    else:
        spell = None if row.recovered_at else row.problem_since
        began = min(row.since, spell or row.since) if old.cause == row.cause else None
    return bool(began and (old.until > now if old.until else old.at >= began))


def _problem(old: Any) -> dict[str, Any]:
    row, overdue = old.resource, old.cause.startswith("overdue-")
    return {
        "resource": row,
        "trouble": "overdue" if overdue else "degraded",
        "began_at": row.due_at if overdue else row.since,
        "began_exact": overdue or row.since_exact,
        "ended_at": FOREVER,
        "reason": row.reason,
        "message": row.message,
        "cause": old.cause,
        "error_since": old.at,
        "path": "[]",
        "depth": 0,
        "route": "[]",
        "root": "",
    }


class Migration(migrations.Migration):
    dependencies = [("triage", "0002_incidents")]

    operations = [migrations.RunPython(move_claims, migrations.RunPython.noop)]
