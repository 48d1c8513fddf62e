import subprocess
from datetime import timedelta

import pytest
from msgspec.structs import replace

from stalework.repository.beads import read_beads, reassign, reassign_command
from stalework.repository.formats.bd import program
from tests.support import bd as real_bd
from tests.support.bd import EDIT, decide, name_a_database, record, stand_in_for_bd, write_export
from tests.support.checkout import Checkout

bd_repository = real_bd.bd_repository


def paste(root, edit):
    return subprocess.run(["sh", "-c", reassign_command(edit)], cwd=root).returncode


def test_the_command_to_copy_keeps_names_as_text(tmp_path, monkeypatch, capfd):
    stand_in_for_bd(monkeypatch, tmp_path, "print(arguments)")
    paste(tmp_path, replace(EDIT, assignee="a'; $(b)", bead="-x y"))
    words = ["--actor", "stalework", "update", "--assignee=a'; $(b)", "--", "-x y"]
    assert capfd.readouterr().out == f"{words}\n"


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


class TestWithEachBd:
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
        assert bd_repository.comments(bead) == [("stalework", EDIT.comment)]
        assert read_beads(bd_repository.root).items[0].commented_at is None

    def test_a_retry_adds_the_comment_that_a_crash_left_out(self, bd_repository):
        bead = bd_repository.add(holder="Ann")
        edit = decide(bd_repository, bead)
        paste(bd_repository.root, edit)
        assert reassign(bd_repository.root, edit, write=True)[0] == "written"
        assert bd_repository.comments(bead) == [("stalework", EDIT.comment)]

    def test_a_fresh_claim_is_never_overwritten(self, bd_repository):
        bead = bd_repository.add(holder="Ann")
        edit = decide(bd_repository, bead)
        bd_repository.release(bead)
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
        assert bd_repository.comments(bead) == []

    def test_an_agents_bare_command_still_acts_on_its_own_bead(self, bd_repository):
        stalled = bd_repository.add(1, holder="Ann")
        bd_repository.comment(stalled, "stalework", "Ping")
        live = bd_repository.add(2, holder="Cat")
        edit = decide(bd_repository, stalled)
        touched_at = (note := bd_repository.root / ".beads/last-touched").stat().st_mtime_ns
        assert reassign(bd_repository.root, edit, write=True)[0] == "written"
        assert (note.read_text().strip(), note.stat().st_mtime_ns) == (live, touched_at)
        if bd_repository.version == "0.62":  # Without a terminal, 1.3 wants an id.
            bd_repository.run("update", "--title=Mine", actor="Cat")
            assert bd_repository.show(live)["title"] == "Mine"

    @pytest.mark.parametrize(("assignee", "status"), [("Bob B", "in_progress"), ("", "open")])
    def test_the_command_to_copy_works(self, bd_repository, assignee, status):
        bead = bd_repository.add(holder="Ann")
        assert paste(bd_repository.root, decide(bd_repository, bead, assignee)) == 0
        shown = bd_repository.show(bead)
        assert (shown.get("assignee", ""), shown["status"]) == (assignee, status)


@pytest.mark.parametrize("bd_repository", real_bd.NEWER, indirect=True)
class TestWithTheNewerBd:
    def test_a_claim_just_before_the_update_wins_and_is_named(
        self, bd_repository, tmp_path, monkeypatch
    ):
        bead = bd_repository.add(holder="Ann")
        edit = decide(bd_repository, bead)
        claim = f"real('update', '--force', '--assignee=Cat', {bead!r})"
        code = f"if '--assignee=Bob' in arguments: {claim}\nsys.exit(real(*arguments))"
        stand_in_for_bd(monkeypatch, tmp_path, code)
        result, reason = reassign(bd_repository.root, edit, write=True)
        assert (result, bd_repository.show(bead)["assignee"]) == ("refused", "Cat")
        assert "just before the write: it is now in_progress, held by Cat" in reason

    def test_the_command_to_copy_spares_a_new_holder(self, bd_repository):
        bead = bd_repository.add(holder="Ann")
        edit = decide(bd_repository, bead)
        bd_repository.run("update", "--force", "--assignee=Cat", "--status=hooked", bead)
        assert paste(bd_repository.root, edit) == 13
        assert bd_repository.show(bead)["assignee"] == "Cat"

    @pytest.mark.parametrize("decided", [-1, 15])
    def test_a_renewed_lease_refuses_the_change(self, bd_repository, decided):
        bead = bd_repository.add(holder="Ann")
        edit = decide(bd_repository, bead)
        bd_repository.run("heartbeat", bead, actor="Ann")
        edit.at += timedelta(minutes=decided)
        result, reason = reassign(bd_repository.root, edit, write=True)
        assert (result, "lease renewed" in reason) == ("refused", True)

    def test_a_change_waits_out_a_migration(self, bd_repository):
        edit = decide(bd_repository, bd_repository.add(holder="Ann"))
        (freeze := bd_repository.root / ".beads/MIGRATION-FREEZE").touch()
        result, reason = reassign(bd_repository.root, edit, write=True)
        assert (result, "MIGRATION-FREEZE" in reason) == ("waiting", True)
        freeze.unlink()
        assert reassign(bd_repository.root, edit, write=True)[0] == "written"

    def test_no_call_reports_usage(self, bd_repository, monkeypatch):
        monkeypatch.delenv("BD_DISABLE_METRICS", raising=False)
        bead = bd_repository.add(holder="Ann")
        (reports := bd_repository.root / ".beads/usage-reports").unlink()
        assert reassign(bd_repository.root, decide(bd_repository, bead), write=True)[0] == "written"
        assert not reports.exists()
