"""Stores revisions as differences, and a budget. The sync packs earlier revisions as it rereads."""

import django.db.models.deletion
from django.db import migrations, models
from django.db.migrations.state import StateApps


def _leave_without_a_budget(apps: StateApps, schema_editor: object) -> None:
    """Only a new installation gets one, since it would remove history that nobody has given up."""
    installations = apps.get_model("resources", "Installation").objects
    if apps.get_model("resources", "Cluster").objects.exists():
        installations.get_or_create(pk=1)
    installations.update(budget_bytes=None)


class Migration(migrations.Migration):

    dependencies = [
        ('resources', '0006_dumps'),
    ]

    operations = [
        migrations.AddField(
            model_name='installation',
            name='budget_bytes',
            field=models.BigIntegerField(default=10000000000, null=True),
        ),
        migrations.AddField(
            model_name='installation',
            name='pruned_at',
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name='installation',
            name='pruned_before',
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name='revisionbody',
            name='difference',
            field=models.BinaryField(null=True),
        ),
        migrations.CreateModel(
            name='Snapshot',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('search', models.TextField()),
                ('data', models.BinaryField()),
                ('resource', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='resources.resource')),
            ],
        ),
        migrations.AddField(
            model_name='revisionbody',
            name='snapshot',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='bodies', to='resources.snapshot'),
        ),
        migrations.RunPython(_leave_without_a_budget, migrations.RunPython.noop),
    ]
