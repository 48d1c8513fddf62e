"""Finds and reads the specs of a repository."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from stalework.repository import git
from stalework.repository.decoding import TextFile
from stalework.repository.files import UnreadableError, clean, fingerprint
from stalework.repository.formats.spec_kit.index import LOOP_STATE, QUEUES, Index
from stalework.repository.formats.spec_kit.markers import find_markers
from stalework.repository.formats.spec_kit.page import Page
from stalework.repository.formats.spec_kit.spec import Spec
from stalework.repository.markdown import words
from stalework.repository.report import Report
from stalework.repository.snapshot import GapFacts, Problem, Reading, SpecFacts
from stalework.repository.text import list_folder, read_text

FOLDER = "specs"
SPEC_NAME = "spec.md"
INDEX_NAMES = (".workflow/index.md", "index.md")

_LONGEST_STATUS = 40
_SIGNS_OF_AN_INDEX = re.compile(r"gap id|loop status", re.IGNORECASE)


@dataclass(frozen=True)
class _Files:
    name: str
    spec: str
    index: str


def read_specs(root: Path, *, known: str = "", in_git: bool = True) -> Reading[SpecFacts]:
    found, problems = _find(root)
    reading: Reading[SpecFacts] = Reading(origin=f"{FOLDER}/", problems=problems)
    paths = [f"{root}/{path}" for files in found for path in (files.spec, files.index) if path]
    if paths and not problems:
        reading.fingerprint = fingerprint(paths)
        if known and known == reading.fingerprint:
            return replace(reading, state="unchanged")
    for files in found:
        spec = _read_spec(root, files, reading.problems, in_git=in_git)
        reading.items += [spec] if spec else []
    return reading.concluded()


def find_spec_files(root: Path) -> list[str]:
    return [files.spec or files.index for files in _find(root)[0]]


def _find(root: Path) -> tuple[list[_Files], list[Problem]]:
    problems: list[Problem] = []

    def names_in(folder: str) -> list[str]:
        try:
            return list_folder(root, folder)
        except UnreadableError as error:
            report = Report(folder)
            report.unreadable(error)
            problems.extend(report.problems)
            return []

    found = []
    for name in names_in(FOLDER):
        folder = f"{FOLDER}/{name}"
        names = names_in(folder)
        if ".workflow" in names:
            names += [f".workflow/{inner}" for inner in names_in(f"{folder}/.workflow")]
        index = next((f"{folder}/{index}" for index in INDEX_NAMES if index in names), "")
        spec = f"{folder}/{SPEC_NAME}" if SPEC_NAME in names else ""
        if spec or index:
            found.append(_Files(name, spec, index))
    return found, problems


def _read_spec(
    root: Path, files: _Files, problems: list[Problem], *, in_git: bool
) -> SpecFacts | None:
    """None when neither of its files gives anything."""
    spec_report, index_report = Report(clean(files.spec)), Report(clean(files.index))
    spec_page = _read_page(root, files.spec, spec_report)
    index_page = _read_page(root, files.index, index_report)
    index = Index(index_page or Page(""), index_report)
    index_path = index_report.path
    if index_page and not index.recognised:
        is_meant = ".workflow/" in files.index and "{{" not in index_page.text
        if is_meant or _SIGNS_OF_AN_INDEX.search(index_page.text):
            index_report.add(f"It has no `## {LOOP_STATE}` or `## {QUEUES['spec']}` section.")
        else:
            index_path = ""
    spec = Spec(spec_page or Page(""), index, spec_report)
    problems += index_report.problems + spec_report.problems
    if not spec_page and not index.recognised:
        return None
    gaps = list(spec.gaps.values())
    return SpecFacts(
        id=clean(files.name),
        title=spec.title,
        spec_path=spec_report.path,
        index_path=index_path,
        loop_status=words(index.state("Loop Status").partition("(")[0])[:_LONGEST_STATUS],
        iteration=index.iterations["spec"],
        max_iterations=index.max_iterations,
        last_activity_at=index.last_activity_at,
        termination_reason=index.state("Termination Reason"),
        gaps=tuple(_dated(root, files.spec, gaps) if in_git else gaps),
        complete=spec_report.complete and index_report.complete,
    )


def _read_page(root: Path, path: str, report: Report) -> Page | None:
    if not path:
        return None
    try:
        text = read_text(root, path).text
        if not text.strip():
            raise UnreadableError("it is empty")
        return Page(text)
    except UnreadableError as error:
        report.unreadable(error)
        return None


def _dated(root: Path, path: str, gaps: list[GapFacts]) -> list[GapFacts]:
    if not any(gap.phase == "marker" and gap.status == "pending" for gap in gaps):
        return gaps
    written = _when_markers_were_written(root, path)
    return [replace(gap, first_seen_at=written.get(gap.id, gap.first_seen_at)) for gap in gaps]


def _when_markers_were_written(root: Path, path: str) -> dict[str, datetime | None]:
    """Matched by id in the committed text, so that uncommitted edits around one do not count."""
    blamed = git.blame(root, path)
    try:
        file = TextFile.decode(b"\n".join(line for line, _ in blamed))
        page = Page(file.text)
    except UnreadableError:
        return {}
    # Git ends a line at every line feed byte, whatever the encoding and the line endings.
    git_lines = [0]
    for line in re.findall(r"[^\r\n]*+(?:\r\n|\r|\n)", file.text + "\n"):
        git_lines.append(git_lines[-1] + file.encode(line).count(b"\n"))
    return {
        name: blamed[min(git_lines[marker.line], len(blamed) - 1)][1]
        for name, marker in find_markers(page).items()
    }
