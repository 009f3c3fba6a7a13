from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("access", "0003_join_split_people")]

    operations = [
        migrations.AddField(
            "token", "read_only", models.BooleanField(default=False, db_default=False)
        ),
    ]
