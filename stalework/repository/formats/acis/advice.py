"""Works out what a consultation's advice changes in a goal's progress file."""

import json
import posixpath
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from stalework.repository import splice
from stalework.repository.edits import RecordAdvice
from stalework.repository.files import UnreadableError
from stalework.repository.formats.acis.document import Node, parse_object
from stalework.repository.formats.acis.folders import CONFIG, find_folders
from stalework.repository.formats.acis.read import read_goals
from stalework.repository.report import Report, quoted
from stalework.repository.rewrite import EditRefusedError, NotNowError, Rewrite, open_target
from stalework.repository.snapshot import GoalFacts

CONSULTATIONS, GUIDANCE = "stuck_consultations", "next_fix_guidance"


def advice_members(edit: RecordAdvice) -> dict[str, Any]:
    """The keys that the edit gives a file which has neither of them."""
    members = {CONSULTATIONS: list(edit.consultations) or None, GUIDANCE: edit.guidance}
    return {key: value for key, value in members.items() if value is not None}


def combined(earlier: RecordAdvice, later: RecordAdvice) -> RecordAdvice:
    """One edit that leaves the file as the two would."""
    entries: dict[object, dict[str, Any]] = {}
    for entry in (*earlier.consultations, *later.consultations):
        entries[_identity(entry)] = entries.get(_identity(entry), {}) | entry
    return replace(later, consultations=tuple(entries.values()))


def advice_rewrites(root: Path, edit: RecordAdvice) -> list[Rewrite]:
    path = edit.progress_path
    _check_path(root, path)
    target = open_target(root, path)
    if target.file:
        text = target.file.text
    else:
        goal = _current_goal(root, edit.goal)
        path = goal.progress_path
        target = open_target(root, path)
        text = target.file.text if target.file else _new_file(goal)
    try:
        advised = _advised(text, combined(edit, edit))
    except UnreadableError as error:
        raise NotNowError(f"{path} cannot be read: {error}.") from error
    return [] if advised == text else target.rewrites(advised)


def _check_path(root: Path, path: str) -> None:
    report = Report(CONFIG)
    if posixpath.dirname(path) in find_folders(root, report).progress and path.endswith(".json"):
        return
    if report.problems:
        raise NotNowError(str(report.problems[0]))
    raise EditRefusedError(f"{quoted(path)} is not a progress file, so it is not written.")


def _new_file(goal: GoalFacts) -> str:
    """With every key that ACIS's schema requires. Measuring is left to the loop."""
    measurement = {
        "command": goal.command,
        "currentValue": "" if goal.current is None else goal.current,
        "targetValue": "" if goal.target is None else goal.target,
        "status": "pending",
    }
    lists = ("iterations", "iterationEpisodes", "architecturalConstraints", "complexityEvidence")
    members = {"goalId": goal.id, "currentMeasurement": measurement} | dict.fromkeys(lists, ())
    return splice.spell(members, "  ") + "\n"


def _current_goal(root: Path, name: str) -> GoalFacts:
    reading = read_goals(root)
    if goal := next((goal for goal in reading.items if goal.id == name), None):
        return goal
    if not reading.complete:
        raise NotNowError(f"The goal {name} was not found. {reading.problems[0]}")
    raise EditRefusedError(f"The goal {name} is no longer in the repository.")


def _advised(text: str, edit: RecordAdvice) -> str:
    document = parse_object(text)
    owner = Node(document, Report("")).get("goalId", "goal_id").text()
    if owner and owner != edit.goal:
        raise EditRefusedError(f"{edit.progress_path} is now about the goal {quoted(owner)}.")
    wanted = json.loads(splice.spell(advice_members(edit), None))
    if CONSULTATIONS in wanted:
        text = _with_consultations(text, document.get(CONSULTATIONS), wanted[CONSULTATIONS])
    if document.get(GUIDANCE) == wanted.get(GUIDANCE):
        return text
    if GUIDANCE in wanted:
        return splice.put(text, [GUIDANCE], wanted[GUIDANCE])
    return splice.remove(text, [GUIDANCE])


def _with_consultations(text: str, present: object, wanted: list[dict[str, Any]]) -> str:
    if present is None:
        return splice.put(text, [CONSULTATIONS], wanted)
    if not isinstance(present, list):
        raise EditRefusedError(f"{CONSULTATIONS} in the progress file is not a list.")
    positions = {_identity(entry): position for position, entry in enumerate(present)}
    for added, entry in enumerate(wanted):
        position = positions.get(_identity(entry))
        if position is None:
            text = splice.put(text, [CONSULTATIONS, len(present) + added], entry)
            continue
        for key, value in entry.items():
            if key not in present[position] or present[position][key] != value:
                text = splice.put(text, [CONSULTATIONS, position, key], value)
    return text


def _identity(entry: object) -> object:
    """Its iteration and time, however they are spelled."""
    if not isinstance(entry, dict):
        return None
    node = Node(entry, Report(""))
    return node.get("triggered_at_iteration").count(), node.get("timestamp").time()
