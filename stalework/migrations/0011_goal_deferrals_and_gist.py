"""Where a goal was deferred, and a digest of what there is to decide about it."""

from typing import Any

from django.db import migrations, models


def defer_from_here(apps: Any, schema_editor: Any) -> None:
    deferred = apps.get_model("stalework", "Goal").objects.exclude(deferred_at=None)
    deferred.update(deferred_iteration=models.F("iteration"))


class Migration(migrations.Migration):
    dependencies = [
        ("stalework", "0010_replies_name_their_question"),
    ]

    operations = [
        migrations.AddField(
            model_name="goal",
            name="deferred_iteration",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="goal",
            name="gist",
            field=models.CharField(
                blank=True,
                help_text="A digest of what there is to decide, if anything.",
                max_length=32,
            ),
        ),
        migrations.RunPython(defer_from_here, migrations.RunPython.noop),
    ]
