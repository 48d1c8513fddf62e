"""The patrol against the real `bd` 0.62, and the stand-in for 1.3."""
# ruff: noqa: F811

import time
from datetime import timedelta

import pytest
from django.utils import timezone

from stalework.cli import syncing
from stalework.models import Change
from stalework.repository.times import parse_time
from stalework.services.agents.decisions import set_switches
from stalework.services.beads.decisions import reassign
from stalework.services.sources import sync
from tests.support.bd import bd_repository, stand_in_for_bd  # noqa: F401
from tests.support.commands import remote, run  # noqa: F401


@pytest.fixture
def claimed(world, bd_repository):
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
    tracker.release(key)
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


def test_a_projects_own_statuses_count_by_their_category(world, claimed, reviewer):
    tracker, key = claimed
    blocker = tracker.add(2)
    tracker.run("config", "set", "status.custom", "review:wip,shipped:done")
    tracker.run("dep", "add", key, blocker)
    tracker.run("update", "--status=review", key)
    tracker.run("update", "--status=shipped", blocker)
    world.skip("1h")
    world.patrol()
    assert (world.bead(key).level, world.bead(key).blocked_by) == ("stale", "")
    assert len(world.escalations()) == 1
    for command in ("check", "list --stale 30m"):
        assert key in run(f"{command} {tracker.root}").stdout
    [result] = reassign([world.bead(blocker)], assignee="", by=reviewer, now=timezone.now())
    assert result.reason == "It is already shipped"
    assert sync.read_local(world.project).beads.state == "unchanged"
    tracker.run("config", "set", "status.custom", "review:frozen,shipped:done")
    world.patrol()
    assert (world.bead(key).level, world.escalations()) == ("ok", [])


@pytest.mark.usefixtures("remote", "reviewer")
class TestThroughARemoteSync:
    @pytest.fixture
    def orphan(self, world, bd_repository):
        """Amber has exited, and the server has decided to give its bead to Blue."""
        key = bd_repository.add(holder="Amber")
        world.clock.move_to(parse_time(bd_repository.show(key)["updated_at"]), tick=False)
        world.skip("31m")
        assert run("heartbeat Amber --project shop --state exited --branch fix").exit_code == 0
        world.beat("Blue")
        blue = world.project.agents.get(name="Blue")
        set_switches(blue, is_backup=True, by="test", now=timezone.now())
        self.sync(bd_repository)
        world.patrol()
        assert world.bead(key).pending_assignee == "Blue"
        return key

    def sync(self, tracker):
        result = run(f"sync {tracker.root} --project shop --write")
        assert result.exit_code == 0, result.output
        return result.stdout

    def before_the_write(self, monkeypatch, act):
        """Once the server has sent its orders, and before the first is looked at."""
        deliver = syncing.deliver_orders
        monkeypatch.setattr(syncing, "deliver_orders", lambda *a, **k: (act(), deliver(*a, **k))[1])

    def test_the_bead_reaches_the_backup_and_both_agents_hear(self, world, bd_repository, orphan):
        assert "1 change written" in self.sync(bd_repository)
        shown = bd_repository.show(orphan)
        assert (shown["assignee"], shown["status"]) == ("Blue", "in_progress")
        assert "on the branch fix" in shown["comments"][0]["text"]
        assert "change" not in self.sync(bd_repository)
        assert (Change.objects.get().state, world.bead(orphan).assignee) == ("applied", "Blue")
        assert [message.kind for message in world.beat("Blue").messages] == ["handover"]
        assert [message.kind for message in world.beat("Amber").messages] == ["notice"]

    def test_a_lost_report_of_the_write_loses_no_handover(
        self, world, bd_repository, orphan, monkeypatch
    ):
        with monkeypatch.context() as lossy:
            lossy.setattr(sync, "receive_outcomes", lambda *a, **k: None)
            self.sync(bd_repository)
        assert "1 change confirmed" in self.sync(bd_repository)
        assert len(bd_repository.show(orphan)["comments"]) == 1
        assert [message.kind for message in world.beat("Blue").messages] == ["handover"]

    def test_a_holder_that_returns_after_an_unreported_write_is_told(
        self, world, bd_repository, orphan, monkeypatch
    ):
        with monkeypatch.context() as lossy:
            lossy.setattr(sync, "receive_outcomes", lambda *a, **k: None)
            self.sync(bd_repository)
        world.beat(run="2")
        assert Change.objects.get().state == "cancelled"
        self.sync(bd_repository)
        world.patrol(), world.patrol()
        assert Change.objects.get().state == "applied"
        assert [message.kind for message in world.beat(run="2").messages] == ["notice"]
        assert [message.kind for message in world.beat("Blue").messages] == ["handover"]

    def test_a_holder_that_returns_at_the_last_moment_keeps_it(
        self, world, bd_repository, orphan, monkeypatch
    ):
        self.before_the_write(monkeypatch, lambda: world.beat(run="2"))
        self.sync(bd_repository)
        assert bd_repository.show(orphan)["assignee"] == "Amber"
        assert Change.objects.get().state == "cancelled"

    def test_a_claim_at_the_last_moment_wins(self, bd_repository, orphan, monkeypatch):
        def claim():
            bd_repository.release(orphan)
            bd_repository.claim(orphan, "Cyan")

        self.before_the_write(monkeypatch, claim)
        assert "held by Cyan" in self.sync(bd_repository)
        assert bd_repository.show(orphan)["assignee"] == "Cyan"
        assert Change.objects.get().state == "refused"
