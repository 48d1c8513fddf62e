from unittest import mock

import pytest
from django.utils import timezone

from stalework.cli import syncing
from stalework.models import Change
from stalework.repository.formats.bd.format import Bd
from stalework.repository.read import read_repository
from stalework.repository.work import graph
from stalework.services.beads import work
from stalework.services.beads.decisions import reassign
from stalework.services.patrol import patrol
from stalework.services.proposals import accept
from stalework.services.sources import sync
from tests.support.api_client import api_client
from tests.support.bd import write_export
from tests.support.commands import either, local, remote, run  # noqa: F401
from tests.support.git import Repository
from tests.support.hooked import Hooked
from tests.support.work import ago, bead, switch


@pytest.fixture
def shop(world, monkeypatch):
    monkeypatch.setattr("stalework.repository.files.SETTLING_NANOSECONDS", 0)
    world.root = world.root / "shop"
    repository = Repository.start(world.root)
    world.watch(write=True)
    return repository


def when(duration):
    return ago(duration).isoformat(timespec="seconds")


def test_landed_work_of_a_dead_agent_is_proposed_for_closing_and_never_moved(
    world, shop, client, reviewer
):
    world.export(bead(idle="2h", notes="Only the <docs> are left"))
    shop.git("remote", "add", "origin", "https://amber:secret@forge.example/acme/shop.git")
    landed = shop.commit("Add <CSV> export (app-1) (#7)", at=when("40m"))
    world.beat(state="exited")
    world.patrol()

    (row,) = world.escalations()
    assert (row.suggestion, row.cause, Change.objects.count()) == ("close", "dead", 0)
    assert row.detail.startswith(f'Landed on main in {landed[:7]}, "Add <CSV> export')
    shown = api_client(world.project).get("beads/app-1/").json()
    assert (shown["work"], shown["commits"]) == ("landed", [landed])
    client.force_login(reviewer)
    page = client.get(f"/beads/{row.bead_id}/").text
    for part in (f"forge.example/acme/shop/commit/{landed}", "/pull/7", "&lt;docs&gt;"):
        assert part in page
    assert "secret" not in page
    world.beat()
    assert [(each.cause, each.suggestion) for each in world.escalations()] == []
    world.skip("21m")
    world.beat()
    world.patrol()
    assert [(each.cause, each.suggestion) for each in world.escalations()] == [("alive", "")]


def test_a_commit_is_activity_also_of_a_parent_though_the_export_is_unchanged(world, shop):
    parent = [{"depends_on_id": "app-2", "type": "parent-child"}]
    world.export(bead(idle="2h", dependencies=parent), bead("app-2", "2h"))
    world.patrol()
    assert [each.suggestion for each in world.escalations()] == ["release", "release"]
    shop.commit("From a wrong clock (app-1)", at=when("1m").replace(str(ago("1m").year), "2090"))
    world.patrol()
    assert len(world.escalations()) == 2
    shop.commit("Export (app-1)", at=when("1m"))
    world.patrol()
    assert world.escalations() == []


def test_work_in_the_folder_of_a_dead_run_keeps_its_bead_for_a_person(world, shop, tmp_path):
    tree = shop.worktree(tmp_path / "tree", "amber")
    hooked = Hooked(world, folder=str(tree.root), branch="amber").claim()
    world.export(bead(idle="1s"))
    world.patrol()
    tree.put("new.py", "text\n")
    hooked.become("dead")
    world.skip("31m")
    hooked.touch()
    world.patrol()
    (row,) = world.escalations()
    assert (row.cause, row.suggestion, Change.objects.count()) == ("held", "", 0)
    assert row.detail.startswith("1 file uncommitted on ")


def test_a_client_that_does_not_look_leaves_the_work_unknown_or_as_it_was(world, shop):
    def push(*, looks):
        snapshot = read_repository(world.root)
        snapshot.work = snapshot.work if looks else None
        sync.receive_snapshot(world.project, snapshot, now=timezone.now(), watch=False, write=False)
        world.patrol()
        return world.bead().evidence.work, world.escalations()[0].suggestion

    write_export(world.root, bead(idle="2h", assignee=""))
    shop.commit("Export (app-1)", at=when("2h"))
    assert [push(looks=looks) for looks in (False, True, False)] == [
        (None, ""),
        ("landed", "close"),
        ("landed", "close"),
    ]


def test_an_outage_is_proposed_for_recovery_to_a_live_backup(world):
    names = ("Amber", "Bob", "Cleo")
    world.enter(*(bead(f"app-{name}", "2h", name) for name in names))
    for name in names:
        world.beat(name, state="exited", unpushed=name == "Cleo")
    world.beat("Spare")
    switch(world, "Spare", is_backup=True)
    world.patrol()
    proposed = {
        each.holder: (each.suggestion, each.suggested_assignee) for each in world.escalations()
    }
    assert proposed == {
        "Amber": ("reassign", "Spare"),
        "Bob": ("reassign", "Spare"),
        "Cleo": ("", ""),
    }


def test_work_that_lands_just_before_the_write_calls_a_release_off(
    either,  # noqa: F811
    world,
    shop,
    monkeypatch,
):
    write_export(world.root, bead(idle="2h"))
    monkeypatch.setattr(Bd, "apply", lambda *_: ("waiting", ""))
    run(f"sync {world.root} --write --project shop")
    world.beat(state="exited")
    world.skip("1s")
    patrol(world.project, now=timezone.now())
    assert Change.objects.get().state == "pending"

    with monkeypatch.context() as quiet:
        run(f"sync {world.root} --write --project shop")
        quiet.setattr(graph, "run_git", lambda *_, **__: pytest.fail("Nothing has moved."))
        assert run(f"sync {world.root} --write --project shop").exit_code == 0

    def land_first(*args, deliver=syncing.deliver_orders, **options):
        shop.commit("Export (app-1)", at=when("2h"))
        return deliver(*args, **options)

    monkeypatch.setattr(Bd, "apply", lambda *_: pytest.fail("Landed work was released."))
    for module in (syncing, sync):
        monkeypatch.setattr(module, "deliver_orders", land_first)
    run(f"sync {world.root} --write --project shop")
    change = Change.objects.get()
    assert (change.state, "Landed on main" in change.reason) == ("cancelled", True)


@pytest.mark.parametrize("suggestion", ["release", "close"])
def test_new_work_calls_off_an_accepted_proposal(world, shop, tmp_path, suggestion):
    world.export(bead(idle="2h"))
    if suggestion == "close":
        shop.commit("Export (app-1)", at=when("2h"))
    world.patrol()
    (row,) = world.escalations(suggestion=suggestion)
    assert accept([row], by="lead", now=timezone.now())[0].change.state == "pending"
    shop.worktree(tmp_path / "tree", "app-1").put("more.py", "text\n")
    sync.write_back(world.project, now=timezone.now())
    change = Change.objects.get()
    assert (change.state, "1 file uncommitted" in change.reason) == ("cancelled", True)


def test_whoever_gets_a_released_bead_is_told_of_its_commits(world, shop, tmp_path):
    world.export(bead(idle="2h"))
    shop.worktree(tmp_path / "tree", "app-1").commit("Half", at=when("2h"))
    world.patrol()
    (result,) = reassign([world.bead()], assignee="", by="lead", now=timezone.now())
    assert result.change.edit.comment.endswith("\n1 commit on app-1, not pushed.")


def test_a_commit_elsewhere_leaves_specs_unread_and_git_unasked_afterwards(
    world, shop, monkeypatch
):
    shop.commit("Specify", "specs/001-export/spec.md")
    world.patrol()
    shop.commit("Other work")
    world.patrol()
    asked = []
    monkeypatch.setattr("stalework.repository.git.run_program", lambda *a, **_: asked.append(a))
    world.patrol()
    assert asked == []


def test_a_survey_rewrites_only_the_beads_whose_work_has_moved(world, shop):
    world.export(bead("app-1"), bead("app-2"))
    world.patrol()
    shop.git("checkout", "-b", "app-2-export")
    shop.commit("Add the export (app-2)")
    sync.sync_local(world.project, now=timezone.now())
    stored = {each.key: each for each in world.project.beads.all()}
    assert [len(stored[key].evidence.commits) for key in ("app-1", "app-2")] == [0, 1]

    shop.git("checkout", "main")
    shop.git("branch", "-D", "app-2-export")
    with mock.patch.object(work, "with_sighting", wraps=work.with_sighting) as merging:
        sync.sync_local(world.project, now=timezone.now())
    assert merging.call_count == 1
    assert not world.project.beads.get(key="app-2").evidence.commits
