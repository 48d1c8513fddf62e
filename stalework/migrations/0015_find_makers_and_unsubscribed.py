"""Apart from the new columns, since PostgreSQL cannot index a table that has just been changed."""

from typing import Any

from django.db import migrations
from django.db.models import Q


def fill(apps: Any, schema_editor: Any) -> None:
    def rows(model: str) -> Any:
        return apps.get_model("stalework", model).objects.using(schema_editor.connection.alias)

    for user in rows("User").all():
        rows("Token").filter(created_by__iexact=user.email).update(creator=user)
        rows("Invitation").filter(invited_by__iexact=user.email).update(inviter=user)
        left = rows("Event").filter(action="unsubscribed", by=user.email).values("project")
        # A viewer starts without alerts, so only the history shows that one switched them off.
        chose = ~Q(role="viewer") | Q(project__in=left)
        rows("Membership").filter(chose, user=user, alerts=False).update(unsubscribed=True)


class Migration(migrations.Migration):
    dependencies = [("stalework", "0014_people_by_account")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
