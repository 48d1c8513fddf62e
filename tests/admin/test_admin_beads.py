from datetime import timedelta

import pytest
from django.db.models import F

from stalework.models import Change, Message
from tests.support.bead_pages import add_beads, add_source, holders, numbered, report, submit

LIST = "/admin/stalework/bead/"


def choose(client, action, beads, query="", **fields):
    ticked = {"action": action, "index": 0, "_selected_action": [bead.pk for bead in beads]}
    return client.post(LIST + query, ticked | fields)


def test_reassigning_asks_first_and_then_records_a_change_for_each_bead(client, project):
    beads = [*add_beads(project, "typed"), *add_beads(project, "read", source=add_source(project))]
    page = choose(client, "reassign", beads)
    assert not Change.objects.exists()
    done = submit(client, page, assignee="TealOtter")
    assert "2 beads: 1 applied, 1 pending" in done.text
    assert dict(Change.objects.values_list("subject", "state")) == {
        "typed": "applied",
        "read": "pending",
    }


def test_select_all_takes_everything_that_the_filter_matches(client, project, other_project):
    beads = add_beads(project, *numbered(1_010), idle=timedelta(minutes=40))
    add_beads(project, "busy", idle=timedelta())
    add_beads(other_project, "theirs")
    page = choose(client, "release", beads[:50], "?stale=30m", select_across=1)
    assert "1010 beads: 1010 applied" in submit(client, page).text
    assert set(project.beads.exclude(assignee="").values_list("key", flat=True)) == {"busy"}
    assert holders(other_project) == {"theirs": "PinkHill"}


def test_a_bead_that_left_the_filter_meanwhile_still_gets_a_result(client, project):
    page = choose(client, "release", add_beads(project, "app-1"), "?assignee=PinkHill")
    project.beads.update(assignee="Fresh", version=F("version") + 1)
    assert "It changed after you opened it" in submit(client, page).text
    assert holders(project) == {"app-1": "Fresh"}


def test_the_confirmation_warns_of_a_live_holder_and_needs_a_name(client, project):
    beads = add_beads(project, "app-1")
    report(project, "PinkHill")
    page = choose(client, "reassign", beads)
    assert "PinkHill is alive." in page.text
    assert "Name the new holder" in submit(client, page).text
    assert holders(project) == {"app-1": "PinkHill"}


def test_a_ping_goes_to_the_holders_mailbox(client, project):
    submit(client, choose(client, "ping", add_beads(project, "app-1")))
    assert Message.objects.get().agent.name == "PinkHill"


def test_another_projects_bead_cannot_be_selected(client, other_project):
    (theirs,) = add_beads(other_project, "theirs")
    choose(client, "reassign", [theirs], assignee="Mine")
    choose(client, "reassign", [theirs], assignee="Mine", seen=f"{theirs.pk}:1")
    assert holders(other_project) == {"theirs": "PinkHill"}


@pytest.mark.parametrize(
    ("query", "keys"),
    [
        ("stale=1h", {"idle"}),
        ("stale=1h&status=closed", {"done"}),
        ("assignee=", {"busy"}),
        ("q=idle", {"idle"}),
    ],
)
def test_beads_can_be_filtered_and_searched(client, project, query, keys):
    add_beads(project, "idle")
    add_beads(project, "done", status="closed")
    add_beads(project, "busy", idle=timedelta(), assignee="")
    assert {bead.key for bead in client.get(f"{LIST}?{query}").context["cl"].result_list} == keys
