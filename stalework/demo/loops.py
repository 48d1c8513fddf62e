"""Writes the files that agents' loops write, and keeps what Stalework wrote in them."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stalework.demo.stage import Stage
from stalework.demo.tracker import write
from stalework.models import Gap, Goal
from stalework.repository.times import format_time

_INDEX = """\
# Workflow: {title}

## Priority Loop State

| Field | Value |
|-------|-------|
| **Loop Status** | clarifying |
| **Current Iteration** | 0 / 10 |
| **Last Activity** | |

## Gap Priority Queue

| Gap ID | Status | Priority | FR Reference | Question | First Seen | Resolution |
|--------|--------|----------|--------------|----------|------------|------------|

## Gap Resolution History

| Gap ID | Iteration | Action | Details | Timestamp |
|--------|-----------|--------|---------|-----------|
"""


class SpecFile:
    """A spec with numbered requirements."""

    def __init__(self, stage: Stage, key: str, title: str, requirements: Sequence[str]) -> None:
        self.stage, self.key, self.folder = stage, key, stage.root / "specs" / key
        listed = "".join(f"- **FR-{n:03}**: {text}\n" for n, text in enumerate(requirements, 1))
        text = f"# Feature Specification: {title}\n\n## Requirements\n\n{listed}"
        write(self.folder / "spec.md", text)

    def mark(self, requirement: int, question: str) -> None:
        marker = rf"\g<0> [NEEDS CLARIFICATION: {question}]"
        _replace(self.folder / "spec.md", rf"^- \*\*FR-{requirement:03}.*", marker)

    def gaps(self, **which: str) -> list[Gap]:
        return list(self.stage.project.gaps.filter(spec__key=self.key, **which))


class SpecLoop(SpecFile):
    """A spec with a loop that asks questions about it."""

    def __init__(self, stage: Stage, key: str, title: str, requirements: Sequence[str]) -> None:
        super().__init__(stage, key, title, requirements)
        self.iteration, self.index = 0, self.folder / ".workflow" / "index.md"
        write(self.index, _INDEX.format(title=title))
        self.iterate()

    def iterate(self) -> None:
        self.iteration += 1
        self._state("Current Iteration", f"{self.iteration} / 10")
        self._state("Last Activity", format_time(self.stage.now))

    def ask(self, gap: str, priority: str, requirement: int, question: str) -> None:
        cells = (priority, f"FR-{requirement:03}", question, f"Iter {self.iteration}", "")
        self._add_row("Gap Priority Queue", gap, "pending", *cells)

    def answer(self, gap: str, answer: str, shortfall: str) -> None:
        self.set_status(gap, "clarifying")
        cells = ("answered", f'"{answer}" - {shortfall}', format_time(self.stage.now))
        self._add_row("Gap Resolution History", gap, str(self.iteration), *cells)

    def set_status(self, gap: str, status: str) -> None:
        _replace(self.index, rf"^\| {gap} \|[^|]*", f"| {gap} | {status} ")

    def drop(self, gap: str) -> None:
        _replace(self.index, rf"^\| {gap} \|.*\n", "")

    def finish(self) -> None:
        self._state("Loop Status", "completed")

    def _state(self, name: str, value: str) -> None:
        _replace(self.index, rf"^\| \*\*{name}\*\* \|.*", f"| **{name}** | {value} |")

    def _add_row(self, section: str, *cells: str) -> None:
        _replace(self.index, rf"^## {section}\n\n(?:\|.*\n)+", rf"\g<0>| {' | '.join(cells)} |\n")


def _replace(path: Path, pattern: str, replacement: str) -> None:
    text = path.read_text(encoding="utf-8")
    write(path, re.sub(pattern, replacement, text, count=1, flags=re.MULTILINE))


class FixLoop:
    """An ACIS goal, and the progress of the loop that works on it."""

    def __init__(
        self, stage: Stage, key: str, summary: str, *, severity: str, command: str, target: int
    ) -> None:
        self.stage, self.key, self.target = stage, key, target
        goal = {
            "id": key,
            "source": {"severity": severity, "original_comment": summary},
            "detection": {"command": command},
            "target": {"type": "threshold" if target else "zero", "count": target},
        }
        write(stage.root / f"docs/acis/goals/{key}.json", json.dumps(goal, indent=2))
        self._path = stage.root / f"docs/acis/state/progress/{key}.json"
        write(self._path, json.dumps({"goalId": key, "iterations": []}))

    @property
    def goal(self) -> Goal:
        return self.stage.project.goals.get(key=self.key)

    def attempt(self, value: int, approach: str, why: str = "") -> None:
        result = "achieved" if value == self.target else "not-achieved"
        earlier = self._progress()["iterations"]
        entry = {"number": len(earlier) + 1, "action": approach, "result": result, "value": value}
        self.note(
            iterations=[*earlier, entry | {"notes": why, "timestamp": format_time(self.stage.now)}],
            currentMeasurement={
                "currentValue": value,
                "targetValue": self.target,
                "status": result,
            },
        )

    def note(self, **fields: Any) -> None:
        write(self._path, json.dumps(self._progress() | fields, indent=2))

    def _progress(self) -> Any:
        return json.loads(self._path.read_text(encoding="utf-8"))
