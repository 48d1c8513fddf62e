"""A spec that several worktrees have is one spec, and a decision goes to the right copy."""

from datetime import UTC, datetime

import pytest

from stalework.repository.edits import AnswerGap, PendingEdit
from stalework.repository.formats.base import Round
from stalework.repository.formats.spec_kit.read import read_specs
from stalework.repository.write import apply_orders
from tests.support.git import Repository

SPEC, NEW = "specs/001-login/spec.md", "specs/002-cart/spec.md"
THEN = "2026-01-01T00:00:00Z"


def asking(*questions):
    return "# Spec\n\n" + "".join(f"- [NEEDS CLARIFICATION: {each}]\n" for each in questions)


def save(repository, path, text, *, commit=True):
    (repository.root / path).parent.mkdir(parents=True, exist_ok=True)
    (repository.root / path).write_text(text)
    if commit:
        repository.git("add", "--", path)
        repository.git("commit", "-qm", "Change a spec", at=THEN)


@pytest.fixture
def main(tmp_path):
    repository = Repository.start(tmp_path / "shop")
    save(repository, SPEC, asking("Who?", "When?"))
    return repository


@pytest.fixture
def side(main):
    return main.worktree(main.root / ".claude" / "worktrees" / "side", "side")


def seen(main):
    reading = read_specs(main.root)
    assert reading.problems == []
    return sorted(
        (spec.id, gap.question, gap.worktree.rpartition("/")[2])
        for spec in reading.items
        for gap in spec.gaps
        if gap.status == "pending"
    )


def answer(main, spec, gap, **given):
    fields = {"spec_path": spec.spec_path, "index_path": "", "worktree": gap.worktree} | given
    said = {"gap": gap.id, "phase": "marker", "question": gap.question, "answer": "Admins"}
    at = datetime(2026, 2, 1, tzinfo=UTC)
    edit = AnswerGap(at=at, by="lead", seen_status="pending", iteration=None, **said, **fields)
    return apply_orders(Round(main.root, True), [PendingEdit(change=1, edit=edit)])[0].result


def test_a_branchs_own_spec_is_seen_once_and_dated_by_that_branch(main, side, tmp_path):
    save(side, NEW, asking("Who?", "When?"))
    side.worktree(tmp_path / "stacked", "stacked")
    assert [each[::2] for each in seen(main)] == [("001-login", "")] * 2 + [
        ("002-cart", "side")
    ] * 2
    assert read_specs(main.root).items[1].gaps[0].first_seen_at == datetime.fromisoformat(THEN)


def test_an_old_branch_brings_back_neither_a_marker_nor_a_spec(main, side):
    save(main, SPEC, asking("When?"))
    assert seen(main) == [("001-login", "When?", "")]
    main.git("rm", "-q", SPEC)
    assert seen(main) == []


@pytest.mark.parametrize("commit", [False, True])
def test_copies_that_both_changed_are_merged(main, side, commit):
    save(side, SPEC, asking("When?", "Where?"), commit=commit)
    save(main, SPEC, asking("Who?", "Why?"), commit=commit)
    assert seen(main) == [("001-login", "Where?", "side"), ("001-login", "Why?", "")]


def test_an_answer_goes_to_the_copy_that_is_worked_on_and_counts_for_all(main, side):
    save(side, SPEC, asking("Who?", "When?") + "More.\n")
    (spec,) = read_specs(main.root).items
    assert answer(main, spec, spec.gaps[0]) == "written"
    assert ["Admins" in (each.root / SPEC).read_text() for each in (main, side)] == [False, True]
    assert seen(main) == [("001-login", "When?", "side")]


def test_only_a_worktree_that_git_lists_is_written_in(main, side, tmp_path):
    save(side, NEW, asking("Who?"))
    stranger = Repository(tmp_path / "other")
    save(stranger, NEW, asking("Who?"), commit=False)
    spec = read_specs(main.root).items[1]
    assert answer(main, spec, spec.gaps[0], worktree=str(stranger.root)) == "waiting"
    assert (stranger.root / NEW).read_text() == asking("Who?")

    main.git("merge", "-q", "side")
    main.git("worktree", "remove", side.root)
    assert answer(main, spec, spec.gaps[0]) == "written"
