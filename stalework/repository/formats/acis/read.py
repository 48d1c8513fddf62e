"""Finds and reads the goals of a repository."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from msgspec.structs import replace

from stalework.repository.files import UnreadableError, clean, fingerprint
from stalework.repository.formats.acis.document import Node
from stalework.repository.formats.acis.facts import goal_facts
from stalework.repository.formats.acis.folders import CONFIG, find_folders, read_document
from stalework.repository.report import Report, quoted
from stalework.repository.snapshot import LONGEST_KEY, GoalFacts, Reading
from stalework.repository.text import list_folder

_GOAL_KEYS = {"id", "source", "detection", "target", "progress"}
_PROGRESS_KEYS = {"goalId", "goal_id", "iterations", "currentMeasurement"}


@dataclass(frozen=True)
class _File:
    path: str
    document: Node


def read_goals(root: Path, *, known: str = "") -> Reading[GoalFacts]:
    reports = [Report(CONFIG)]
    folders = find_folders(root, reports[0])
    goal_paths = _json_files(root, [folders.goals], reports)
    progress_paths = _json_files(root, folders.progress, reports)
    reading: Reading[GoalFacts] = Reading(origin=f"{folders.goals}/")
    if (goal_paths or progress_paths) and not any(report.problems for report in reports):
        reading.fingerprint = fingerprint(
            f"{root}/{p}" for p in (CONFIG, *goal_paths, *progress_paths)
        )
        if known and known == reading.fingerprint:
            return replace(reading, state="unchanged")
    goals = _by_id(root, goal_paths, ("id",), _GOAL_KEYS, reports)
    progress = _by_id(root, progress_paths, ("goalId", "goal_id"), _PROGRESS_KEYS, reports)
    in_use = folders.progress[0]
    if progress_paths and not folders.is_progress_set:
        in_use = posixpath.dirname(progress_paths[0])
    nothing = _File("", Node(None, reports[0]))
    for name in sorted(goals.keys() | progress.keys()):
        goal, steps = goals.get(name, nothing), progress.get(name, nothing)
        facts = goal_facts(name, goal.document, steps.document)
        facts.goal_path = clean(goal.path)
        facts.progress_path = clean(steps.path or f"{in_use}/{quote(name, safe=' ')}.json")
        reading.items.append(facts)
    reading.problems = list({str(p): p for r in reports for p in r.problems}.values())
    return reading.concluded()


def find_goal_files(root: Path) -> list[str]:
    folders = find_folders(root, Report(CONFIG))
    return _json_files(root, [folders.goals, *folders.progress], [])


def _json_files(root: Path, folders: Sequence[str], reports: list[Report]) -> list[str]:
    paths = []
    for folder in folders:
        try:
            names = list_folder(root, folder)
        except UnreadableError as error:
            reports.append(Report(folder))
            reports[-1].unreadable(error)
            continue
        wanted = (name for name in names if name.endswith(".json") and not name.startswith("."))
        paths += [posixpath.normpath(f"{folder}/{name}") for name in wanted]
    return paths


def _by_id(
    root: Path, paths: list[str], id_keys: tuple[str, ...], keys: set[str], reports: list[Report]
) -> dict[str, _File]:
    """The readable files by their goal's id, which is the file's name if it states none."""
    files: dict[str, _File] = {}
    for path in paths:
        reports.append(report := Report(path))
        if (document := read_document(root, report)) is None:
            continue
        name = document.get(*id_keys).text() or clean(PurePosixPath(path).stem)
        if all(document.get(key).value is None for key in keys):
            report.add(f"It has none of the keys {', '.join(sorted(keys))}.")
        elif len(name) > LONGEST_KEY:
            report.add(f"The id {quoted(name)} is longer than {LONGEST_KEY} characters.")
        elif name in files:
            report.add(f"{name} is also in {files[name].path}, which is read instead.")
        else:
            files[name] = _File(path, document)
    return files
