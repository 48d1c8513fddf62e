"""What the pages and the API say of decisions under way, and of what a person saw."""

import html
import re

import pytest
from django.urls import reverse

from stalework.models import Gap
from stalework.services.changes.decisions import cancel_change
from tests.support.api_client import api_client
from tests.support.bead_pages import HTMX
from tests.support.inbox import idle_beads, stale_gap, stuck_goal
from tests.support.under_way import give, locked_tracker, reply, signed
from tests.support.work import bead


def rows(client, **query):
    return [shown.row.subjects for shown in client.get("/", query).context["page"]]


@pytest.fixture
def change(world, reviewer):
    world.export(bead(idle="2h"))
    world.patrol()
    return give(world, reviewer)


def test_the_inbox_the_row_and_the_panel_show_it(client, world, change, reviewer):
    empty = client.get("/").text
    assert "1 decision is under way" in empty
    assert "Nothing is stalled" not in empty
    assert rows(client, state="acknowledged") == []
    said = f"Reassignment to Blue, by {reviewer}. Back in the inbox"
    assert said in client.get("/", {"state": "under_way"}).text
    assert said in client.get(reverse("bead", args=[world.bead().pk])).text
    cancel_change(change, **signed(reviewer))
    assert "Its reassignment was cancelled" in client.get("/").text


def test_an_answered_agent_is_not_said_to_wait_on_you(client, world, reviewer):
    world.beat(state="waiting", note="May I rename the helper?")
    assert "Waiting on you" in client.get("/").text
    reply(world, reviewer)
    shown = client.get("/", {"state": "under_way"}).text
    assert ("May I rename the helper?" in shown, "Waiting on you" in shown) == (True, False)


def test_beads_under_way_are_not_grouped_with_their_holders_others(client, world, reviewer):
    world.export(*(bead(key, "2h") for key in "abcd"))
    world.patrol()
    for key in "ab":
        give(world, reviewer, key)
    assert rows(client) == [["c", "d"]]
    assert sorted(rows(client, state="unresolved")) == [["a", "b"], ["c", "d"]]
    [shown] = client.get("/", {"state": "under_way"}).context["page"]
    assert [each.subject for each in client.get(shown.url).context["page"]] == ["a", "b"]


def test_the_api_reads_it_as_acknowledged(world, change, reviewer):
    api = api_client(world.project)

    def found(**query):
        return api.get("escalations/", **query).json()["results"]

    [row] = found(state="acknowledged", cause="unknown")
    assert (row["state"], found(state="open"), found(cause="waiting")) == ("acknowledged", [], [])
    assert row["under_way"] == {
        "carrier": "reassignment",
        "what": "Reassignment to Blue",
        "by": str(reviewer),
        "since": "2026-03-02T12:00:00Z",
        "until": "2026-03-02T12:15:00Z",
    }
    world.skip("15m")
    [row] = found(state="open")
    assert (row["state"], row["under_way"], found(state="acknowledged")) == ("open", None, [])


def test_the_result_of_reassigning_follows_its_changes(client, world, monkeypatch):
    locked_tracker(world, monkeypatch, bead(idle="2h"))
    world.patrol()
    seen = f"{world.bead().pk}:{world.bead().version}"
    asked = {"action": "reassign", "assignee": "Blue", "seen": seen}
    result = client.post(reverse("reassign"), asked, headers=HTMX, follow=True).text
    assert "on its way to bd" in result
    address = html.unescape(re.search(r'hx-get="(/changes/.*?)"', result)[1])
    world.patrol()
    followed = client.get(address, headers=HTMX).text
    assert "the database is locked" in followed
    assert "on its way to bd" not in followed
    assert "the database is locked" in client.get(reverse("project", args=["shop"])).text
    cancel_change(world.project.changes.get(), **signed("lead"))
    settled = client.get(address, headers=HTMX).text
    assert "1 bead: 1 cancelled" in settled
    assert "hx-get" not in settled


def test_an_action_does_not_land_on_a_question_that_came_later(client, world):
    world.beat(state="waiting", note="May I rename the helper?")
    [seen] = world.escalations()
    assert f'value="{seen.pk}:{seen.version}"' in client.get("/").text
    world.beat(state="waiting", note="May I drop the table?")
    sent = {"escalation": seen.pk, "version": f"{seen.pk}:{seen.version}", "action": "acknowledge"}
    assert "drop the table" in client.post(reverse("escalation-act"), sent, follow=True).text
    api, path = api_client(world.project), f"escalations/{seen.pk}/snooze/"
    assert api.post(path, {"for": "1h", "version": seen.version}).status_code == 409
    [current] = world.escalations(state="open")
    assert api.post(path, {"for": "1h", "version": current.version}).json()["state"] == "snoozed"


def test_a_group_leaves_out_a_question_that_came_later(client, world):
    world.enter(bead("a", "2h"), bead("b", "2h"))
    world.beat(state="waiting", note="May I rename the helper?")
    [shown] = client.get("/").context["page"]
    world.beat(state="waiting", note="May I drop the table?")
    client.post(reverse("escalation-act"), {"group": shown.group, "action": "acknowledge"})
    assert [each.state for each in world.escalations()] == ["open", "open"]


def test_stalled_for_sorts_by_the_iterations_shown(client, project):
    for key in ("three", "nine", "five"):
        stale_gap(project, key)
    for key, count in (("nine", 9), ("five", 5)):
        Gap.objects.filter(key=key).update(stale_count=count)
    stuck_goal(project, "four")
    longest_first = [["nine"], ["five"], ["four"], ["three"]]
    assert rows(client, sort="age") == longest_first
    assert rows(client, sort="-age") == longest_first[::-1]


def test_search_finds_what_a_row_shows(client, world):
    stale_gap(world.project)
    idle_beads(world.project, "labelled", labels=["größe"])
    world.export(bead("orphan", "2h"))
    world.beat(note="Half way through the refunds")
    world.beat(state="exited")
    world.patrol()
    expected = {
        "012-checkout": "G-004",
        "Agent gone": "orphan",
        "größe": "labelled",
        "refunds": "orphan",
    }
    assert {text: rows(client, q=text) for text in expected} == {
        text: [[subject]] for text, subject in expected.items()
    }
