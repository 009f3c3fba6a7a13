from typing import Any

import django.db.models.deletion
from django.db import migrations, models

CASCADE = django.db.models.deletion.CASCADE


def _id() -> tuple[str, Any]:
    return "id", models.BigAutoField(
        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
    )


class Migration(migrations.Migration):
    dependencies = [
        ("access", "0003_join_split_people"),
        ("resources", "0005_incidents"),
        ("triage", "0001_initial"),
    ]

    operations = [
        migrations.RenameModel("Claim", "OldClaim"),
        migrations.CreateModel(
            "Note",
            [
                _id(),
                ("incident", models.ForeignKey("resources.incident", CASCADE, related_name="+")),
                ("action", models.TextField()),
                ("person", models.ForeignKey("access.person", CASCADE, related_name="+")),
                ("name", models.TextField()),
                ("text", models.TextField()),
                ("at", models.DateTimeField(db_index=True)),
                ("until", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            "NotePlace",
            [
                _id(),
                ("note", models.ForeignKey("triage.note", CASCADE, related_name="+")),
                ("kind", models.ForeignKey("resources.kind", CASCADE, related_name="+")),
                ("namespace", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            "Claim",
            [
                _id(),
                (
                    "problem",
                    models.ForeignKey(
                        "resources.problem", CASCADE, related_name="claims", db_index=False
                    ),
                ),
                ("note", models.ForeignKey("triage.note", CASCADE, related_name="+")),
                ("snoozes", models.BooleanField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("problem", "snoozes"), name="claim_once")
                ]
            },
        ),
    ]
