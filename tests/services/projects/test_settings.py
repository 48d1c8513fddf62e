from datetime import timedelta

import pytest
from django.utils import timezone
from msgspec.structs import replace

from stalework.models import Event, Project
from stalework.queries.projects.health import health_of
from stalework.repository.read import read_repository
from stalework.repository.snapshot import Checkout
from stalework.services.projects.settings import create_project, register
from stalework.services.refusals import RefusedError
from stalework.services.sources.sync import receive_snapshot
from tests.support.bd import write_export
from tests.support.work import bead


def push(world, *, watch=False, write=False, **git):
    checkout = Checkout(commit="c", committed_at=timezone.now(), **git) if git else Checkout()
    snapshot = replace(read_repository(world.root), checkout=checkout)
    return receive_snapshot(world.project, snapshot, now=timezone.now(), watch=watch, write=write)


def followed(world):
    return world.project.sources.repositories().get().branch


def test_a_folder_of_the_same_name_does_not_take_over_a_pushed_project(world, tmp_path):
    push(world)
    elsewhere = tmp_path / "elsewhere" / "Shop"
    elsewhere.mkdir(parents=True)

    with pytest.raises(RefusedError, match="shop is fed by a remote sync"):
        register(elsewhere, write=False, now=timezone.now())

    assert Project.objects.get().path == ""
    assert register(elsewhere, slug="SHOP", write=False, now=timezone.now()) == world.project


def test_names_that_differ_only_in_case_are_one_name(project):
    with pytest.raises(RefusedError, match="The project shop already has this name"):
        create_project(slug="Shop", by="test", now=timezone.now())


def test_a_first_push_from_a_side_branch_is_read_but_not_followed(world):
    write_export(world.root, bead("app-1"), bead("app-2"))
    push(world, branch="feature", default_branch="main")
    write_export(world.root, bead("app-1"))
    push(world, branch="feature", default_branch="main")

    assert (followed(world), world.project.beads.present().count()) == ("main", 2)

    world.clock.shift(timedelta(days=-1))  # The default branch's last commit is older.
    push(world, branch="main", default_branch="main")
    assert world.project.beads.present().count() == 1


def test_the_site_says_which_branch_had_to_be_guessed(world, client, viewer):
    push(world, branch="feature")
    client.force_login(viewer)

    assert "follows the branch <code>feature</code>" in client.get("/projects/shop/").text
    assert "feature, since the first push" in client.get("/projects/shop/history/").text


def test_pushes_from_ci_leave_write_back_to_the_watcher(world):
    push(world, watch=True, write=True)
    for _ in range(3):
        world.skip("4m")
        push(world)
        assert Project.objects.get().write_back

    world.skip("4m")
    push(world)
    assert not Project.objects.get().write_back


def test_a_push_is_judged_by_the_period_that_it_brings(world):
    (world.root / "stalework.yaml").write_text("alerts:\n\u00a0\u00a0sync_period:\u00a07 days\n")
    push(world)

    world.live("3d", every="1d")
    assert world.escalations() == []
    world.live("5d", every="1d")
    assert [each.cause for each in world.escalations()] == ["late"]


def test_a_new_period_applies_to_the_last_push(world):
    push(world)
    world.live("2d", every="1d")
    assert [each.cause for each in world.escalations()] == ["late"]

    world.configure(alerts__sync_period="7d")
    world.patrol()

    assert world.escalations() == []


def test_a_clock_that_ran_fast_hides_nothing_once_it_is_corrected(
    world, reviewer, client, mailoutbox
):
    world.patrol()
    world.skip("1h")
    world.beat()
    world.patrol()
    world.clock.shift(timedelta(hours=-1))
    world.project.refresh_from_db()

    health = health_of([world.project], now=timezone.now())
    assert health.patrolled_at is None
    assert "clock was set back" in health.doubts[0].text
    assert client.get("/healthz").status_code == 503

    world.enter(bead(idle="2h"))
    world.patrol()

    assert len(mailoutbox) == 1
    assert client.get("/healthz").status_code == 200
    assert world.project.agents.get().heartbeat_at == timezone.now()
    assert Event.objects.get(action="clock set back").text == "By at least 1h"
