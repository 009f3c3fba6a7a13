from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("resources", "0002_problems")]

    operations = [migrations.AddField("resource", "traces", models.TextField(db_default=""))]
