import pytest
from django.utils import timezone

from stalework.models import Project
from stalework.services.patrol import patrol
from tests.support.api_client import api_client, bead_record, ids


def report(api, *records):
    api.post("beads/", records)
    patrol(Project.objects.get(slug="shop"), now=timezone.now())


@pytest.fixture
def path(api):
    report(api, bead_record(idle="2h", priority=0))
    (number,) = ids(api.get("escalations/"))
    return f"escalations/{number}/"


def test_escalations_come_in_the_inboxs_order_with_severity_as_a_word(api, path):
    report(api, bead_record("older", idle="9h", priority=4))
    rows = api.get("escalations/", state="open").json()["results"]
    assert [(row["kind"], row["subject"], row["severity"]) for row in rows] == [
        ("bead", "app-1", "critical"),
        ("bead", "older", "low"),
    ]
    assert ids(api.get("escalations/", severity="low")) == [rows[1]["id"]]


def test_an_acknowledgement_can_be_taken_back(api, path):
    assert api.post(path + "acknowledge/").json()["state"] == "acknowledged"
    assert ids(api.get("escalations/", state="open")) == []
    assert api.post(path + "reopen/").json()["state"] == "open"


def test_a_snooze_says_when_it_ends(api, path):
    snoozed = api.post(path + "snooze/", {"for": "2h"}).json()
    assert (snoozed["state"], snoozed["due_at"]) == ("snoozed", "2026-03-02T14:00:00Z")


@pytest.mark.parametrize("body", [{}, {"for": 2}, {"for": "0m"}, {"for": "999999w"}])
def test_a_snooze_needs_a_real_duration(api, path, body):
    response = api.post(path + "snooze/", body)
    assert (response.status_code, list(response.json())) == (400, ["for"])
    assert api.get(path).json()["state"] == "open"


def test_it_is_assigned_only_to_those_who_can_decide(api, path, reviewer, viewer, outsider):
    for email in (viewer.email, outsider.email):
        assert list(api.post(path + "assign/", {"to": email}).json()) == ["to"]
    assigned = api.post(path + "assign/", {"to": reviewer.email.upper()})
    assert assigned.json()["assigned_to"] == reviewer.email
    assert api.post(path + "assign/", {"to": ""}).json()["assigned_to"] is None


def test_a_comment_is_in_the_history_under_the_tokens_name(api, path):
    api.post(path + "comment/", {"text": "Looking"})
    last = api.get(path + "history/").json()["results"][-1]
    assert (last["text"], last["by"]) == ("Looking", "token reviewer")


def test_one_that_resolved_meanwhile_is_a_conflict(api, path):
    report(api, bead_record(idle="1m", status="closed"))
    assert api.post(path + "acknowledge/").status_code == 409


def test_another_projects_escalation_is_not_found(path, other_project):
    assert api_client(other_project).post(path + "acknowledge/").status_code == 404


def test_the_list_takes_a_fixed_number_of_queries(api, django_assert_num_queries):
    report(api, *(bead_record(f"app-{number}", idle="2h") for number in range(20)))
    with django_assert_num_queries(2):
        assert len(ids(api.get("escalations/"))) == 20
