from typing import Any

from django.db import migrations


def restore_label_index(_apps: Any, schema_editor: Any) -> None:
    """SQLite rebuilds a table to alter it, and then keeps only the indexes that the model names.

    Repeat this after any migration that rebuilds the table of resources.
    """
    if schema_editor.connection.vendor == "sqlite":
        schema_editor.execute(
            "CREATE INDEX IF NOT EXISTS resource_labels "
            "ON resources_resource (crd_id, deleted, labels)"
        )


class Migration(migrations.Migration):
    dependencies = [("resources", "0003_traces")]

    operations = [migrations.RunPython(restore_label_index, migrations.RunPython.noop)]
