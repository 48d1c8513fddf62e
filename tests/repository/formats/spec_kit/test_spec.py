import json
from datetime import UTC, datetime

import pytest

from tests.support.checkout import INDEX, SPEC, Checkout
from tests.support.samples import SAMPLES, needs_samples

MARKER = "[NEEDS CLARIFICATION: How long?]"


def questions(tmp_path, text):
    return [gap.question for gap in Checkout(tmp_path, spec=text).spec().gaps]


@pytest.mark.parametrize(
    "text",
    [
        MARKER,
        "[needs clarification - How long?]",
        "[NEEDS CLARIFICATION\N{FULLWIDTH COLON}How long?]",
        "**[NEEDS CLARIFICATION: How long?]**",
        "[**NEEDS CLARIFICATION:** How long?]",
        "[NEEDS CLARIFICATION: How\n  long?]",
        "\\[NEEDS CLARIFICATION: How long?\\]",
        "[NEEDS CLARIFICATION: How long?\n\nLater [text]",
        f"{MARKER} and again {MARKER}",
        f"```\nnever closed\n{MARKER}",
        f"<!-- never closed\n{MARKER}",
        f"`<!--` {MARKER} `-->`",
        f"- about ~~5\n- {MARKER} or ~~6",
    ],
)
def test_a_marker_is_found_however_it_is_spelled(tmp_path, text):
    assert questions(tmp_path, text) == ["How long?"]


@pytest.mark.parametrize(
    "text",
    [
        "No [NEEDS CLARIFICATION] markers remain",
        "[NEEDS CLARIFICATION: specific question]",
        "[NEEDS CLARIFICATION: ...]",
        f"````\n```\n{MARKER}\n````",
        f"- item\n  ~~~\n  {MARKER}\n  ~~~",
        f"<!-- one\n\n{MARKER} -->",
        f"- ~~old\n  {MARKER}~~",
        "- **FR-007**: System MUST retain user data for "
        "[NEEDS CLARIFICATION: retention period not specified]",
    ],
)
def test_what_only_looks_like_a_marker_is_skipped(tmp_path, text):
    assert questions(tmp_path, text) == []


def test_brackets_may_nest_in_a_question(tmp_path):
    assert questions(tmp_path, "[NEEDS CLARIFICATION: [a] or [b]?] end") == ["[a] or [b]?"]


def test_a_markers_id_depends_only_on_its_question(tmp_path):
    first = Checkout(tmp_path, spec=f"Once {MARKER}").marker()
    assert Checkout(tmp_path, spec=f"\n\nNow {MARKER.lower()}").marker().id == first.id


@pytest.mark.parametrize(
    ("note", "status"),
    [
        ("- Q: how long → A: An hour", "resolved"),
        ("- **Q**: How long? -> **A**: An hour", "resolved"),
        ("- Q: How long?\n  - A: An hour", "resolved"),
        ("- Q: How long? → A:", "pending"),
        ("- Q: How wide? → A: A metre", "pending"),
        ("- ~~Q: How long? → A: An hour~~", "pending"),
        ("[KNOWN GAP: KG-1]\n**Issue**: How long?", "known_gap"),
    ],
)
def test_an_answer_or_a_known_gap_block_closes_a_marker(tmp_path, note, status):
    assert Checkout(tmp_path, spec=f"{MARKER}\n\n{note}\n").marker().status == status


@pytest.mark.parametrize("gap", ["G-001", "G-099"])
def test_a_known_gap_block_is_an_acceptance_with_or_without_a_row(tmp_path, gap):
    block = (
        f"[KNOWN GAP: {gap}]\n**Issue**: Failures\n**Reason**: Later\n"
        "**Decision**: The team\nproposes\n**Documented**: Iteration 3, 2024-01-15\n"
    )
    found = Checkout(tmp_path, spec=f"{SPEC}\n{block}", index=INDEX).gaps()[gap]
    accepted = found.acceptance
    assert (found.status, accepted.reason) == ("known_gap", "Later")
    assert (accepted.decision, accepted.iteration) == ("The team proposes", 3)
    assert accepted.at == datetime(2024, 1, 15, tzinfo=UTC)


@pytest.mark.parametrize(
    ("header", "index", "gap"),
    [
        ("C3.1] ⚠️ (Attempt 2 of 3)", INDEX, "G-001"),
        ("C3.1] for G-002", INDEX, "G-002"),
        (
            "C3.1]",
            INDEX.replace("Stale Count", "Clarification").replace("| 2 |", "| C3.1 |"),
            "G-002",
        ),
    ],
)
def test_a_clarification_block_gives_its_gap_a_question(tmp_path, header, index, gap):
    block = (
        f"[CLARIFICATION: {header}\n**Question**: What on failure?\n"
        '**Previous Answer**: "Show an error"\n**Why Still Open**: Too vague\n\nSay more.\n'
    )
    gaps = Checkout(tmp_path, spec=block, index=index).gaps().values()
    (found,) = (each for each in gaps if each.question == "What on failure?")
    assert (found.id, found.why_open) == (gap, "Too vague")
    assert [attempt.answer for attempt in found.attempts] == ["Show an error"]


@needs_samples
def test_real_specs_have_the_expected_open_markers(tmp_path):
    expected = json.loads((SAMPLES / "expected.json").read_text())["specs"]
    for name, counts in expected.items():
        gaps = Checkout(tmp_path, spec=(SAMPLES / "specs" / name).read_bytes()).spec().gaps
        assert sum(gap.status == "pending" for gap in gaps) == counts["open_markers"], name
