from typing import Any

from django.db import migrations, models
from django.utils import timezone


def look_again(apps: Any, schema_editor: Any) -> None:
    """Hooked beads were never judged, and an unchanged export holds unread deferrals."""
    database = schema_editor.connection.alias
    beads, projects, sources = (
        apps.get_model("stalework", name).objects.using(database)
        for name in ("Bead", "Project", "Source")
    )
    beads.filter(status="hooked", gone_at=None).update(due_at=timezone.now())
    projects.filter(beads__status="hooked").update(relations_outdated=True)
    sources.filter(key="beads").update(fingerprint="")


class Migration(migrations.Migration):
    dependencies = [
        ("stalework", "0005_listening_and_notices"),
    ]

    operations = [
        migrations.AddField(
            model_name="bead",
            name="category",
            field=models.CharField(
                blank=True, help_text="What the tracker makes of a custom status.", max_length=8
            ),
        ),
        migrations.AddField(
            model_name="bead",
            name="defer_until",
            field=models.DateTimeField(blank=True, null=True, verbose_name="deferred until"),
        ),
        migrations.AddField(
            model_name="project",
            name="environment",
            field=models.JSONField(
                blank=True,
                default=dict,
                help_text="The variables, given with `path`, that say where its work is.",
            ),
        ),
        migrations.AddIndex(
            model_name="bead",
            index=models.Index(
                condition=models.Q(("category", "wip")),
                fields=["project", "category"],
                name="bead_wip",
            ),
        ),
        migrations.RunPython(look_again, migrations.RunPython.noop),
    ]
