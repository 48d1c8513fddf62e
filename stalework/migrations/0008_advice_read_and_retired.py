"""Advice is credited from when its loop reads it until something takes its place."""

import django.db.models.deletion
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps
from django.db.models import Exists, F, OuterRef, Q


def settle_earlier_advice(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    rows = apps.get_model("stalework", "Consultation").objects.using(editor.connection.alias)
    rows.update(settled_iteration=F("advised_iteration"))
    rows.filter(use="withdrawn").update(retired=True)
    rows.filter(use="withdrawn", outcome="pending").update(outcome="")
    unanswered = Q(state__in=("queued", "running", "waiting", "unparsed", "failed"))
    by_hand = Q(goal__guidance__has_key="edited_by") | Q(goal__guidance__source="rediscovery")
    rows.filter(unanswered | Q(use="held"), by_hand).update(superseded=True)
    newer = rows.filter(goal=OuterRef("goal"), pk__gt=OuterRef("pk"), use="given")
    rows.filter(Exists(newer), unanswered).update(state="cancelled", superseded=True)
    rows.filter(Exists(newer), use="held").update(use="dismissed", superseded=True)


class Migration(migrations.Migration):
    dependencies = [
        ("stalework", "0007_watched_until"),
    ]

    operations = [
        migrations.AddField(
            model_name="consultation",
            name="settled_iteration",
            field=models.PositiveIntegerField(
                blank=True,
                help_text="The goal's iteration when it was given or called off.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="consultation",
            name="retired",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="No longer guidance, so its outcome is final.",
            ),
        ),
        migrations.AddField(
            model_name="consultation",
            name="superseded",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="A newer request or newer guidance came first.",
            ),
        ),
        migrations.AddField(
            model_name="goal",
            name="guidance_message",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="stalework.message",
            ),
        ),
        migrations.AddField(
            model_name="goal",
            name="guidance_read_iteration",
            field=models.PositiveIntegerField(
                blank=True,
                help_text="The iteration at which the guidance reached the loop.",
                null=True,
            ),
        ),
        migrations.RunPython(settle_earlier_advice, migrations.RunPython.noop),
    ]
