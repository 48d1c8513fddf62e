import errno
import os

import pytest

from stalework.repository import rewrite
from stalework.repository.edits import AcceptGap, AnswerGap, ReopenGap, ResumeLoop, StopLoop
from stalework.repository.preview import preview
from tests.support.checkout import DECISIONS, INDEX, INDEX_PATH, SPEC, SPEC_PATH, Checkout


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path / "repository", spec=SPEC, index=INDEX)


def test_without_write_back_nothing_is_touched_or_refused(checkout):
    before = checkout.files()
    edits = checkout.edit(AcceptGap), checkout.edit(AnswerGap, "G-002", seen_status="deferred")
    for outcome in checkout.outcomes(*edits, write=False):
        assert (outcome.result, outcome.reason[:17]) == ("waiting", "Write-back is off")
    assert checkout.files() == before


@pytest.mark.parametrize("kind", DECISIONS)
def test_the_preview_is_what_gets_written(checkout, kind):
    if kind is ResumeLoop:
        checkout.apply(checkout.edit(StopLoop))
    edit = checkout.edit(kind)
    checkout.apply(edit)
    lines = [(p.path, line) for p in preview(edit) for line in p.text.splitlines()]
    assert lines
    assert [line for path, line in lines if line not in checkout.text(path)] == []


@pytest.mark.parametrize(("kind", "on_marker"), [(AcceptGap, False), (AnswerGap, True)])
def test_a_pasted_preview_is_present(checkout, kind, on_marker):
    edit = checkout.edit(kind, checkout.marker().id if on_marker else "G-001")
    checkout.put(SPEC_PATH, SPEC + preview(edit)[0].text)
    assert checkout.apply(edit, write=False) == ["present"]
    assert checkout.gaps()[edit.gap].status in ("known_gap", "resolved")


def test_an_undoing_is_not_present_while_what_it_undoes_waits(checkout):
    kinds = (AcceptGap, ReopenGap, StopLoop, ResumeLoop)
    assert checkout.apply(*map(checkout.edit, kinds), write=False) == ["waiting"] * 4


@pytest.mark.parametrize(
    "path", ["README.md", "specs/../spec.md", "/specs/a/spec.md", "specs/002-other/spec.md"]
)
def test_only_a_specs_own_files_are_written_and_a_refusal_stops_nothing(checkout, path):
    edits = checkout.edit(AcceptGap, spec_path=path), checkout.edit(AcceptGap, "G-002")
    assert checkout.apply(*edits) == ["refused", "written"]


@pytest.mark.parametrize("target", ["../outside.md", "setup.py"])
def test_a_link_to_another_place_or_kind_of_file_is_not_written_through(checkout, target):
    edit = checkout.edit(AcceptGap)
    (checkout.root / SPEC_PATH).rename(checkout.root / target)
    (checkout.root / SPEC_PATH).symlink_to(checkout.root / target)
    assert checkout.apply(edit) == ["refused"]
    assert (checkout.text(target), checkout.text(INDEX_PATH)) == (SPEC, INDEX)


def test_permissions_are_kept_and_no_draft_is_left(checkout):
    (checkout.root / SPEC_PATH).chmod(0o640)
    abandoned = f"specs/001-login/.old{rewrite.DRAFT_SUFFIX}"
    checkout.put(abandoned, "half")
    os.utime(checkout.root / abandoned, (0, 0))
    checkout.apply(checkout.edit(AcceptGap))
    assert (checkout.root / SPEC_PATH).stat().st_mode & 0o777 == 0o640
    assert len(checkout.files()) == 2


def test_a_file_that_changes_during_the_write_is_not_overwritten(checkout, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: checkout.put(INDEX_PATH, f"{INDEX}More\n"))
    assert checkout.apply(checkout.edit(AcceptGap)) == ["waiting"]
    assert (checkout.text(SPEC_PATH), checkout.text(INDEX_PATH)) == (SPEC, f"{INDEX}More\n")


def test_a_full_disk_changes_nothing_and_later_decisions_wait_their_turn(checkout, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    before = checkout.files()
    accepting, reopening = checkout.outcomes(checkout.edit(AcceptGap), checkout.edit(ReopenGap))
    assert (accepting.result, reopening.result) == ("waiting", "waiting")
    assert "no space left" in accepting.reason
    assert checkout.files() == before
