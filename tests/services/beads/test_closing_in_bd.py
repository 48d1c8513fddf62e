"""Closing and deferring through the real `bd` 0.62, and the stand-in for 1.3."""
# ruff: noqa: F811

import json
import subprocess
from datetime import timedelta

import pytest
from django.utils import timezone

from stalework.models import Change
from stalework.repository.preview import preview
from stalework.repository.times import format_time, parse_time
from stalework.services.beads.decisions import close, defer
from stalework.services.sources import sync
from tests.support.bd import NEWER, REAL, bd_repository, stand_in_for_bd  # noqa: F401
from tests.support.commands import remote, run  # noqa: F401
from tests.support.under_way import inbox, signed

pytestmark = pytest.mark.parametrize("bd_repository", [REAL, NEWER[0]], indirect=True)
REASON = "--Merged in `main`,\nsee $HOME"


@pytest.fixture
def key(world, bd_repository):
    """A bead that Amber claimed three hours ago."""
    key = bd_repository.add(holder="Amber")
    world.root = bd_repository.root
    world.clock.move_to(parse_time(bd_repository.show(key)["updated_at"]), tick=False)
    world.skip("3h")
    return key


def patrolled(world, *, write=True):
    world.watch(write=write)
    world.patrol()


def test_a_close_keeps_its_reason_even_if_the_comment_fails_at_first(
    world, bd_repository, key, monkeypatch, tmp_path
):
    patrolled(world)
    close([world.bead(key)], reason=REASON, **signed("lead"))
    assert world.escalations()[0].under_way.what == "Closing"
    with monkeypatch.context() as broken:
        stand_in_for_bd(
            broken, tmp_path, "sys.exit('locked' if 'add' in arguments else real(*arguments))"
        )
        sync.write_back(world.project, now=timezone.now())
    assert Change.objects.get().failing
    world.patrol()
    shown = bd_repository.show(key)
    assert (shown["status"], shown["assignee"]) == ("closed", "Amber")
    assert [each["text"] for each in shown["comments"]] == [f"Closed by lead. {REASON}"]
    assert shown.get("close_reason") == (REASON if bd_repository.version == "0.62" else None)
    assert (Change.objects.get().state, world.escalations()) == ("applied", [])
    assert [each.kind for each in world.beat().messages] == ["notice"]


def test_a_bead_is_closed_after_its_blocker_and_never_by_force(world, bd_repository, key):
    blocker, lone, other = (bd_repository.add(number) for number in (2, 3, 4))
    bd_repository.run("dep", "add", key, blocker)
    bd_repository.run("dep", "add", lone, other)
    patrolled(world)
    close([world.bead(each) for each in (key, blocker, lone)], reason="Done", **signed("lead"))
    sync.write_back(world.project, now=timezone.now())
    states = dict(Change.objects.values_list("subject", "state"))
    assert states == {key: "applied", blocker: "applied", lone: "refused"}
    assert other in Change.objects.get(subject=lone).reason
    assert (bd_repository.show(lone)["status"], world.bead(lone).pending_outcome) == ("open", "")


def test_a_claim_after_the_decision_wins(world, bd_repository, key):
    patrolled(world)
    close([world.bead(key)], reason="Done", **signed("lead"))
    bd_repository.release(key)
    bd_repository.claim(key, "Cyan")
    sync.write_back(world.project, now=timezone.now())
    assert (Change.objects.get().state, inbox(world)) == ("refused", [key])
    assert bd_repository.show(key)["status"] == "in_progress"


@pytest.mark.usefixtures("remote")
def test_a_deferral_goes_through_a_remote_sync_and_is_brought_back(world, bd_repository, key):
    def push():
        assert run(f"sync {bd_repository.root} --project shop --write").exit_code == 0

    push()
    until = timezone.now() + timedelta(days=2)
    defer([world.bead(key)], until=until, **signed("lead"))
    push()
    shown = bd_repository.show(key)
    assert (shown["status"], shown["defer_until"]) == ("deferred", format_time(until))
    world.skip("49h")
    push()
    world.patrol()
    push()
    ready = json.loads(bd_repository.run("ready", "--json"))
    assert [(each["id"], each.get("assignee")) for each in ready] == [(key, None)]
    changes = Change.objects.order_by("pk").values_list("action", "state")
    assert (list(changes), world.escalations()) == ([("defer", "applied"), ("wake", "applied")], [])


def test_without_write_back_the_command_that_is_shown_closes_it(world, bd_repository, key):
    patrolled(world, write=False)
    [result] = close([world.bead(key)], reason=REASON, **signed("lead"))
    [passage] = preview(result.change.edit)
    subprocess.run(passage.text, shell=True, cwd=world.root, check=True, capture_output=True)
    world.patrol()
    shown = bd_repository.show(key)
    assert (shown["status"], Change.objects.get().state) == ("closed", "applied")
    assert REASON in (shown.get("close_reason") or shown["comments"][0]["text"])
