"""The patrol against the real tracker."""

import time
from datetime import timedelta

import pytest
from django.utils import timezone

from stalework.models import Change
from stalework.repository.times import parse_time
from stalework.services import sync
from stalework.services.agents import set_switches
from stalework.services.beads import reassign
from tests.bd import bd_repository, stand_in_for_bd  # noqa: F401

pytestmark = pytest.mark.bd


@pytest.fixture
def claimed(world, bd_repository):  # noqa: F811
    """A bead that Amber claimed 31 minutes ago."""
    key = bd_repository.add(holder="Amber")
    world.root = bd_repository.root
    world.clock.move_to(parse_time(bd_repository.show(key)["updated_at"]), tick=False)
    world.clock.shift(timedelta(minutes=31))
    world.watch(write=True)
    return bd_repository, key


def test_claim_stall_ping_die_reassign(world, claimed):
    tracker, key = claimed
    world.beat("Amber"), world.beat("Blue")
    set_switches(world.project.agents.get(name="Blue"), is_backup=True, by="a", now=timezone.now())
    world.patrol()
    assert [message.kind for message in world.beat().messages] == ["ping"]
    world.beat(state="exited")
    world.patrol()
    shown = tracker.show(key)
    assert (shown["assignee"], shown["status"]) == ("Blue", "in_progress")
    assert "Amber reported that it exited" in shown["comments"][0]["text"]
    world.patrol()
    assert (Change.objects.get().state, world.bead(key).assignee) == ("applied", "Blue")
    assert [message.kind for message in world.beat("Blue").messages] == ["handover"]


def test_a_fresh_claim_between_the_patrol_and_the_write_wins(world, claimed, reviewer):
    tracker, key = claimed
    world.patrol()
    reassign([world.bead(key)], assignee="Blue", by=reviewer, now=timezone.now())
    tracker.run("update", "--assignee=", "--status=open", key)
    tracker.claim(key, "Cyan")
    sync.write_back(world.project, now=timezone.now())
    change = Change.objects.get()
    assert (change.state, "Cyan" in change.reason) == ("refused", True)
    assert (tracker.show(key)["assignee"], world.bead(key).pending_assignee) == ("Cyan", None)


def test_a_failing_bd_leaves_the_change_pending(world, claimed, reviewer, monkeypatch, tmp_path):
    _, key = claimed
    world.patrol()
    reassign([world.bead(key)], assignee="", by=reviewer, now=timezone.now())
    with monkeypatch.context() as broken:
        stand_in_for_bd(broken, tmp_path, "sys.exit('database is locked')")
        world.patrol()
    change = Change.objects.get()
    assert (change.state, "database is locked" in change.reason) == ("pending", True)
    world.patrol()
    assert (Change.objects.get().state, world.bead(key).status) == ("applied", "open")


@pytest.mark.parametrize(("synced", "state"), [(False, "refused"), (True, "applied")])
def test_a_comment_refuses_the_write_unless_the_decision_saw_it(
    world, claimed, reviewer, synced, state
):
    tracker, key = claimed
    world.patrol()
    # The clock of bd cannot be moved, and it counts whole seconds.
    time.sleep(1.5)
    tracker.run("comments", "add", key, "Still at it")
    if synced:
        world.patrol()
    reassign([world.bead(key)], assignee="Blue", by=reviewer, now=timezone.now())
    sync.write_back(world.project, now=timezone.now())
    assert Change.objects.get().state == state
