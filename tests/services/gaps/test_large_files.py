"""Many gaps cost no more readings of their files, and a line that is too long loses nothing."""

from datetime import timedelta

import pytest
from django.utils import timezone
from msgspec.structs import replace

from stalework.models import Change, Escalation, Gap
from stalework.queries.projects.health import outlook_of
from stalework.repository import page
from stalework.repository.edits import AnswerGap, RefineQuestion
from stalework.repository.markdown import LONGEST_LINE
from stalework.repository.read import read_repository
from stalework.services.patrol import patrol
from stalework.services.projects.settings import register
from tests.support.checkout import INDEX, INDEX_PATH, SPEC, SPEC_PATH, Checkout
from tests.support.gaps import connect, run_patrol

LONG = "word " * (LONGEST_LINE // 4)


def index_of(gaps):
    """Every other gap is stale, and the rest are at the warning level."""
    rows = (f"| G-{n} | What of {n}? | pending | Iter {1 + n % 2} |\n" for n in range(gaps))
    return (
        "## Priority Loop State\n\n| Field | Value |\n|---|---|\n| Current Iteration | 4 / 10 |\n\n"
        "## Gap Priority Queue\n\n| Gap ID | Question | Status | First Seen |\n|---|---|---|---|\n"
    ) + "".join(rows)


def test_a_first_patrol_reads_the_files_as_often_for_many_gaps_as_for_few(
    db, clock, tmp_path, monkeypatch
):
    hide, readings = page._hide_fences_and_comments, []
    monkeypatch.setattr(
        page, "_hide_fences_and_comments", lambda lines: readings.append(1) or hide(lines)
    )
    counts = []
    for gaps in (4, 16):
        checkout = Checkout(tmp_path / f"with-{gaps}", spec=SPEC, index=index_of(gaps))
        patrol(register(checkout.root, write=True, now=timezone.now()), now=timezone.now())
        assert checkout.text(INDEX_PATH).count("| escalated |") == gaps / 2
        assert checkout.text(SPEC_PATH).count("[CLARIFICATION: G-") == gaps / 2
        counts.append(len(readings))
        readings.clear()
    assert counts[0] == counts[1]
    assert not Change.objects.pending().exists()


def test_refinements_made_together_leave_what_they_would_one_by_one(tmp_path):
    spec = SPEC + "\n[CLARIFICATION: G-3]\n**Question**: What of 3?\n\n## Later\n\nText\n"
    together, apart = (Checkout(tmp_path / n, spec=spec, index=index_of(6)) for n in "ab")
    first = [
        together.edit(
            RefineQuestion,
            f"G-{n}",
        )
        for n in range(6)
    ]
    first.append(replace(first[0], gap="G-gone"))
    later = [replace(each, at=each.at + timedelta(1), suggestions=("A", "B")) for each in first]
    for edits in (first[1:4], [later[2], first[0], *later[3:], first[1], later[1]]):
        looked = [apart.outcomes(edit, write=False)[0].result for edit in edits]
        assert together.apply(*edits, write=False) == looked
        results = together.apply(*edits)
        assert results == [apart.apply(edit)[0] for edit in edits]
        assert together.text(SPEC_PATH) == apart.text(SPEC_PATH)
    assert {*results} == {"written", "refused", "present"}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (INDEX_PATH, f"## Gap Priority Queue\n| G-1 | {LONG} |"),
        (SPEC_PATH, f"# Spec\n[NEEDS CLARIFICATION: {LONG}]"),
        ("openspec/changes/export/design.md", f"## Open Questions\n- {LONG}?"),
        (".planning/STATE.md", f"## Blockers\n- {LONG}"),
        (".ralph/fix_plan.md", f"# Plan\n- [ ] {LONG}"),
    ],
    ids=["index", "spec", "questions", "blockers", "tasks"],
)
def test_a_line_that_is_too_long_is_refused_by_its_place(tmp_path, path, text):
    checkout = Checkout(tmp_path)
    checkout.put(".ralph/status.json", '{"status": "running", "loop_count": 1}')
    checkout.put(path, text)
    readings = read_repository(tmp_path).readings.values()
    [problem] = [problem for each in readings for problem in each.problems]
    assert path.rpartition("/")[2] in str(problem)
    assert "line 2 has 250,0" in problem.message
    assert not problem.warning


def test_its_gaps_stay_escalated_and_nothing_is_called_clear(project, clock, tmp_path):
    checkout = connect(project, tmp_path)
    gaps, escalations = Gap.objects.present(), Escalation.objects.unresolved().filter(kind="gap")
    before = gaps.count(), escalations.count()
    checkout.put(INDEX_PATH, f"{INDEX}| {LONG} |\n")
    run_patrol(project, 2)
    assert (gaps.count(), escalations.count()) == before > (0, 0)
    assert checkout.text(INDEX_PATH) == f"{INDEX}| {LONG} |\n"
    assert outlook_of([project], now=timezone.now()).doubts


def test_an_embedded_image_does_not_count(tmp_path):
    image = f"![](data:image/png;base64,{'A' * LONGEST_LINE})"
    checkout = Checkout(tmp_path, spec=f"# Spec\n{image} [NEEDS CLARIFICATION: Which colour?]\n")
    assert checkout.marker().question == "Which colour?"


def test_no_such_line_is_written(tmp_path):
    checkout = Checkout(tmp_path, spec=SPEC, index=INDEX)
    [outcome] = checkout.outcomes(checkout.edit(AnswerGap, answer=LONG))
    assert (outcome.result, "the limit is 200,000" in outcome.reason) == ("refused", True)
    assert checkout.text(SPEC_PATH) == SPEC
