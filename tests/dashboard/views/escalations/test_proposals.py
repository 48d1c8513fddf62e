"""Proposals in the inbox, the filter by cause, and "Since you last looked"."""

import pytest

from dashboard.views.escalations.accepting import seen_of
from stalework.models import Escalation
from tests.support.api_client import api_client
from tests.support.bead_pages import HTMX, submit
from tests.support.work import bead

ACCEPT = "/escalations/accept/"


@pytest.fixture
def gone(world):
    """Amber's bead, with a release proposed, and one that nothing is proposed for."""
    world.configure(patrol__actions=[])
    world.enter(bead("app-1", "2h"), bead("app-2", "2h", ""))
    world.beat(state="exited")
    world.patrol()
    return Escalation.objects.get(subject="app-1")


def test_a_rows_button_accepts_its_proposal_once(client, world, gone):
    page = client.get("/").text
    assert "<b>Release:</b> Amber is gone" in page
    assert "data-accept>Release</button>" in page
    sent = {"escalation": gone.pk, "seen": seen_of(gone)}

    first, again = (client.post(ACCEPT, sent, headers=HTMX) for _ in range(2))

    assert "Accepted: release app-1." in first["HX-Trigger"]
    assert "Nothing was done to app-1" in again["HX-Trigger"]
    assert (world.bead().status, world.project.changes.count()) == ("open", 1)


def test_a_proposal_that_was_not_shown_is_not_accepted(client, world, gone):
    stale = client.post(
        ACCEPT, {"escalation": gone.pk, "seen": f"{gone.pk}:{12 * '0'}"}, headers=HTMX
    )
    unseen = client.post(ACCEPT, {"escalation": gone.pk}, headers=HTMX)

    assert "changed after you saw it" in stale["HX-Trigger"]
    assert "Accept 1 proposal" in unseen.text
    assert world.bead().assignee == "Amber"


def test_a_selection_is_confirmed_once_and_leaves_what_has_no_proposal(client, world, gone):
    ticked = {"escalation": [each.pk for each in world.escalations()]}
    confirmation = client.get(ACCEPT, ticked, headers=HTMX)
    assert "1 of the selection has no proposal" in confirmation.text

    submit(client, confirmation)

    assert [each.subject for each in world.escalations()] == ["app-2"]


def test_a_viewer_sees_the_proposal_and_no_button(client, viewer, gone):
    client.force_login(viewer)
    for url in ("/", f"/beads/{gone.bead_id}/"):
        page = client.get(url).text
        assert ("Amber is gone" in page, seen_of(gone) in page) == (True, False)


def test_pages_and_the_api_filter_by_cause(client, project, gone):
    page = client.get("/", {"cause": "held"})
    assert [each.row.subjects for each in page.context["page"]] == [["app-1"]]
    assert ('value="nobody"' in page.text, 'value="looping"' in page.text) == (True, False)
    assert [each.key for each in client.get("/beads/", {"cause": "held"}).context["page"]] == [
        "app-1"
    ]

    [row] = api_client(project).get("escalations/", cause="held").json()["results"]
    assert (row["suggestion"], row["suggestion_reason"]) == ("release", "Amber is gone")


def test_the_inbox_and_the_summary_say_what_happened_meanwhile(client, world, mailoutbox):
    world.enter(bead("before", "2h", ""))
    world.patrol()
    world.skip("1m")
    client.post("/recap/looked/")
    world.enter(bead("back", "2h", ""), bead("low", "2h", "", priority=4), bead("taken"))
    world.beat(state="exited")
    world.patrol()
    world.skip("40m")
    world.enter(bead("back", "1s", "", status="closed"))
    world.patrol()

    world.skip("1m")
    for _ in range(2):  # A reload is the same visit.
        recap = client.get("/").context["recap"]
        figures = (recap.stalled, recap.deeds, recap.recovered, recap.waiting)
        assert figures == (2, "released 1 bead", 1, 2)
        client.post("/recap/looked/")
    named = [[line.subject for line in part.lines] for part in recap.parts()]
    assert named == [["low", "back"], ["taken"], ["back"], ["before", "low"]]
    assert "What recovered by itself · 1" in client.get("/recap/").text

    world.skip("20h")
    assert not client.get("/").context["recap"].has_news
    world.patrol()
    assert "What the patrol did: Released 1 bead\n- taken: Released" in mailoutbox[-1].body
    assert "What recovered by itself: 1\n- back" in mailoutbox[-1].body
