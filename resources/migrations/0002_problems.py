"""Stores when each object is a problem, and what administrators have marked as normal."""

from datetime import UTC, datetime

from django.db import migrations, models
from django.db.migrations.state import StateApps
from django.db.models import F, Q


def _text_column(model: str, name: str) -> migrations.RunSQL:
    """Django would copy the whole of SQLite's table for each column that has a default."""
    return migrations.RunSQL(
        f"""ALTER TABLE "resources_{model}" ADD COLUMN "{name}" text DEFAULT '' NOT NULL""",
        state_operations=[migrations.AddField(model, name, models.TextField(db_default=""))],
    )


def _keep_problems(apps: StateApps, schema_editor: object) -> None:
    """What was a problem stays one until the sync has judged it anew."""
    live = apps.get_model("resources", "Resource").objects.filter(deleted=False)
    troubled = live.filter(cause__isnull=False)
    troubled.filter(rank=0).update(degraded_until=datetime(9999, 1, 1, tzinfo=UTC))
    troubled.exclude(rank=0).update(waiting_since=F("since"))
    live.filter(deadline__isnull=False).update(due_at=F("deadline"))


class Migration(migrations.Migration):
    dependencies = [("resources", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="Mark",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("crd", models.TextField()),
                ("title", models.TextField()),
                ("verdict", models.TextField()),
                ("reason", models.TextField()),
                ("why", models.TextField()),
                ("made_by", models.TextField()),
                ("made_at", models.DateTimeField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("crd", "verdict", "reason"), name="mark_once")
                ]
            },
        ),
        _text_column("kind", "assessed_digest"),
        migrations.AddField("kind", "has_reported", models.BooleanField(db_default=False)),
        migrations.RemoveIndex("resource", "resource_problems"),
        migrations.RemoveIndex("resource", "resource_deadlines"),
        migrations.RemoveIndex("resource", "resource_deadlines_by_crd"),
        migrations.AddField("resource", "degraded_until", models.DateTimeField(null=True)),
        migrations.AddField("resource", "waiting_since", models.DateTimeField(null=True)),
        migrations.AddField("resource", "due_at", models.DateTimeField(null=True)),
        migrations.AddField("resource", "finished_at", models.DateTimeField(null=True)),
        migrations.AddField("resource", "series", models.TextField(null=True)),
        _text_column("resource", "promise"),
        _text_column("resource", "warning_reason"),
        _text_column("resource", "warning_message"),
        _text_column("resource", "excuse"),
        migrations.AddIndex(
            "resource",
            models.Index(
                fields=[
                    *("cause", "since", "id", "kind", "since_exact"),
                    *("degraded_until", "waiting_since"),
                ],
                condition=Q(cause__isnull=False),
                name="resource_problems",
            ),
        ),
        migrations.AddIndex(
            "resource",
            models.Index(
                fields=["due_at"], condition=Q(due_at__isnull=False), name="resource_deadlines"
            ),
        ),
        migrations.AddIndex(
            "resource",
            models.Index(
                fields=["crd", "due_at", "id"],
                condition=Q(due_at__isnull=False),
                name="resource_deadlines_by_crd",
            ),
        ),
        migrations.AddIndex(
            "resource",
            models.Index(
                fields=["kind", "series", "rank", "finished_at"],
                condition=Q(series__isnull=False),
                name="resource_runs",
            ),
        ),
        # PostgreSQL cannot alter a table after its rows have changed in the same transaction.
        migrations.RunPython(_keep_problems),
    ]
