import shlex
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from stalework.repository.beads import read_beads, reassign, reassign_command
from stalework.repository.edits import ReassignBead
from stalework.repository.formats.bd import program
from tests.support import bd as real_bd
from tests.support.bd import name_a_database, record, stand_in_for_bd, write_export
from tests.support.checkout import Checkout

bd_repository = real_bd.bd_repository
SEEN = datetime(2026, 1, 3, 1, 30, tzinfo=UTC)
EDIT = ReassignBead(
    at=SEEN + timedelta(hours=1),
    by="patrol",
    bead="app-1",
    assignee="Bob",
    seen_assignee="Ann",
    seen_status="in_progress",
    seen_updated_at=SEEN,
    comment="--Ann's run exited.\nSee `log` $HOME",
)


def decide(repository, bead, assignee="Bob"):
    """The change that a patrol would ask for, having just read the repository."""
    [seen] = [found for found in read_beads(repository.root).items if found.id == bead]
    return replace(
        EDIT, at=datetime.now(UTC), bead=bead, assignee=assignee, seen_updated_at=seen.updated_at
    )


def comments(repository, bead):
    return [(c["author"], c["text"]) for c in repository.show(bead).get("comments", [])]


def test_the_command_to_copy_keeps_names_as_text():
    words = shlex.split(reassign_command(replace(EDIT, assignee="a'; $(b)", bead="-x y")))
    assert words == ["bd", "--actor", "stalework", "update", "--assignee=a'; $(b)", "--", "-x y"]


def test_an_export_is_never_edited(tmp_path):
    path = write_export(tmp_path, record(assignee="Ann"))
    before = path.read_bytes()
    result, reason = reassign(tmp_path, EDIT, write=True)
    assert (result, path.read_bytes()) == ("waiting", before)
    assert reassign_command(EDIT) in reason


@pytest.mark.parametrize(("day", "result"), [("04", "present"), ("02", "waiting")])
def test_only_a_later_export_confirms_a_change(tmp_path, day, result):
    write_export(tmp_path, record(assignee="Bob", updated_at=f"2026-01-{day}T00:00:00Z"))
    assert reassign(tmp_path, EDIT, write=False)[0] == result


def test_a_round_of_changes_without_write_back_calls_bd_once(tmp_path, monkeypatch):
    name_a_database(tmp_path)
    stand_in_for_bd(monkeypatch, tmp_path, "print(*arguments, file=open('calls', 'a'))")
    edits = [replace(EDIT, bead=f"a-{number}") for number in range(20)]
    assert Checkout(tmp_path).apply(*edits, write=False) == ["waiting"] * 20
    assert (tmp_path / "calls").read_text() == "--readonly export\n"


@pytest.mark.parametrize(
    ("code", "timeout", "cause"),
    [
        (None, 30, "not installed"),
        ("sys.exit('connection refused')", 30, "connection refused"),
        ("print('nonsense')", 30, "JSON"),
        ("time.sleep(60)", 0.1, "did not finish"),
    ],
)
def test_trouble_with_bd_leaves_the_change_waiting(tmp_path, monkeypatch, code, timeout, cause):
    monkeypatch.setattr(program, "CALL_TIMEOUT", timeout)
    monkeypatch.setenv("PATH", str(tmp_path))
    name_a_database(tmp_path)
    if code:
        stand_in_for_bd(monkeypatch, tmp_path, code)
    result, reason = reassign(tmp_path, EDIT, write=True)
    assert result == "waiting"
    assert cause in reason


NEWER_BD = """
import json
if "--help" in arguments: print("--if-assignee --if-status")
elif "show" in arguments: print(json.dumps([%r]))
else: sys.exit(13 if {"--if-assignee=Ann", "--if-status=in_progress"} < set(arguments) else 1)
"""


@pytest.mark.parametrize(
    ("heartbeat", "cause"),
    [("02:00", "just before the write"), ("02:15", "lease renewed"), ("02:31", "lease renewed")],
)
def test_a_newer_bds_conditions_and_leases_refuse(tmp_path, monkeypatch, heartbeat, cause):
    name_a_database(tmp_path)
    shown = record(assignee="Ann", heartbeat_at=f"2026-01-03T{heartbeat}:00Z")
    stand_in_for_bd(monkeypatch, tmp_path, NEWER_BD % shown)
    edit = replace(EDIT, seen_heartbeat_at=datetime(2026, 1, 3, 2, tzinfo=UTC))
    result, reason = reassign(tmp_path, edit, write=True)
    assert result == "refused"
    assert cause in reason


@pytest.mark.bd
class TestWithTheRealBd:
    def test_a_comment_is_read_as_activity_and_changes_the_fingerprint(self, bd_repository):
        bead = bd_repository.add(holder="Ann")
        known = read_beads(bd_repository.root).fingerprint
        assert read_beads(bd_repository.root, known=known).state == "unchanged"
        bd_repository.comment(bead, "Ann", "Still building")
        reading = read_beads(bd_repository.root, known=known)
        [found] = reading.items
        assert (reading.origin, found.assignee) == ("bd export", "Ann")
        assert (found.comments[0].text, found.commented_at) == (
            "Still building",
            found.comments[0].at,
        )

    @pytest.mark.parametrize(("assignee", "status"), [("-rig/Bob B", "in_progress"), ("", "open")])
    def test_a_change_is_written_and_explained_once(self, bd_repository, assignee, status):
        bead = bd_repository.add(holder="Ann")
        edit = decide(bd_repository, bead, assignee)
        results = [
            reassign(bd_repository.root, edit, write=write)[0]
            for write in (False, True, True, False)
        ]
        shown = bd_repository.show(bead)
        assert results == ["waiting", "written", "present", "present"]
        assert (shown.get("assignee", ""), shown["status"]) == (assignee, status)
        assert comments(bd_repository, bead) == [("stalework", EDIT.comment)]
        assert read_beads(bd_repository.root).items[0].commented_at is None

    def test_a_retry_adds_the_comment_that_a_crash_left_out(self, bd_repository):
        bead = bd_repository.add(holder="Ann")
        edit = decide(bd_repository, bead)
        bd_repository.run(*shlex.split(reassign_command(edit))[1:])
        assert reassign(bd_repository.root, edit, write=True)[0] == "written"
        assert comments(bd_repository, bead) == [("stalework", EDIT.comment)]

    def test_a_fresh_claim_is_never_overwritten(self, bd_repository):
        bead = bd_repository.add(holder="Ann")
        edit = decide(bd_repository, bead)
        bd_repository.run("update", "--assignee=", "--status=open", bead)
        bd_repository.claim(bead, "Cat")
        result, reason = reassign(bd_repository.root, edit, write=True)
        assert (result, bd_repository.show(bead)["assignee"]) == ("refused", "Cat")
        assert "held by Cat" in reason

    def test_a_later_update_refuses_the_change(self, bd_repository):
        edit = decide(bd_repository, bd_repository.add(holder="Ann"))
        edit.seen_updated_at -= timedelta(seconds=1)
        assert reassign(bd_repository.root, edit, write=True)[0] == "refused"

    @pytest.mark.parametrize(("author", "result"), [("Ann", "refused"), ("stalework", "written")])
    def test_only_anothers_later_comment_refuses_the_change(self, bd_repository, author, result):
        bead = bd_repository.add(holder="Ann")
        edit = decide(bd_repository, bead)
        bd_repository.comment(bead, author, "Still here")
        assert reassign(bd_repository.root, edit, write=True)[0] == result

    @pytest.mark.parametrize("numbers", [[], [12], [12, 13]])
    def test_a_deleted_id_never_hits_a_longer_one(self, bd_repository, numbers):
        others = [bd_repository.add(number, holder="Ann") for number in numbers]
        bead = bd_repository.add(1, holder="Ann")
        edit = decide(bd_repository, bead)
        bd_repository.run("delete", "--force", bead)
        result = reassign(bd_repository.root, edit, write=True)
        assert result == ("refused", f"{bead} no longer exists in bd.")
        assert all(bd_repository.show(other)["assignee"] == "Ann" for other in others)

    def test_a_write_that_did_not_take_is_noticed(self, bd_repository, tmp_path, monkeypatch):
        bead = bd_repository.add(holder="Ann")
        edit = decide(bd_repository, bead)
        stand_in_for_bd(monkeypatch, tmp_path, "'--assignee=Bob' in arguments or real(*arguments)")
        assert reassign(bd_repository.root, edit, write=True)[0] == "refused"
        assert comments(bd_repository, bead) == []

    def test_an_agents_bare_command_still_acts_on_its_own_bead(self, bd_repository):
        stalled = bd_repository.add(1, holder="Ann")
        bd_repository.comment(stalled, "stalework", "Ping")
        live = bd_repository.add(2, holder="Cat")
        edit = decide(bd_repository, stalled)
        assert reassign(bd_repository.root, edit, write=True)[0] == "written"
        bd_repository.run("update", "--title=Mine", actor="Cat")
        assert bd_repository.show(live)["title"] == "Mine"
