from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def name_parts(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """Until now each kind had one source, whose key was the kind."""
    sources = apps.get_model("stalework", "Source").objects.using(editor.connection.alias)
    sources.update(part=models.F("key"))


class Migration(migrations.Migration):
    dependencies = [("stalework", "0001_initial")]

    operations = [
        migrations.AlterField(
            model_name="source",
            name="key",
            field=models.CharField(max_length=64, verbose_name="format"),
        ),
        migrations.AddField(
            model_name="source",
            name="part",
            field=models.CharField(
                choices=[
                    ("repository", "Repository"),
                    ("beads", "Beads"),
                    ("specs", "Specs"),
                    ("goals", "Goals"),
                ],
                default="",
                help_text="The kind of item it yields.",
                max_length=16,
            ),
            preserve_default=False,
        ),
        migrations.RunPython(name_parts, migrations.RunPython.noop),
    ]
