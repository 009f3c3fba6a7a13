"""PostgreSQL alters no table in the transaction that has written rows with deferred checks."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("triage", "0003_move_claims")]

    operations = [migrations.DeleteModel("OldClaim")]
