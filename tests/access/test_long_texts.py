"""Every page stays small, however long the stored texts are."""

from django.apps import apps
from django.db import models

from dashboard.excerpts import LONGEST_SHOWN
from stalework.models import Bead, Gap, Goal, Source
from tests.access.table import PAGES
from tests.access.visitor import ID
from tests.conftest import NOW
from tests.support.alert_rows import flush

LONG = "word " * (LONGEST_SHOWN // 4)
WHOLE = {("Project", "path"), ("Channel", "address"), ("Consultation", "prompt")}
"""Stalework makes these itself, or limits them as they come in."""


def lengthen_everything():
    for model in apps.get_app_config("stalework").get_models():
        texts = {
            field.name: LONG
            for field in model._meta.fields
            if isinstance(field, models.TextField) and (model.__name__, field.name) not in WHOLE
        }
        models.QuerySet(model).update(**texts)
    Bead.objects.update(
        labels=[LONG], comments=[{"author": LONG, "text": LONG, "at": NOW.isoformat()}]
    )
    Gap.objects.update(suggestions=[LONG])
    Goal.objects.update(guidance={"approach": LONG, "steps": [LONG]})
    Source.objects.update(problems=[{"path": LONG, "message": LONG}])


def test_no_page_or_mail_shows_a_long_text_whole(
    client, places, project, superuser, reviewer, mailoutbox
):
    lengthen_everything()
    client.force_login(superuser)
    texts = {}
    for row in (row for row, methods in PAGES.items() if methods.get("GET")):
        if "/export." not in row and "/api/" not in row:
            texts[row] = client.get(row.format(**places)).text
    flush(project)
    texts |= {mail.subject: mail.body + mail.alternatives[0].content for mail in mailoutbox}

    assert mailoutbox
    assert [row for row, text in texts.items() if LONG[5:-5] in text] == []
    rest = f"{len(LONG) - LONGEST_SHOWN:,} more characters are kept, but not shown here"
    assert rest in texts["/beads/{id}/"]
    assert Bead.objects.get(pk=ID).description == LONG
