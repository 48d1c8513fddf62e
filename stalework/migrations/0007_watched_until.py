from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("stalework", "0006_bead_deferrals_and_categories"),
    ]

    operations = [
        migrations.AddField(
            model_name="project",
            name="watched_until",
            field=models.DateTimeField(blank=True, help_text="By `sync --watch`.", null=True),
        ),
    ]
