"""A small repository on disk, and the edits that tests apply to it."""

import json
from datetime import UTC, datetime, timedelta
from itertools import count

from stalework.repository.edits import (
    AcceptGap,
    AnswerGap,
    FlagGaps,
    GapEdit,
    PendingEdit,
    RecordAdvice,
    RefineQuestion,
    ReopenGap,
    ResolveGap,
    ResumeLoop,
    StopLoop,
)
from stalework.repository.formats.acis.read import read_goals
from stalework.repository.formats.base import Round
from stalework.repository.formats.spec_kit.read import read_specs
from stalework.repository.write import apply_orders

SPEC_PATH = "specs/001-login/spec.md"
INDEX_PATH = "specs/001-login/.workflow/index.md"
GOAL_PATH = "docs/acis/goals/lint.json"
PROGRESS_PATH = "docs/acis/state/progress/lint.json"

SPEC = """\
# Feature Specification: Sign-in

## Requirements

- **FR-003**: Failed sign-ins are handled
- **FR-007**: Sessions end after [NEEDS CLARIFICATION: How long is a session?]

## Notes

The end.
"""

INDEX = """\
# Workflow

## Priority Loop State

| Field | Value |
|-------|-------|
| **Loop Status** | clarifying |
| **Current Iteration** | 4 / 10 |
| **Last Activity** | 2026-01-15T10:30:00Z |

## Gap Priority Queue

| Priority | Gap ID | CHK Source | FR Reference | Status | First Seen | Stale Count |
|----------|--------|------------|--------------|--------|------------|-------------|
| Critical | G-001 | CHK015 | FR-003 | clarifying | Iter 1 | 3 |
| Important | G-002 | CHK022 | FR-009 | pending | Iter 2 | 2 |
"""

GOAL = {
    "id": "lint",
    "source": {"severity": "High", "original_comment": "No lint errors"},
    "detection": {"command": "lint --count"},
    "target": {"type": "zero"},
    "progress": {"status": "in_progress", "iterations": 2},
}

DECISIONS = [AnswerGap, AcceptGap, ResolveGap, RefineQuestion, StopLoop, ResumeLoop, FlagGaps]

_DEFAULTS = {
    AnswerGap: {"answer": "Lock after five tries"},
    AcceptGap: {"reason": "Needs a trial", "decision": "Decide while building"},
    ResolveGap: {"note": "See the plan"},
    ReopenGap: {"note": "It matters now", "seen_status": "known_gap"},
    RefineQuestion: {
        "attempt": 2,
        "of": 3,
        "previous_answer": "Show an error",
        "shortfall": "Too vague",
        "suggestions": ("Which text?", "Where?"),
    },
    StopLoop: {"gaps": ("G-001",)},
    ResumeLoop: {},
    FlagGaps: {"stale": ("G-001",), "warning": ("G-002",)},
}


def index_asking(question, iteration=4, at="2026-01-15T10:30:00Z", status="pending"):
    """An index whose one gap, G-002, was first seen in iteration 1."""
    state = INDEX.partition("| Priority |")[0].replace("4 / 10", f"{iteration} / 10")
    return state.replace("2026-01-15T10:30:00Z", at) + (
        "| Gap ID | Priority | Status | First Seen | Question |\n|-|-|-|-|-|\n"
        f"| G-002 | Critical | {status} | Iter 1 | {question} |\n"
    )


class Checkout:
    def __init__(self, root, *, spec=None, index=None):
        self.root = root
        self._minutes = count()
        for path, content in ((SPEC_PATH, spec), (INDEX_PATH, index)):
            if content is not None:
                self.put(path, content)

    def put(self, path, content):
        content = json.dumps(content, indent=2) if isinstance(content, dict) else content
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(content.encode() if isinstance(content, str) else content)

    def text(self, path):
        return (self.root / path).read_bytes().decode()

    def change(self, path, old, new):
        assert old in self.text(path)
        self.put(path, self.text(path).replace(old, new))

    def ask(self, *args, **given):
        """Rewrite the index as a loop does, keeping its history."""
        history = "".join(self.text(INDEX_PATH).partition("\n## Gap Resolution History")[1:])
        self.put(INDEX_PATH, index_asking(*args, **given) + history)

    def files(self):
        return {path: path.read_bytes() for path in self.root.rglob("*") if path.is_file()}

    def specs(self):
        return read_specs(self.root, in_git=False)

    def spec(self):
        (spec,) = self.specs().items
        return spec

    def gaps(self):
        return {gap.id: gap for gap in self.spec().gaps}

    def marker(self):
        (marker,) = (gap for gap in self.spec().gaps if gap.phase == "marker")
        return marker

    def goal(self):
        (goal,) = read_goals(self.root).items
        return goal

    def edit(self, kind, gap="G-001", **given):
        """An edit about the repository as it is now, a minute later than the last one."""
        spec = self.spec()
        fields = {"spec_path": spec.spec_path, "index_path": spec.index_path, "iteration": 4}
        if issubclass(kind, GapEdit):
            seen = self.gaps()[gap]
            fields |= {"gap": gap, "phase": seen.phase, "question": seen.question}
            fields |= {"seen_status": seen.status, "references": seen.references}
        return kind(**self._signed() | fields | _DEFAULTS[kind] | given)

    def advice(self, *consultations, guidance=None, **given):
        fields = {"goal": "lint", "progress_path": PROGRESS_PATH} | self._signed() | given
        return RecordAdvice(consultations=consultations, guidance=guidance, **fields)

    def outcomes(self, *edits, write=True):
        orders = [PendingEdit(change=number, edit=edit) for number, edit in enumerate(edits)]
        return apply_orders(Round(self.root, write), orders)

    def apply(self, *edits, write=True):
        return [outcome.result for outcome in self.outcomes(*edits, write=write)]

    def _signed(self):
        start = datetime(2026, 2, 1, 9, 0, 0, 123456, UTC)
        return {"at": start + timedelta(minutes=next(self._minutes)), "by": "lead@example.com"}
