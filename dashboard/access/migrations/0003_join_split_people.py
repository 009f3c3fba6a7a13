"""Release 0.1.0 made a second person of someone whose issuer gained or lost a trailing slash."""

from collections import defaultdict
from typing import Any

from django.apps.registry import Apps
from django.db import migrations


def join_split_people(apps: Apps, schema_editor: object) -> None:
    accounts = defaultdict(list)
    for person in apps.get_model("access", "Person").objects.exclude(subject=""):
        accounts[person.issuer.rstrip("/"), person.subject].append(person)
    for people in accounts.values():
        # The last sign-in has the present name and groups.
        *earlier, kept = sorted(people, key=lambda one: one.groups_confirmed_at or one.created_at)
        for other in earlier:
            _join(apps, other, kept)


def _join(apps: Apps, other: Any, kept: Any) -> None:
    for app, model, field in (
        ("access", "Token", "person"),
        ("access", "Session", "person"),
        ("audit", "Link", "maker"),
        ("triage", "Claim", "person"),
    ):
        apps.get_model(app, model).objects.filter(**{field: other}).update(**{field: kept})
    # Whoever disabled a "former:" entry was tidying up. Under any other name they meant the person.
    if not other.name.startswith("former:"):
        kept.disabled_at = kept.disabled_at or other.disabled_at
    kept.created_at = min(kept.created_at, other.created_at)
    kept.save(update_fields=["created_at", "disabled_at"])
    other.delete()
    if kept.disabled_at:
        kept.sessions.all().delete()
        kept.tokens.filter(revoked_at=None).update(revoked_at=kept.disabled_at)


class Migration(migrations.Migration):
    dependencies = [
        ("access", "0002_person_groups_withheld"),
        ("audit", "0001_initial"),
        ("triage", "0001_initial"),
    ]

    operations = [migrations.RunPython(join_split_people, migrations.RunPython.noop)]
