import json
from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse

from stalework.models import Escalation, Event
from tests.conftest import NOW
from tests.support.inbox import idle_beads, stale_gap

HTMX = {"HX-Request": "true"}


@pytest.fixture
def escalation(project, clock):
    stale_gap(project)
    return Escalation.objects.get()


def act(client, action, **data):
    return client.post(reverse("escalation-act"), {"action": action, **data}, headers=HTMX)


def toast(response):
    return json.loads(response["HX-Trigger"])["toasts"]["toasts"][0]["text"]


def states():
    return dict(Escalation.objects.values_list("subject", "state"))


def test_acknowledging_redraws_the_controls_and_keeps_an_unsent_comment(client, escalation):
    response = act(client, "acknowledge", escalation=escalation.pk, controls=1, text="half typed")

    assert states() == {"G-004": "acknowledged"}
    assert toast(response) == "Acknowledged 1 escalation."
    assert "Reopen" in response.text
    assert "half typed" in response.text


def test_snooze_assign_comment_and_reopen(client, escalation, reviewer):
    act(client, "snooze", escalation=escalation.pk, duration="4h")
    assert Escalation.objects.get().due_at == NOW + timedelta(hours=4)

    act(client, "assign", escalation=escalation.pk, to=reviewer.pk)
    commented = act(client, "comment", escalation=escalation.pk, text="Asked legal", controls=1)
    act(client, "reopen", escalation=escalation.pk)

    escalation.refresh_from_db()
    assert (escalation.state, escalation.assigned_to) == ("open", reviewer)
    assert Event.objects.get(action="commented").by == reviewer.email
    assert commented.text.count("Asked legal") == 1


@pytest.mark.parametrize(
    ("action", "data", "message"),
    [
        ("snooze", {"duration": "soon"}, "is not a duration"),
        ("snooze", {"duration": "0m"}, "longer than zero"),
        ("comment", {"text": " "}, "Write a comment first"),
        ("assign", {"to": "999999"}, "Choose a reviewer"),
        ("delete", {}, "not one of the available choices"),
    ],
)
def test_bad_input_is_explained_and_swaps_nothing(client, escalation, action, data, message):
    response = act(client, action, escalation=escalation.pk, controls=1, **data)

    assert (response.status_code, response["HX-Reswap"]) == (422, "none")
    assert message in toast(response)
    assert Escalation.objects.get().version == escalation.version


def test_a_group_means_only_the_beads_that_its_row_stood_for(client, project):
    idle_beads(project, "pay-1", "pay-2", "other", holder="Amber & Fox")
    idle_beads(project, "pay-3", holder="TealOtter")
    group = client.get("/", {"q": "pay"}).context["page"].rows[0].group
    idle_beads(project, "pay-later", holder="Amber & Fox")

    act(client, "acknowledge", group=group)

    assert {key for key, state in states().items() if state != "open"} == {"pay-1", "pay-2"}


def test_a_groups_panel_follows_it_into_its_new_state(client, project):
    idle_beads(project, "a", "b", holder="AmberFox")
    group = client.get("/").context["page"].rows[0].group

    panel = client.get(act(client, "acknowledge", group=group, controls=1).url, headers=HTMX)

    assert "2 beads held by AmberFox" in panel.text
    assert "Reopen" in panel.text


@pytest.mark.parametrize("selection", [{"group": "state=open"}, {"escalation": "one"}])
def test_a_malformed_selection_is_refused(client, escalation, selection):
    assert act(client, "acknowledge", **selection).status_code == 400
    assert states() == {"G-004": "open"}


def test_only_the_projects_reviewers_can_act(client, escalation, viewer, outsider):
    client.force_login(viewer)
    refused = act(client, "acknowledge", escalation=escalation.pk)
    assert refused.status_code == 403
    assert "needs the reviewer role" in refused.text
    assert 'name="escalation"' not in client.get("/").text

    client.force_login(outsider)
    assert act(client, "acknowledge", escalation=escalation.pk).status_code == 404
    assert states() == {"G-004": "open"}


def test_a_write_needs_a_post_with_its_csrf_token(escalation, reviewer):
    strict = Client(enforce_csrf_checks=True)
    strict.force_login(reviewer)
    query = {"action": "acknowledge", "escalation": escalation.pk}

    assert strict.get(reverse("escalation-act"), query).status_code == 405
    assert "That form has expired" in act(strict, "acknowledge", escalation=escalation.pk).text
    assert states() == {"G-004": "open"}


def test_an_expired_sign_in_is_not_swapped_into_the_page(client, escalation):
    client.logout()

    assert act(client, "acknowledge", escalation=escalation.pk).status_code == 401
    assert client.get("/").url == "/login/?next=/"
