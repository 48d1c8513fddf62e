"""What an earlier question left in the files says nothing about the next one with its id."""

import pytest

from stalework.repository.edits import AcceptGap, AnswerGap, RefineQuestion, ResolveGap
from stalework.repository.questions import is_unrelated
from tests.support.checkout import INDEX, INDEX_PATH, SPEC, SPEC_PATH, Checkout, index_asking

OLD, NEW = "Who can unlock an account?", "Are card numbers stored?"
REWORDED = "Which roles may unlock a locked account?"


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path, spec=SPEC, index=index_asking(OLD))


@pytest.mark.parametrize(
    ("one", "other", "unrelated"),
    [
        (OLD, NEW, True),
        (OLD, REWORDED, False),
        (OLD, "Who can delete an account?", True),
        ("How long is a session?", "How long is a reset token valid?", True),
        ("How long is a session?", "After how many minutes do sessions end?", False),
        ("Which currency?", "Which currencies do we accept?", False),
        ("谁可以解锁账户", "哪些角色可以解锁账户", False),
        ("谁可以解锁账户", "是否保存卡号", True),
    ],
)
def test_a_rewording_keeps_the_telling_words(one, other, unrelated):
    assert is_unrelated(one, other) == is_unrelated(other, one) == unrelated


@pytest.mark.parametrize(("question", "iteration"), [(NEW, 1), (NEW, 6), (REWORDED, 1)])
def test_old_blocks_and_rows_do_not_close_or_answer(checkout, question, iteration):
    for kind in (RefineQuestion, AnswerGap, AcceptGap):
        assert checkout.apply(checkout.edit(kind, "G-002")) == ["written"]
    checkout.ask(question, iteration)
    gap = checkout.gaps()["G-002"]
    assert (gap.question, gap.status, gap.acceptance) == (question, "pending", None)
    assert (gap.attempts, gap.restart_iteration, gap.why_open) == ((), None, "")


@pytest.mark.parametrize(("question", "iteration"), [(OLD.upper(), 1), (REWORDED, 5)])
def test_the_block_stands_for_its_own_question(checkout, question, iteration):
    checkout.apply(checkout.edit(AcceptGap, "G-002"))
    checkout.ask(question, iteration)
    assert checkout.gaps()["G-002"].status == "known_gap"


def test_a_row_does_not_keep_the_acceptance_of_its_last_question(checkout):
    checkout.apply(checkout.edit(AcceptGap, "G-002"))
    checkout.change(INDEX_PATH, OLD, NEW)
    assert checkout.gaps()["G-002"].status == "pending"
    assert checkout.apply(checkout.edit(AcceptGap, "G-002", reason="Other")) == ["written"]
    assert checkout.gaps()["G-002"].acceptance.reason == "Other"


def test_a_typed_block_may_put_the_issue_in_its_own_words(checkout):
    checkout.put(SPEC_PATH, f"{SPEC}\n[KNOWN GAP: G-002]\n**Issue**: Support roles are undefined\n")
    assert checkout.gaps()["G-002"].status == "known_gap"


def test_a_row_without_a_question_goes_by_its_requirement(tmp_path):
    spec = SPEC.replace("\n## Notes", "- **FR-012**: Cards are stored\n\n## Notes")
    checkout = Checkout(tmp_path, spec=spec, index=INDEX)
    checkout.apply(checkout.edit(RefineQuestion), checkout.edit(AcceptGap))
    late = checkout.edit(AnswerGap, seen_status="pending")
    checkout.put(INDEX_PATH, INDEX.replace("FR-003", "FR-012"))
    gap = checkout.gaps()["G-001"]
    assert (gap.question, gap.status, gap.attempts) == ("Cards are stored", "clarifying", ())
    assert checkout.apply(late) == ["refused"]


@pytest.mark.parametrize("kind", [AnswerGap, AcceptGap, ResolveGap, RefineQuestion])
@pytest.mark.parametrize(
    ("question", "iteration", "result"),
    [(NEW, 4, "refused"), (REWORDED, 1, "refused"), (REWORDED, 5, "written"), (OLD, 1, "written")],
)
def test_an_edit_is_written_only_onto_its_question(checkout, kind, question, iteration, result):
    edit = checkout.edit(kind, "G-002")
    checkout.ask(question, iteration)
    before = checkout.files()
    assert checkout.apply(edit) == [result]
    assert (checkout.files() == before) == (result == "refused")


def test_an_edit_that_was_written_is_not_finished_on_the_next_question(checkout):
    edit = checkout.edit(AcceptGap, "G-002")
    checkout.apply(edit)
    checkout.ask(NEW, 1)
    assert checkout.apply(edit) == ["present"]
    assert checkout.gaps()["G-002"].status == "pending"


def test_control_codes_in_a_question_do_not_reach_the_spec(checkout):
    checkout.ask("Who \x1b[31mcan\x1b[0m \u202eunlock?", 4)
    checkout.apply(checkout.edit(AcceptGap, "G-002"))
    assert "**Issue**: Who can unlock?\n" in checkout.text(SPEC_PATH)
    assert checkout.gaps()["G-002"].acceptance
