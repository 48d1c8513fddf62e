"""An escalation points at what carries its decision, where it used to be acknowledged."""

from typing import Any

import django.db.models.deletion
from django.db import migrations, models

DECISIONS = (
    "reassigned",
    "released",
    "replied",
    "taken to edit by hand",
    "consultation requested",
    "advice approved",
    "guidance edited",
)


def unhide(apps: Any, schema_editor: Any) -> None:
    """Those that a decision acknowledged become overdue, so the next patrol mails them."""
    escalation, event = (apps.get_model("stalework", name) for name in ("Escalation", "Event"))
    decided = set(event.objects.filter(action__in=DECISIONS).values_list("project", "by", "at"))
    hidden = escalation.objects.filter(state="acknowledged", decided_at__isnull=False)
    acknowledgements = event.objects.filter(escalation__in=hidden, action="acknowledged")
    rows = acknowledgements.order_by("pk").values_list("escalation", "project", "by", "at")
    for pk, (project, by, at) in {row[0]: row[1:] for row in rows}.items():
        if (project, by, at) in decided:
            escalation.objects.filter(pk=pk).update(
                state="open",
                due_at=None,
                carrier="unrecorded",
                carried_by=by,
                carried_at=at,
                carried_until=at,
            )


class Migration(migrations.Migration):
    dependencies = [
        ("stalework", "0008_advice_read_and_retired"),
    ]

    operations = [
        migrations.AddField(
            model_name="alert",
            name="decided_by",
            field=models.CharField(
                blank=True,
                help_text="Whose decision came back, and who is told at once.",
                max_length=255,
            ),
        ),
        migrations.AddField(
            model_name="change",
            name="failing",
            field=models.BooleanField(default=False, help_text="The last try to write it failed."),
        ),
        migrations.AddField(
            model_name="escalation",
            name="came_back",
            field=models.TextField(
                blank=True, help_text="Why the last decision did not settle it."
            ),
        ),
        migrations.AddField(
            model_name="escalation",
            name="carried_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="escalation",
            name="carried_by",
            field=models.CharField(blank=True, max_length=255, verbose_name="decided by"),
        ),
        migrations.AddField(
            model_name="escalation",
            name="carried_to_iteration",
            field=models.PositiveIntegerField(
                blank=True, help_text="By which a goal's guidance has had its chance.", null=True
            ),
        ),
        migrations.AddField(
            model_name="escalation",
            name="carried_until",
            field=models.DateTimeField(
                blank=True, help_text="Its deadline. Empty once it is back, or put off.", null=True
            ),
        ),
        migrations.AddField(
            model_name="escalation",
            name="carrier",
            field=models.CharField(blank=True, max_length=16),
        ),
        migrations.AddField(
            model_name="escalation",
            name="change",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="stalework.change",
            ),
        ),
        migrations.AddField(
            model_name="escalation",
            name="consultation",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="stalework.consultation",
            ),
        ),
        migrations.AddField(
            model_name="escalation",
            name="message",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="stalework.message",
            ),
        ),
        migrations.AddIndex(
            model_name="escalation",
            index=models.Index(
                condition=models.Q(("carried_at__isnull", False)),
                fields=["carried_at"],
                name="escalation_carried",
            ),
        ),
        migrations.AddIndex(
            model_name="escalation",
            index=models.Index(
                condition=models.Q(("carried_until__isnull", False)),
                fields=["carried_until"],
                name="escalation_deadline",
            ),
        ),
        migrations.RunPython(unhide, migrations.RunPython.noop),
    ]
