"""Finds and reads the specs of a repository."""

import hashlib
import re
from pathlib import Path

from msgspec.structs import replace

from stalework.repository import git
from stalework.repository.files import UnreadableError, clean, fingerprint
from stalework.repository.formats.spec_kit.ages import dated
from stalework.repository.formats.spec_kit.folders import FOLDER, SpecFolder, find_folders
from stalework.repository.formats.spec_kit.index import LOOP_STATE, QUEUES, Index
from stalework.repository.formats.spec_kit.markers import ID_PREFIX, IN_PLAN
from stalework.repository.formats.spec_kit.spec import Spec
from stalework.repository.markdown import words
from stalework.repository.page import Page
from stalework.repository.report import Report
from stalework.repository.snapshot import GapFacts, Problem, Reading, SpecFacts
from stalework.repository.text import read_text

_HOMES_NAMED = 3
_LONGEST_STATUS = 40
_SIGNS_OF_AN_INDEX = re.compile(r"gap id|loop status", re.IGNORECASE)


def read_specs(root: Path, *, known: str = "", in_git: bool = True) -> Reading[SpecFacts]:
    found, problems = find_folders(root)
    homes = sorted({folder.path.rpartition("/")[0] for folder in found})
    origin = ", ".join(f"{home}/" for home in homes[:_HOMES_NAMED] or [FOLDER])
    origin += " and more" if homes[_HOMES_NAMED:] else ""
    reading: Reading[SpecFacts] = Reading(origin=clean(origin), problems=problems)
    paths = [f"{root}/{path}" for folder in found for path in folder.files]
    if paths and not problems and (files := fingerprint(paths)):
        mark = git.history_mark(root, homes) if in_git and git.find_top(root) else ""
        reading.fingerprint = hashlib.sha256(f"{files} {mark}".encode()).hexdigest()
        if known == reading.fingerprint:
            return replace(reading, state="unchanged")
    history = git.read_history(root, homes) if in_git and found else git.History()
    places: dict[str, str] = {}
    for folder in found:
        if places.setdefault(folder.id, folder.path) != folder.path:
            message = f"It is not read, as {places[folder.id]} has the same id. Rename one of them."
            reading.problems.append(Problem(path=clean(folder.path), message=clean(message)))
        elif spec := _read_spec(root, folder, reading.problems, history):
            reading.items.append(spec)
    if history.trouble:
        reading.fingerprint = ""  # Git may answer next time.
    return reading.concluded()


def find_spec_files(root: Path) -> list[str]:
    return [folder.spec or folder.index for folder in find_folders(root)[0]]


def _read_spec(
    root: Path, files: SpecFolder, problems: list[Problem], history: git.History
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
    plan_report = Report(clean(files.plan))
    gaps = dated(root, files.spec, list(spec.gaps.values()), history, spec_report)
    gaps += _plan_markers(root, files.plan, history, plan_report)
    problems += index_report.problems + spec_report.problems + plan_report.problems
    if not spec_page and not index.recognised:
        return None
    return SpecFacts(
        id=files.id,
        title=spec.title,
        spec_path=spec_report.path,
        index_path=index_path,
        loop_status=words(index.state("Loop Status").partition("(")[0])[:_LONGEST_STATUS],
        iteration=index.iterations["spec"],
        max_iterations=index.max_iterations,
        last_activity_at=index.last_activity_at,
        termination_reason=index.state("Termination Reason"),
        gaps=tuple({gap.id: gap for gap in gaps}.values()),
        committed_at=max(filter(None, map(history.commits.get, files.files)), default=None),
        complete=spec_report.complete and index_report.complete and plan_report.complete,
    )


def _read_page(root: Path, path: str, report: Report, *, may_be_empty: bool = False) -> Page | None:
    if not path:
        return None
    try:
        text = read_text(root, path).text
        if not (text.strip() or may_be_empty):
            raise UnreadableError("it is empty")
        return Page(text)
    except UnreadableError as error:
        report.unreadable(error)
        return None


def _plan_markers(root: Path, path: str, history: git.History, report: Report) -> list[GapFacts]:
    """Spec Kit makes an empty plan when it has no template for one."""
    if not (page := _read_page(root, path, report, may_be_empty=True)):
        return []
    plan = Spec(page, Index(Page(""), Report("")), report)
    gaps = [gap for gap in plan.gaps.values() if gap.id.startswith(ID_PREFIX)]
    return [replace(gap, id=IN_PLAN + gap.id) for gap in dated(root, path, gaps, history, report)]
