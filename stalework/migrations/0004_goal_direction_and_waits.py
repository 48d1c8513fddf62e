"""A goal's direction, and what its loop waits for. Stored verdicts came from older rules."""

from typing import Any

from django.db import migrations, models
from django.utils import timezone


def judge_again(apps: Any, schema_editor: Any) -> None:
    apps.get_model("stalework", "Goal").objects.filter(gone_at=None).update(due_at=timezone.now())
    apps.get_model("stalework", "Source").objects.filter(key="goals").update(fingerprint="")


class Migration(migrations.Migration):
    dependencies = [
        ("stalework", "0003_causes_as_codes"),
    ]

    operations = [
        migrations.AddField(
            model_name="goal",
            name="checkpoint",
            field=models.TextField(
                blank=True, help_text="What its loop has asked a person, and waits for."
            ),
        ),
        migrations.AddField(
            model_name="goal",
            name="direction",
            field=models.CharField(
                blank=True,
                choices=[("lower", "Lower is better"), ("higher", "Higher is better")],
                help_text="Left empty, it is inferred from the target and the values.",
                max_length=16,
            ),
        ),
        migrations.AddField(
            model_name="goal",
            name="unmet",
            field=models.BooleanField(
                default=False, help_text="Its loop measured that the target is missed."
            ),
        ),
        migrations.RunPython(judge_again, migrations.RunPython.noop),
    ]
