"""Close, Defer and Not stalled, on beads that are entered here or read from an export."""

import json
from datetime import timedelta

import msgspec
import pytest
from django.utils import timezone

from stalework.models import Change
from stalework.repository.read import read_repository
from stalework.repository.remote import Push
from stalework.services.beads.decisions import close, defer, reassign, wake
from stalework.services.beads.ignoring import ignore, watch_again
from stalework.services.changes.decisions import cancel_change
from tests.support.api_client import api_client
from tests.support.bd import write_export
from tests.support.under_way import inbox, locked_tracker, signed
from tests.support.work import bead, switch


def defer_a_day(beads, **terms):
    return defer(beads, until=timezone.now() + timedelta(days=1), **terms)


DECISIONS = {
    "closed": lambda beads, **terms: close(beads, reason="Done", **terms),
    "deferred": defer_a_day,
    "ignored": ignore,
}


@pytest.mark.parametrize("outcome", DECISIONS)
def test_each_settles_every_kind_of_stalled_bead(world, outcome):
    world.enter(
        bead("idle", "3h", "Elm"),
        bead("asks", "3h", "", status="open", labels=["human"]),
        bead("blocked", "3h", "Elm", status="blocked"),
        bead("orphan", "3h", status="open"),
        bead("freed", "3h"),
    )
    world.beat(state="exited")
    world.patrol()
    world.live("3h", every="90m")
    causes = {each.cause for each in world.escalations()}
    assert causes == {"unknown", "blocked_on_person", "assignee_gone", "unclaimed"}
    results = DECISIONS[outcome](list(world.project.beads.all()), **signed("lead"))
    assert [each.state for each in results] == ["applied"] * 5
    assert world.escalations() == []
    world.live("3h", every="90m")
    assert world.escalations() == []
    assert {each.cause or each.status for each in world.project.beads.all()} == {outcome}


@pytest.mark.parametrize(("is_person", "assignee"), [(False, ""), (True, "Amber")])
def test_a_deferral_ends_on_time_and_leaves_the_bead_claimable(world, is_person, assignee):
    world.enter(bead(idle="3h"))
    switch(world, "Amber", is_person=is_person)
    defer_a_day([world.bead()], **signed("lead"))
    world.live("23h", every="23h")
    assert world.bead().status == "deferred"
    world.live("2h", every="2h")
    assert (world.bead().status, world.bead().assignee) == ("open", assignee)


@pytest.mark.parametrize("end", [wake, lambda beads, **by: reassign(beads, assignee="", **by)])
def test_a_deferral_can_be_ended_early(world, end):
    world.enter(bead(idle="3h"))
    defer_a_day([world.bead()], **signed("lead"))
    end([world.bead()], **signed("lead"))
    assert (world.bead().status, world.bead().defer_until) == ("open", None)


@pytest.mark.parametrize("why", ["write-back is off", "database is locked"])
def test_a_deferral_that_cannot_be_woken_needs_a_person(world, monkeypatch, why):
    world.export(bead(idle="3h"))
    world.patrol()
    [result] = defer_a_day([world.bead()], **signed("lead"))
    until = result.change.edit.until.isoformat()
    deferred = bead(idle="1s", assignee="", status="deferred", defer_until=until)
    world.export(deferred, bead("theirs", status="deferred", defer_until=until))
    world.patrol()
    assert (Change.objects.get().state, world.escalations()) == ("applied", [])
    if why == "database is locked":
        locked_tracker(world, monkeypatch, deferred)
    world.live("25h", every="25h")
    [escalation] = world.escalations()
    assert (escalation.subject, escalation.cause) == ("app-1", "deferral_lapsed")
    assert why in escalation.reason
    ignore([world.bead()], **signed("lead"))
    assert len(world.escalations()) == world.project.changes.pending().count()


def test_a_pending_change_holds_off_other_decisions_until_it_is_cancelled(world):
    world.export(bead(idle="3h"))
    world.patrol()
    [result] = DECISIONS["closed"]([world.bead()], **signed("lead"))
    assert (result.state, inbox(world)) == ("pending", [])
    for decide in DECISIONS.values():
        [refused] = decide([world.bead()], **signed("other"))
        assert refused.reason == "A change to closed is pending; cancel that first"
    cancel_change(result.change, **signed("lead"))
    assert world.escalations()[0].came_back == "Its closing was cancelled"
    assert ignore([world.bead()], **signed("lead"))[0].state == "applied"


def test_a_close_that_overtook_its_cancelling_tells_the_holder(world):
    world.export(bead(idle="3h"))
    world.patrol()
    [result] = DECISIONS["closed"]([world.bead()], **signed("lead"))
    world.skip("10s")
    cancel_change(result.change, **signed("lead"))
    world.export(bead(idle="5s", status="closed"))
    world.patrol()
    assert Change.objects.get().state == "applied"
    assert [each.kind for each in world.beat().messages] == ["notice"]


HAPPENINGS = {
    "nothing": lambda world: None,
    "update": lambda world: world.enter(bead(idle="1s")),
    "death": lambda world: world.beat(state="exited", unpushed=True),
    "label": lambda world: world.project.beads.update(labels=["human"], due_at=timezone.now()),
    "question": lambda world: world.beat(state="waiting", note="May I?"),
    "undoing": lambda world: watch_again([world.bead()], **signed("lead")),
}


@pytest.mark.parametrize("what", HAPPENINGS)
@pytest.mark.parametrize("for_good", [False, True])
def test_what_ends_not_stalled(world, what, for_good):
    world.enter(bead(idle="3h"))
    ignore([world.bead()], for_good=for_good, **signed("lead"))
    HAPPENINGS[what](world)
    world.live("3h", every="90m")
    stands = what == "nothing" or (for_good and what in ("update", "death", "label"))
    assert inbox(world) == ([] if stands else ["app-1"])
    assert world.bead().assignee == "Amber"


def test_a_question_cannot_be_marked_not_stalled(world):
    world.enter(bead(idle="3h"))
    world.beat(state="waiting", note="May I?")
    [result] = ignore([world.bead()], **signed("lead"))
    assert (result.state, inbox(world)) == ("refused", ["app-1"])


def test_a_client_that_cannot_close_is_named_and_a_close_by_hand_still_counts(world):
    api = api_client(world.project, "agent")

    def push(*records):
        write_export(world.root, *records)
        body = json.loads(
            msgspec.json.encode(Push(snapshot=read_repository(world.root), write=True))
        )
        del body["edits"]  # As 0.1.0 sends it.
        return api.post("sync/", body).json()

    push(bead(idle="3h"))
    world.patrol()
    DECISIONS["closed"]([world.bead()], **signed("lead"))
    assert push(bead(idle="3h"))["orders"] == []
    assert "too old to make this change" in world.escalations()[0].came_back
    assert "Upgrade" not in push(bead(idle="1s", status="closed"))["notice"]
    assert (Change.objects.get().state, world.escalations()) == ("applied", [])
