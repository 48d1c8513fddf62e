"""When each timer was started, so that a changed setting applies to those that are running."""

from typing import Any

from django.db import migrations, models


def start_timers(apps: Any, schema_editor: Any) -> None:
    alert, escalation, event = (
        apps.get_model("stalework", name) for name in ("Alert", "Escalation", "Event")
    )
    own = {"escalation": models.OuterRef("pk")}
    acknowledged = event.objects.filter(action="acknowledged", **own).order_by("-pk").values("at")
    escalation.objects.filter(state="acknowledged").update(timed_from=acknowledged[:1])
    mailed = alert.objects.filter(**own).order_by("-pk").values("addressed_at")
    escalation.objects.filter(state="open", carrier="").update(timed_from=mailed[:1])


class Migration(migrations.Migration):
    dependencies = [
        ("stalework", "0012_gaps_by_question"),
    ]

    operations = [
        migrations.AddField(
            model_name="change",
            name="retried_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="escalation",
            name="timed_from",
            field=models.DateTimeField(
                blank=True, help_text="When it was last mailed, or acknowledged.", null=True
            ),
        ),
        migrations.RunPython(start_timers, migrations.RunPython.noop),
    ]
