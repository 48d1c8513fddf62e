"""When a file's markers were written, as far as git can tell."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec.structs import replace

from stalework.repository import git
from stalework.repository.decoding import TextFile
from stalework.repository.files import UnreadableError
from stalework.repository.page import Page
from stalework.repository.report import Report
from stalework.repository.snapshot import GapFacts

_SHALLOW = "this is a shallow clone, so they may be older than they seem. Run git fetch --unshallow"


Locate = Callable[[Page], Mapping[str, int]]
"""The line of each marker in a page, by id."""


def dated(
    root: Path,
    path: str,
    gaps: list[GapFacts],
    history: git.History,
    report: Report,
    locate: Locate,
) -> list[GapFacts]:
    waiting = [gap.id for gap in gaps if gap.phase == "marker" and gap.status == "pending"]
    if not waiting:
        return gaps
    written: dict[str, git.Line] = {}
    trouble = history.trouble
    try:
        if path in history.commits:
            written = _lines_of_markers(git.blame(root, path), locate)
    except git.GitError as error:
        trouble = str(error)
    if history.is_shallow and any(written[name].is_oldest for name in waiting if name in written):
        trouble = _SHALLOW
    if trouble:
        report.cannot_judge(f"The ages of its markers cannot be known: {trouble}.")
    return [
        replace(gap, first_seen_at=line.at, commit=line.commit)
        if (line := written.get(gap.id))
        else gap
        for gap in gaps
    ]


def _lines_of_markers(blamed: list[git.Line], locate: Locate) -> dict[str, git.Line]:
    """Matched by id in the committed text, so that uncommitted edits around one do not count."""
    try:
        file = TextFile.decode(b"\n".join(line.text for line in blamed))
        page = Page(file.text)
    except UnreadableError:
        return {}
    # Git ends a line at every line feed byte, whatever the encoding and the line endings.
    git_lines = [0]
    for line in re.findall(r"[^\r\n]*+(?:\r\n|\r|\n)", file.text + "\n"):
        git_lines.append(git_lines[-1] + file.encode(line).count(b"\n"))
    return {
        name: blamed[min(git_lines[number], len(blamed) - 1)]
        for name, number in locate(page).items()
    }
