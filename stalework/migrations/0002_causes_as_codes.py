"""Columns for what could be told only from a sentence, filled in from the stored sentences."""

from typing import Any

from django.db import migrations, models
from django.db.models import OuterRef, Subquery

IDLE_TIME = r"^No activity for more than \w+\. "
DETAIL = "The reason without the idle time, if it differs."


def fill_in(apps: Any, schema_editor: Any) -> None:
    agent, bead, change, escalation = (
        apps.get_model("stalework", name) for name in ("Agent", "Bead", "Change", "Escalation")
    )
    for rows in (bead.objects.filter(level="stale"), escalation.objects.filter(kind="bead")):
        idle = rows.filter(reason__regex=IDLE_TIME).values_list("reason", flat=True).distinct()
        for reason in list(idle):
            rows.filter(reason=reason).update(detail=reason.partition(". ")[2])
    waiting = escalation.objects.filter(cause="waiting", resolved_at=None)
    for kind, name in (("bead", "holder"), ("agent", "subject")):
        asker = agent.objects.filter(project=OuterRef("project"), name=OuterRef(name))
        waiting.filter(kind=kind).update(asked_at=Subquery(asker.values("state_since")))
    reverted = change.objects.filter(state="refused", reason__startswith="The files showed it,")
    reverted.update(reverted=True)


class Migration(migrations.Migration):
    dependencies = [("stalework", "0001_initial")]

    operations = [
        *(
            migrations.AddField(name, "detail", models.TextField(blank=True, help_text=DETAIL))
            for name in ("bead", "escalation", "gap", "goal")
        ),
        migrations.AddField(
            "escalation",
            "asked_at",
            models.DateTimeField(blank=True, help_text="Of an agent's question.", null=True),
        ),
        migrations.AddField(
            "change",
            "reverted",
            models.BooleanField(default=False, help_text="The files showed it, and now do not."),
        ),
        migrations.RunPython(fill_in, migrations.RunPython.noop),
    ]
