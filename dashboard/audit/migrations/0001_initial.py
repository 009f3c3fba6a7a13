import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('access', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Link',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('token_digest', models.CharField(max_length=64, unique=True)),
                ('path', models.TextField()),
                ('title', models.TextField()),
                ('note', models.TextField()),
                ('history', models.BooleanField()),
                ('count', models.IntegerField()),
                ('size', models.BigIntegerField()),
                ('sha256', models.CharField(max_length=64)),
                ('created_at', models.DateTimeField()),
                ('expires_at', models.DateTimeField()),
                ('ended_at', models.DateTimeField(null=True)),
                ('ending', models.TextField(default='')),
                ('ended_by', models.TextField(default='')),
                ('opened', models.BigIntegerField(default=0)),
                ('needs', models.JSONField()),
                ('grants_digest', models.TextField()),
                ('redaction_digest', models.TextField()),
                ('maker', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='links', to='access.person')),
            ],
        ),
        migrations.CreateModel(
            name='Opening',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.BigIntegerField()),
                ('at', models.DateTimeField()),
                ('address', models.TextField()),
                ('asked', models.TextField()),
                ('link', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='openings', to='audit.link')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('link', 'number'), name='opening_once')],
            },
        ),
        migrations.CreateModel(
            name='Piece',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('section', models.TextField()),
                ('number', models.IntegerField()),
                ('before', models.BinaryField()),
                ('value', models.BinaryField()),
                ('link', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='pieces', to='audit.link')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('link', 'section', 'number'), name='piece_once')],
            },
        ),
    ]
