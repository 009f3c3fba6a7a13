from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("access", "0001_initial")]

    operations = [
        migrations.AddField(
            "person", "groups_withheld", models.BooleanField(default=False, db_default=False)
        ),
    ]
