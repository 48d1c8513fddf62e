from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def find_links(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    bead, link = (apps.get_model("stalework", name) for name in ("Bead", "Link"))
    linked = bead.objects.using(database).exclude(parents=[], blockers=[])
    rows = linked.values_list("project", "key", "parents", "blockers")
    links = (
        link(project_id=project, key=key, target=target)
        for project, key, parents, blockers in rows
        for target in {*parents, *blockers}
        if len(target) <= 255
    )
    link.objects.using(database).bulk_create(links, batch_size=2000)


class Migration(migrations.Migration):
    dependencies = [
        ("stalework", "0029_find_carried_escalations"),
    ]

    operations = [
        migrations.CreateModel(
            name="Link",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=255)),
                ("target", models.CharField(max_length=255)),
            ],
        ),
        migrations.AddField(
            model_name="source",
            name="digest",
            field=models.CharField(
                blank=True, help_text="Of the reading that its rows hold.", max_length=255
            ),
        ),
        migrations.AddIndex(
            model_name="bead",
            index=models.Index(
                condition=models.Q(("digest", ""), ("gone_at", None)),
                fields=["source"],
                name="bead_unsettled",
            ),
        ),
        migrations.AddField(
            model_name="link",
            name="project",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="links",
                to="stalework.project",
            ),
        ),
        migrations.AddConstraint(
            model_name="link",
            constraint=models.UniqueConstraint(
                fields=("project", "target", "key"), name="one_link"
            ),
        ),
        migrations.RunPython(find_links, migrations.RunPython.noop),
    ]
