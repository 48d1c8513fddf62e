import pytest

from stalework.repository.edits import (
    AcceptGap,
    AnswerGap,
    FlagGaps,
    RefineQuestion,
    ReopenGap,
    ResolveGap,
    ResumeLoop,
    StopLoop,
)
from stalework.repository.times import same_time
from tests.support.checkout import INDEX, INDEX_PATH, SPEC, SPEC_PATH, Checkout


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path, spec=SPEC, index=INDEX)


def test_accepting_writes_the_block_and_the_row(checkout):
    assert checkout.apply(checkout.edit(AcceptGap)) == ["written"]
    assert checkout.text(SPEC_PATH) == SPEC + (
        "\n## Known Gaps\n\n[KNOWN GAP: G-001]\n**Issue**: Failed sign-ins are handled\n"
        "**Reason**: Needs a trial\n**Decision**: Decide while building\n"
        "**Documented**: Iteration 4, 2026-02-01\n"
        "**Accepted**: 2026-02-01T09:00:00.123Z by lead@example.com via Stalework\n"
    )
    assert "| known_gap | Iter 1 | 3 | Decide while building |\n" in checkout.text(INDEX_PATH)
    assert (checkout.gaps()["G-001"].status, checkout.specs().problems) == ("known_gap", [])


def test_answering_restarts_the_count_and_is_an_attempt(checkout):
    edit = checkout.edit(AnswerGap)
    checkout.apply(edit)
    gap = checkout.gaps()["G-001"]
    assert "| clarifying | Iter 4 | 0 |" in checkout.text(INDEX_PATH)
    assert (gap.restart_iteration, gap.first_seen_at) == (4, None)
    assert same_time(gap.restarted_at, edit.at)
    assert [attempt.answer for attempt in gap.attempts] == [edit.answer]


def test_decisions_are_neither_attempts_nor_activity_of_the_loop(checkout):
    checkout.change(INDEX_PATH, "2026-01-15T10:30:00Z", "-")
    checkout.apply(checkout.edit(ResolveGap, note="Answer: in the plan"))
    gap = checkout.gaps()["G-001"]
    assert (gap.status, gap.attempts, checkout.spec().last_activity_at) == ("resolved", (), None)


def test_a_resolved_marker_is_closed_by_a_line_and_stays_in_the_text(checkout):
    checkout.apply(checkout.edit(ResolveGap, checkout.marker().id))
    assert checkout.text(SPEC_PATH).startswith(f"{SPEC}\n## Clarifications\n\n- Q: How long is")
    assert (checkout.marker().status, checkout.text(INDEX_PATH)) == ("resolved", INDEX)


def test_a_section_that_exists_is_added_to(checkout):
    earlier = "## Clarifications\n- Q: Who? → A: All\n"
    checkout.change(SPEC_PATH, "## Notes", f"{earlier}\n---\n\n## Notes")
    checkout.apply(checkout.edit(AnswerGap, checkout.marker().id, answer="An hour"))
    assert f"{earlier}- Q: How long is a session? → A: An hour\n\n---" in checkout.text(SPEC_PATH)


@pytest.mark.parametrize("which", ["queued", "marker", "block only"])
def test_reopening_strikes_the_block(checkout, which):
    gap = {"queued": "G-001", "marker": checkout.marker().id, "block only": "G-099"}[which]
    checkout.put(SPEC_PATH, f"{SPEC}\n### [KNOWN GAP: {gap}]\n- **Reason**: Later\n")
    edit = checkout.edit(ReopenGap, gap)
    assert checkout.apply(edit, edit) == ["written", "present"]
    assert f"### ~~[KNOWN GAP: {gap}]~~\n- ~~**Reason**: Later~~\n" in checkout.text(SPEC_PATH)
    assert checkout.gaps()[gap].status == "pending"
    assert same_time(checkout.gaps()[gap].restarted_at, edit.at)


def test_a_spec_without_text_is_decided_in_its_index(tmp_path):
    checkout = Checkout(tmp_path, index=INDEX)
    edits = checkout.edit(AcceptGap), checkout.edit(ReopenGap), checkout.edit(AcceptGap)
    assert checkout.apply(*edits, *edits) == ["written"] * 3 + ["present"] * 3
    assert checkout.gaps()["G-001"].status == "known_gap"


def test_a_reused_id_is_written_to_its_own_queue(checkout):
    checkout.put(INDEX_PATH, f"{INDEX}## Plan Gap Queue\n|Gap ID|Status|\n|-|-|\n|G-001|pending|")
    checkout.apply(checkout.edit(AcceptGap, "plan:G-001"))
    gaps = checkout.gaps()
    assert (gaps["G-001"].status, gaps["plan:G-001"].status) == ("clarifying", "known_gap")


@pytest.mark.parametrize("kind", [AnswerGap, AcceptGap, ReopenGap])
def test_an_edit_that_reached_only_the_spec_is_finished(checkout, kind):
    if kind is ReopenGap:
        checkout.apply(checkout.edit(AcceptGap))
    edit, index = checkout.edit(kind), checkout.text(INDEX_PATH)
    checkout.apply(edit)
    finished = checkout.files()
    checkout.put(INDEX_PATH, index)
    assert checkout.apply(edit) == ["written"]
    assert checkout.files() == finished


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [("G-001", "G-003", "no longer in"), ("FR-003 | clarifying", "FR-003 | resolved", "resolved")],
)
def test_a_gap_that_is_no_longer_as_seen_is_refused(checkout, old, new, reason):
    edit = checkout.edit(AcceptGap)
    checkout.change(INDEX_PATH, old, new)
    before = checkout.files()
    (outcome,) = checkout.outcomes(edit)
    assert (outcome.result, reason in outcome.reason) == ("refused", True)
    assert checkout.files() == before


def test_any_open_status_is_as_seen(checkout):
    assert checkout.apply(checkout.edit(AcceptGap, seen_status="escalated")) == ["written"]


def test_a_gap_missing_from_a_damaged_index_waits(checkout):
    edit = checkout.edit(AcceptGap)
    checkout.change(INDEX_PATH, "G-001", "")
    assert checkout.apply(edit) == ["waiting"]


def test_a_gap_has_one_refined_question_which_is_the_latest(checkout):
    edits = checkout.edit(RefineQuestion), checkout.edit(RefineQuestion, shortfall="No codes")
    assert checkout.apply(*edits, *edits) == ["written", "written", "present", "present"]
    assert checkout.text(SPEC_PATH).count("[CLARIFICATION: G-001] ⚠️ (Attempt 2 of 3)") == 1
    assert checkout.text(SPEC_PATH).count("- Which text?\n- Where?\n") == 1
    assert checkout.gaps()["G-001"].why_open == "No codes"


def test_the_loops_own_clarification_block_only_gains_suggestions(checkout):
    spec = f"{SPEC}\n[CLARIFICATION: C3.1]\n**Question**: What on failure?\n"
    checkout.put(SPEC_PATH, spec)
    checkout.apply(checkout.edit(RefineQuestion), checkout.edit(RefineQuestion))
    text = checkout.text(SPEC_PATH)
    assert text.startswith(spec)
    assert (text.count("[CLARIFICATION"), text.count("Which text?")) == (1, 1)


def test_a_loop_stops_and_resumes(checkout):
    checkout.apply(checkout.edit(StopLoop))
    spec = checkout.spec()
    assert (spec.loop_status, spec.termination_reason) == ("terminated", "stale_gaps_unresolved")
    checkout.apply(checkout.edit(ResumeLoop))
    assert (checkout.spec().loop_status, checkout.spec().termination_reason) == ("clarifying", "")


def test_flags_list_the_gaps_and_escalate_the_stale_ones(checkout):
    checkout.apply(checkout.edit(FlagGaps))
    flags = "| **Stale Gaps** | 1 (G-001) |\n| **Warning Gaps** | 1 (G-002) |\n"
    assert flags in checkout.text(INDEX_PATH)
    assert [gap.status for gap in checkout.spec().gaps[:2]] == ["escalated", "pending"]


def test_flags_spare_a_gap_whose_count_restarted(checkout):
    edit = checkout.edit(FlagGaps)
    checkout.change(INDEX_PATH, "Iter 1", "Iter 4")
    checkout.apply(edit)
    assert checkout.gaps()["G-001"].status == "clarifying"
    assert "Stale Gaps" not in checkout.text(INDEX_PATH)
