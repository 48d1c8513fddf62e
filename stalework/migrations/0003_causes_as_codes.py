"""Columns for what could be told only from a sentence, filled in from the stored sentences."""

from typing import Any

from django.db import migrations, models

IDLE_TIME = r"^No activity for more than \w+\. "
DETAIL = "The reason without the idle time, if it differs."


def fill_in(apps: Any, schema_editor: Any) -> None:
    bead, change, escalation = (
        apps.get_model("stalework", name) for name in ("Bead", "Change", "Escalation")
    )
    for rows in (bead.objects.filter(level="stale"), escalation.objects.filter(kind="bead")):
        idle = rows.filter(reason__regex=IDLE_TIME).values_list("reason", flat=True).distinct()
        for reason in list(idle):
            rows.filter(reason=reason).update(detail=reason.partition(". ")[2])
    reverted = change.objects.filter(state="refused", reason__startswith="The files showed it,")
    reverted.update(reverted=True)


class Migration(migrations.Migration):
    dependencies = [("stalework", "0002_sources_by_format")]

    operations = [
        *(
            migrations.AddField(name, "detail", models.TextField(blank=True, help_text=DETAIL))
            for name in ("bead", "escalation", "gap", "goal")
        ),
        migrations.AddField(
            "escalation",
            "question_number",
            models.PositiveIntegerField(default=0, help_text="The waiting agent's."),
        ),
        migrations.AddField(
            "agent",
            "question_number",
            models.PositiveIntegerField(default=0, help_text="Moves with each question."),
        ),
        migrations.AddField(
            "change",
            "reverted",
            models.BooleanField(default=False, help_text="The files showed it, and now do not."),
        ),
        migrations.RunPython(fill_in, migrations.RunPython.noop),
    ]
