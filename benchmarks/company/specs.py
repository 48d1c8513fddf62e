"""Workflow indexes with many gaps, and texts that are far too long."""

import time
from pathlib import Path

from django.utils import timezone

from stalework.models import Change
from stalework.services.patrol import patrol
from stalework.services.projects.settings import register


def write_spec(root: Path, gaps: int, question: str = "What limits the export") -> None:
    """A gap in five is new, one is at the warning level, and the rest are stale."""
    rows = "".join(
        f"| Important | G-{n:04} | {question} {n}? | pending | Iter {n % 5 + 1} |\n"
        for n in range(gaps)
    )
    folder = root / "specs" / "001-feature"
    folder.mkdir(parents=True)
    (folder / "spec.md").write_text("# Feature Specification: Export\n")
    (folder / "index.md").write_text(
        "## Priority Loop State\n\n| Field | Value |\n|---|---|\n| Loop Status | clarifying |\n"
        "| Current Iteration | 5 / 10 |\n\n## Gap Priority Queue\n\n"
        f"| Priority | Gap ID | Question | Status | First Seen |\n|---|---|---|---|---|\n{rows}"
    )
