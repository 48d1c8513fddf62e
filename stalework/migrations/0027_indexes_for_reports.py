import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("stalework", "0026_released_beads"),
    ]

    operations = [
        migrations.AlterField(
            model_name="run",
            name="machine",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="runs",
                to="stalework.machine",
            ),
        ),
        migrations.AlterField(
            model_name="step",
            name="run",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="steps",
                to="stalework.run",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["machine", "state"], name="run_machine"),
        ),
        migrations.AddIndex(
            model_name="step",
            index=models.Index(fields=["run", "id"], name="step_timeline"),
        ),
    ]
