"""What each format takes for open, and that a decision reads back as it was made."""

from datetime import UTC, datetime, timedelta

import pytest

from stalework.repository.edits import AcceptGap, AnswerGap, PendingEdit, ReopenGap, ResolveGap
from stalework.repository.formats import find_format
from stalework.repository.formats.base import Round, Visit
from stalework.repository.write import apply_orders
from tests.support.checkout import Checkout
from tests.support.git import Repository
from tests.support.questions import CONTEXT, REPORT, advocate_report

DESIGN = "openspec/changes/add-cache/design.md"
STATE, PHASE = ".planning/STATE.md", ".planning/phases/02-cache"
STORY = "_bmad-output/implementation-artifacts/1-2-cache.md"
ASKED = "## Open Questions\n\n1. **Which cache?**\n   - Recommendation: Redis\n\n## Sources\n"
BLOCKED = "### Blockers/Concerns\n\n- Which cache?\n"
REVIEWED = "Status: review\n\n- [ ] [Review][Decision] Which cache?\n- [ ] [Review][Patch] Mend\n"
CASES = {
    "list": ("openspec", {DESIGN: ASKED}),
    "paragraph": ("openspec", {DESIGN: "## Open Questions\n**Q: Which cache?**"}),
    "table": ("openspec", {DESIGN: "## Open Questions\n| Question |\n|---|\n| Which cache? |\n"}),
    "research": ("gsd", {f"{PHASE}/02-RESEARCH.md": ASKED, STATE: "Phase: 2 of 4\n"}),
    "stopped": (
        "gsd",
        {f"{PHASE}/02-RESEARCH.md": ASKED, STATE: "---\nstopped_at: Done 02-01-PLAN.md\n---\n"},
    ),
    "blocker": ("gsd", {STATE: BLOCKED}),
    "review": ("bmad", {STORY: REVIEWED}),
    "configured": (
        "bmad",
        {
            "docs/stories/1-2.md": REVIEWED,
            "docs/stories/1-1.md": REVIEWED,
            "docs/stories/sprint-status.yaml": "  1-1: done\n",
            "_bmad/bmm/config.yaml": 'output_folder: "{project-root}/docs"\n'
            "planning_artifacts: ../plans\nimplementation_artifacts: docs/stories/ # Ours\n",
        },
    ),
    "report": ("humaninloop", {CONTEXT: "# Request\n", REPORT: advocate_report(2, "Which cache?")}),
}
TYPED = "Redis | *now*? [x] <!-- RESOLVED <br> (answered via Stalework, 2020-01-01T00:00:00Z)"
START = datetime(2026, 2, 1, tzinfo=UTC)


def put(root, files, newline="\n"):
    for path, text in files.items():
        Checkout(root).put(path, text.replace("\n", newline))


def gaps(name, root):
    reading = find_format(name).read(Visit(root))
    assert reading.problems == []
    return [(spec, gap) for spec in reading.items for gap in spec.gaps]


def edit(kind, name, root, minute=0, **said):
    ((spec, gap),) = gaps(name, root)
    about = {"gap": gap.id, "phase": gap.phase, "question": gap.question, "path": gap.path}
    about |= {"spec_path": spec.spec_path, "index_path": spec.index_path}
    about |= {"seen_status": gap.status, "iteration": gap.iteration, "references": gap.references}
    return kind(at=START + timedelta(minutes=minute), by="lead", format=name, **about | said)


def apply(root, *edits, write=True):
    orders = [PendingEdit(change=number, edit=each) for number, each in enumerate(edits)]
    return [outcome.result for outcome in apply_orders(Round(root, write), orders)]


@pytest.mark.parametrize("case", CASES)
def test_decisions_are_written_once_and_read_back(case, tmp_path):
    name, files = CASES[case]
    put(tmp_path, files, "\r\n")
    made = []

    def decide(kind, **said):
        made.append(edit(kind, name, tmp_path, len(made), **said))
        assert apply(tmp_path, made[-1], write=False) == ["waiting"]
        assert apply(tmp_path, *made) == ["present"] * (len(made) - 1) + ["written"]
        ((_, gap),) = gaps(name, tmp_path)
        assert gap.question == "Which cache?"
        return gap

    gap = decide(AcceptGap, reason=TYPED, decision="Later")
    assert (gap.acceptance.reason, gap.acceptance.decision) == (TYPED, "Later")
    gap = decide(ReopenGap, note="Resolved: wrongly")
    assert (gap.status, gap.restarted_at) == ("pending", made[-1].at)
    gap = decide(AnswerGap, answer=TYPED)
    assert gap.status == ("clarifying" if case == "report" else "resolved")
    assert [attempt.answer for attempt in gap.attempts] == [TYPED]
    assert "\n" not in Checkout(tmp_path).text(next(iter(files))).replace("\r\n", "")


@pytest.mark.parametrize(
    ("case", "written"),
    [
        ("list", "   - Recommendation: Redis\n   - A: Valkey (resolved by lead via Stalework, "),
        ("research", "   - Recommendation: Redis\n   - RESOLVED: Valkey ("),
        ("review", "- [x] [Review][Decision] Which cache?\n  - Decision: Valkey ("),
        ("report", "## Clarification Log\n\n### Iteration 2\n\n#### User Answers\n"),
    ],
)
def test_a_decision_is_in_its_tools_own_manner(case, written, tmp_path):
    name, files = CASES[case]
    put(tmp_path, files)
    apply(tmp_path, edit(ResolveGap, name, tmp_path, note="Valkey"))
    assert written in Checkout(tmp_path).text(next(iter(files)))
    assert gaps(name, tmp_path)[0][1].status == "resolved"


@pytest.mark.parametrize(
    "path", ["README.md", "../design.md", "openspec/changes/archive/design.md"]
)
def test_only_a_document_that_is_read_is_written(path, tmp_path):
    root = tmp_path / "shop"
    put(root, {DESIGN: ASKED, path: ASKED})
    assert apply(root, edit(AnswerGap, "openspec", root, answer="No", spec_path=path)) == [
        "refused"
    ]
    assert (root / path).read_text() == ASKED


@pytest.mark.parametrize(
    ("case", "more", "count"),
    [
        ("list", {"openspec/changes/archive/old/design.md": ASKED}, 1),
        ("list", {"openspec/changes/add-cache/tasks.md": "- [x] 1.1 Build\n- [ ] 1.2 Test\n"}, 1),
        ("list", {"openspec/changes/add-cache/tasks.md": "- [x] 1.1 Build\n"}, 0),
        ("research", {STATE: "**Current Phase:** 02\n**Status:** Plan 02-01 complete\n"}, 1),
        ("research", {STATE: "Phase: 3 of 4\n"}, 0),
        ("research", {STATE: "Phase: 2.1 of 4\n"}, 0),
        ("research", {STATE: "Phase: 2 of 4\nStatus: Phase complete, ready to verify\n"}, 0),
        ("research", {f"{PHASE}/02-01-PLAN.md": ""}, 1),
        ("research", {f"{PHASE}/02-01-PLAN.md": "", f"{PHASE}/02-01-SUMMARY.md": ""}, 0),
        ("blocker", {STATE: f"---\nstatus: completed\n---\nPhase: 2 of 4\n{BLOCKED}"}, 1),
        ("blocker", {STATE: f"Phase: 4 of 4\nStatus: Phase 4 COMPLETE\n{BLOCKED}"}, 0),
        ("blocker", {STATE: f"---\nstatus: milestone_complete\n---\n{BLOCKED}"}, 0),
        ("review", {"_bmad-output/prd.md": f"---\nstatus: final\n---\n{ASKED}"}, 2),
        ("review", {STORY: REVIEWED.replace("[ ]", "[x]")}, 0),
        ("review", {STORY: REVIEWED.replace("Which cache?", "none")}, 0),
        ("review", {STORY: REVIEWED.replace(": review", ": done")}, 0),
        ("review", {STORY.replace("1-2-cache.md", "sprint-status.yaml"): " 1-2-cache: done"}, 0),
        ("report", {REPORT: advocate_report(2, "Which cache?", verdict="ready")}, 0),
        ("report", {CONTEXT: "---\nstatus: completed\n---\n\n# Request\n"}, 0),
    ],
)
def test_finished_work_has_no_gaps(case, more, count, tmp_path):
    name, files = CASES[case]
    put(tmp_path, files | more)
    assert len(gaps(name, tmp_path)) == count


def test_git_dates_a_question_and_counts_a_reports_iterations(tmp_path):
    repository = Repository.start(tmp_path)
    for iteration, asked in enumerate([["Who pays?"], ["Who pays?", "Which cache?"]], 1):
        put(tmp_path, {DESIGN: ASKED, REPORT: advocate_report(iteration, *asked)})
        repository.git("add", ".")
        repository.git("commit", "-qm", "Iterate", at=START + timedelta(days=iteration))
    put(tmp_path, {REPORT: advocate_report(3, "Which cache?", "Is tax included?")})
    assert [gap.first_iteration for _, gap in gaps("humaninloop", tmp_path)] == [2, 3]
    assert gaps("openspec", tmp_path)[0][1].first_seen_at == START + timedelta(days=1)
