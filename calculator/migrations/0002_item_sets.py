"""Sets 1.0.0's series aside under another table name: altering them would copy every blob."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("calculator", "0001_initial"),
    ]

    operations = [
        migrations.RunSQL(
            "ALTER TABLE calculator_series RENAME TO calculator_series_v1",
            state_operations=[migrations.DeleteModel("Series")],
        ),
        migrations.AddField(
            model_name="run",
            name="files",
            field=models.JSONField(default=list, editable=False),
        ),
        migrations.AddField(
            model_name="run",
            name="is_listed",
            field=models.BooleanField(default=False, verbose_name="listed for the team"),
        ),
        migrations.CreateModel(
            name="ItemSet",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64)),
                ("ids", models.BinaryField()),
                ("labels", models.BinaryField()),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="calculator.run",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Series",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("format_version", models.PositiveSmallIntegerField()),
                ("model", models.TextField()),
                ("scorer", models.TextField()),
                ("task", models.TextField()),
                ("item_count", models.IntegerField()),
                ("sample_count", models.BigIntegerField()),
                ("error_count", models.BigIntegerField()),
                ("row_count", models.BigIntegerField()),
                ("score", models.FloatField()),
                ("cost", models.FloatField(null=True)),
                ("details", models.JSONField()),
                ("samples", models.BinaryField()),
                ("item_usage", models.BinaryField()),
                (
                    "item_set",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="calculator.itemset",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="series",
                        to="calculator.run",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "series",
                "ordering": ["id"],
                "base_manager_name": "objects",
                "constraints": [
                    models.UniqueConstraint(fields=("run", "name"), name="unique_series_name")
                ],
            },
        ),
    ]
