from datetime import timedelta

import pytest
from django.utils import timezone

from stalework.services.beads.decisions import reassign
from tests.support.bead_pages import HTMX, add_beads, add_source, report


def test_a_bead_shows_its_evidence_and_what_happens_next(panel, project):
    comment = {"author": "PinkHill", "text": "Half done", "at": "2026-03-02T09:00:00Z"}
    add_beads(project, "next", status="open")
    (bead,) = add_beads(
        project,
        "app-1",
        idle=timedelta(minutes=10),
        source=add_source(project),
        comments=[comment],
        holds_up=3,
        waiting=["next"],
    )
    page = panel(bead)
    for fact in (
        "PinkHill has never sent a heartbeat",
        "It turns stale, unless it is updated",
        "in 20m",
        "Holds up 3 beads",
        "Work on next",
        "and 2 more",
        "Half done",
        ".beads/issues.jsonl",
    ):
        assert fact in page
    assert "<html" not in page


def test_a_held_bead_says_why_a_person_must_decide(panel, project):
    (bead,) = add_beads(project, "app-1", issue_type="epic")
    report(project, "PinkHill", state="exited")
    assert "not reassigned automatically, because it is an epic" in panel(bead)


def test_a_bead_of_an_unreadable_source_is_shown_as_doubtful(panel, project):
    (bead,) = add_beads(project, "app-1", source=add_source(project, state="unreadable"))
    assert "Its source cannot be read" in panel(bead)


def test_a_pending_change_shows_the_command_and_no_second_reassignment(panel, project):
    beads = add_beads(project, "app-1", source=add_source(project))
    reassign(beads, assignee="TealOtter", by="lead", now=timezone.now())
    page = panel(beads[0])
    assert "--assignee=TealOtter" in page
    assert "/beads/reassign/" not in page


def test_text_from_agents_and_trackers_stays_text(client, panel, project):
    markup = "<b>bold</b>"
    (bead,) = add_beads(project, markup, assignee=markup, description=markup, status="in_progress")
    agent = report(project, markup, state="waiting", note=markup, branch=markup)
    lists = ("/beads/", "/agents/", f"/beads/reassign/?bead={bead.pk}")
    for page in (panel(bead), panel(agent), *(client.get(each).text for each in lists)):
        assert markup not in page
        assert "&lt;b&gt;bold" in page


@pytest.mark.parametrize(("who", "read", "write"), [("viewer", 200, 403), ("outsider", 404, 404)])
def test_viewers_only_read_and_outsiders_see_nothing(request, client, project, who, read, write):
    (bead,) = add_beads(project, "app-1")
    agent = report(project, "PinkHill", state="waiting")
    client.force_login(request.getfixturevalue(who))
    for address in (f"/beads/{bead.pk}/", f"/agents/{agent.pk}/"):
        page = client.get(address, headers=HTMX)
        assert page.status_code == read
        assert "/reassign/" not in page.text
        assert "/reply/" not in page.text
    assert client.post(f"/agents/{agent.pk}/reply/", {"text": "Hi"}).status_code == write
    assert client.post(f"/agents/{agent.pk}/switches/", {"person": "on"}).status_code == write
