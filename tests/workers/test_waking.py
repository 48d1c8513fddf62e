"""When a project is patrolled ahead of its interval, and what goes on while its patrol waits."""

from datetime import timedelta

import pytest
from django.utils import timezone

from stalework import tasks
from stalework.alerts.outbox import deliver
from stalework.models import Project
from stalework.repository.read import read_repository
from stalework.services.escalations.decisions import snooze
from stalework.services.patrol import stand_in
from stalework.services.schedule import due_projects
from stalework.services.sources.sync import receive_snapshot
from stalework.workers.checkouts import Checkouts
from tests.support.bd import write_export
from tests.support.checkout import INDEX, SPEC, Checkout
from tests.support.work import World, bead


@pytest.fixture
def world(project, clock, tmp_path, reviewer):
    world = World(project, clock, tmp_path)
    world.configure(patrol__interval="1h")
    return world


def patrols_in(world, seconds):
    """As the dispatcher would have them run."""
    count = 0
    for _ in range(seconds // 2):
        world.skip("2s")
        if due_projects(timezone.now()):
            tasks.patrol(world.project.pk)
            count += 1
    return count


def test_a_threshold_wakes_one_patrol_which_mails(world, mailoutbox):
    world.export(bead(idle="3595s"))
    world.patrol()
    assert (patrols_in(world, 4), len(mailoutbox)) == (0, 0)
    assert (patrols_in(world, 20), len(mailoutbox)) == (1, 1)


def test_the_source_is_read_before_its_deadline_is_acted_on(world):
    world.export(bead(idle="3595s"))
    world.patrol()
    world.export(bead(idle="1s"))
    assert (patrols_in(world, 20), world.escalations()) == (1, [])


def test_what_a_patrol_leaves_due_wakes_no_other(world):
    export = world.export(bead(idle="3595s"))
    world.patrol()
    export.write_text("not a bead")
    assert patrols_in(world, 20) == 1
    assert world.project.beads.due(timezone.now()).exists()
    assert [each.kind for each in world.escalations()] == ["source"]


def test_a_failing_patrol_keeps_its_own_pace(world):
    world.export(bead(idle="3595s"))
    world.patrol()
    Project.objects.update(patrol_error="It failed")
    assert patrols_in(world, 20) == 0


def test_the_end_of_a_snooze_wakes_it(world, reviewer):
    world.enter(bead(idle="2h"))
    world.patrol()
    snooze(world.escalations(), duration=timedelta(seconds=9), by=reviewer, now=timezone.now())
    assert (patrols_in(world, 20), world.escalations()[0].state) == (1, "open")


def test_what_was_held_back_after_a_break_is_mailed_when_the_grace_ends(world, mailoutbox):
    Project.objects.update(grace_until=timezone.now() + timedelta(seconds=9))
    Checkout(world.root, spec=SPEC, index=INDEX)
    world.watch()
    world.patrol()
    assert not mailoutbox
    assert (patrols_in(world, 20), len(mailoutbox)) == (1, 1)


def push(world):
    snapshot = read_repository(world.root)
    return receive_snapshot(world.project, snapshot, now=timezone.now(), watch=True, write=False)


def test_a_client_is_asked_back_at_the_next_deadline(world):
    write_export(world.root, bead(idle="29m"))
    assert push(world).interval == timedelta(minutes=1)


def test_a_source_that_turns_late_wakes_it(world):
    write_export(world.root, bead(status="closed"))
    push(world)
    world.skip("179m")
    world.patrol()
    world.skip("55s")
    assert patrols_in(world, 20) == 1
    assert [each.cause for each in world.escalations()] == ["late"]


def test_while_a_patrol_waits_files_are_judged_and_mailed_and_beads_are_not(world, mailoutbox):
    world.export(bead(idle="59m"))
    world.patrol()
    world.skip("2m")
    Checkout(world.root, spec=SPEC, index=INDEX)
    world.beat("Birch", state="waiting", note="May I migrate?")

    stand_in(world.project.pk, now=timezone.now())
    deliver(now=timezone.now())

    assert {each.kind for each in world.escalations()} == {"gap", "agent"}
    assert "May I migrate?" in mailoutbox[0].body
    assert world.bead().gone_at is None


def test_projects_are_watched_from_when_they_get_a_path_until_they_lose_it(world):
    checkouts, seconds = Checkouts(), iter(range(0, 10**6, 400))

    def is_requested():
        Project.objects.update(next_patrol_at=timezone.now() + timedelta(minutes=5))
        for _ in range(3):
            checkouts.step(next(seconds), timezone.now())
        return Project.objects.get().next_patrol_at == timezone.now()

    assert not is_requested()
    world.watch()
    assert [is_requested(), is_requested()] == [True, False]
    world.export(bead())
    assert [is_requested(), is_requested()] == [True, False]
    Project.objects.update(path="")
    write_export(world.root, bead(), bead("app-2"))
    assert not is_requested()
