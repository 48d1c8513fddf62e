"""A run holds the bead that it claimed."""

import pytest
from django.utils import timezone

from stalework.models import Change, Message
from stalework.queries.runs.holding import beads_of
from stalework.services.beads.decisions import ping, reassign
from tests.support.hooked import Hooked, holding, live, wait
from tests.support.work import bead, switch


def held(hooked):
    return beads_of([hooked.run])[hooked.run.pk]


def causes(world):
    return [(each.subject, each.cause) for each in world.escalations()]


@pytest.mark.parametrize("assignee", ["", "Amber", "someone else"])
def test_a_working_run_is_neither_escalated_nor_pinged(world, assignee):
    one = holding(world, assignee=assignee)
    live(world, "2h", working=[one])
    assert (held(one), world.bead().level) == (["app-1"], "ok")
    assert not world.project.escalations.exists()
    assert not Message.objects.exists()


def test_a_claim_counts_once_the_tracker_shows_it_and_has_the_tracker_read(world):
    world.export(bead(idle="1d", assignee="", status="open"))
    world.patrol()
    world.skip("1m")
    one = Hooked(world).claim()
    world.project.refresh_from_db()
    assert (held(one), world.project.next_patrol_at) == ([], timezone.now())
    world.export(bead(idle="1s"))
    world.patrol()
    assert held(one) == ["app-1"]


@pytest.mark.parametrize("name", ["Amber", "Basil"])
def test_a_claim_that_bd_refused_takes_nothing(world, name):
    one = holding(world)
    live(world, "10m", working=[one])
    two = Hooked(world, "two", name).claim()
    live(world, "5m", working=[one, two])
    two.become("dead")
    live(world, "1h", two, working=[one])
    assert (held(one), held(two), causes(world)) == (["app-1"], [], [])


@pytest.mark.parametrize("move", [{"status": "closed"}, {"status": "open"}, {"assignee": "Basil"}])
def test_a_bead_that_is_closed_or_moves_is_no_longer_held(world, move):
    one = holding(world).become("waiting", "idle")
    world.skip("5s")
    world.enter(bead(idle="1s", **move))
    one.run.refresh_from_db()
    assert (held(one), one.run.state, world.bead().run) == ([], "ready", None)


def test_two_runs_under_one_name_stay_apart(world):
    one, two = holding(world), holding(world, "two", "app-2")
    two.become("dead")
    wait(world, "121s", one, two)
    [escalation] = world.escalations()
    assert (escalation.subject, escalation.cause, escalation.run) == ("app-2", "dead", two.run)
    live(world, "35m", two, working=[one])
    assert (world.bead().assignee, world.bead("app-2").status) == ("Amber", "open")
    assert [each.run for each in world.messages("notice")] == [two.run]
    assert not world.escalations()


def test_a_later_claim_takes_over_from_a_dead_run(world):
    one = holding(world).become("dead")
    wait(world, "5m", one)
    two = Hooked(world, "two").claim()
    assert (held(one), held(two), causes(world)) == ([], ["app-1"], [])


def test_a_bead_that_a_live_run_claimed_too_is_not_released(world):
    one = holding(world)
    world.skip("5m")
    one.touch()
    two = holding(world, "two").become("dead")
    live(world, "40m", two, working=[one])
    assert causes(world) == [("app-1", "held")]
    assert "has claimed it too" in world.escalations()[0].reason


def test_a_machine_that_is_out_of_touch_is_unknown(world):
    world.configure(patrol__silent_is_dead=True)
    holding(world)
    live(world, "55m")
    assert not causes(world)
    live(world, "3h")
    assert (causes(world), Change.objects.count()) == ([("app-1", "unknown")], 0)


@pytest.mark.parametrize(
    ("unpushed", "in_touch", "why"),
    [
        (True, True, "unpushed work"),
        (False, False, "out of touch"),
    ],
)
def test_the_safeguards_hold_a_dead_runs_bead(world, unpushed, in_touch, why):
    one = holding(world, unpushed=unpushed).become("dead")
    live(world, "40m", *([one] if in_touch else []))
    assert causes(world) == [("app-1", "held")]
    assert why in world.escalations()[0].reason


def test_nothing_is_released_while_the_site_could_not_hear_of_a_resume(world):
    one = holding(world, is_local=False).become("dead")
    one.touch(has_left=True)
    live(world, "40m")
    assert (causes(world), Change.objects.count()) == ([("app-1", "dead")], 0)


def test_runs_that_die_together_look_like_an_outage(world):
    runs = [holding(world, key, f"app-{key}").become("dead") for key in "abc"]
    live(world, "40m", *runs)
    assert {cause for _, cause in causes(world)} == {"held"}


def test_an_exit_raises_nothing_and_its_bead_is_released_once_stale(world):
    one = holding(world).become("exited")
    live(world, "35m", one)
    assert (world.bead().status, world.project.escalations.count()) == ("open", 0)


def test_a_resumed_run_calls_a_pending_release_off(world, monkeypatch):
    monkeypatch.setattr("stalework.services.patrol.write_back", lambda project, now: None)
    world.watch(write=True)
    one = Hooked(world).claim()
    world.export(bead(idle="1s"))
    world.patrol()
    one.become("dead")
    live(world, "35m", one)
    assert Change.objects.get().state == "pending"
    one.become("working")
    assert (Change.objects.get().state, held(one), causes(world)) == ("cancelled", ["app-1"], [])


def test_mail_goes_to_the_run_that_holds_the_bead_or_gets_it(world):
    one = holding(world, assignee="")
    Hooked(world, "busy", "Basil")
    free = Hooked(world, "free", "Basil", state="ready", can_wake=True)
    ping([world.bead()], by="test", now=timezone.now())
    assert [each.kind for each in one.collect()] == ["ping"]
    reassign([world.bead()], assignee="Basil", by="test", now=timezone.now())
    assert [each.kind for each in one.collect() + free.collect()] == ["notice", "handover"]
    world.patrol()
    assert (held(one), held(free)) == ([], ["app-1"])


def test_a_backup_may_be_a_hooked_run(world):
    one = holding(world).become("dead")
    spare = Hooked(world, "spare", "Basil", state="ready", can_wake=True)
    switch(world, "Basil", is_backup=True)
    live(world, "35m", one, spare)
    assert (world.bead().assignee, held(spare)) == ("Basil", ["app-1"])
