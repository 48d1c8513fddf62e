"""Lists that a loop works through: stories, features and tasks."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from stalework.repository.checkboxes import find_checkboxes
from stalework.repository.decoding import readable
from stalework.repository.files import UnreadableError
from stalework.repository.formats.loops.advice import PATTERNS
from stalework.repository.formats.loops.base import LoopFormat
from stalework.repository.formats.loops.place import Place, mark
from stalework.repository.formats.loops.worktrees import Copy
from stalework.repository.markdown import fold, words
from stalework.repository.page import Page
from stalework.repository.snapshot import GoalFacts, IterationFacts, Snippet
from stalework.rules.goals import ACHIEVED_STATUSES, DROPPED_STATUSES
from stalework.rules.measures import Gauge

LONGEST_TITLE, OPEN_SHOWN = 200, 10

_LISTS = ("userstories", "stories", "features", "tasks", "items", "requirements", "tests")
_FLAGS = ("passes", "passing", "passed", "pass", "complete", "completed", "done", "implemented")
_TITLES = ("title", "name", "description", "story", "feature", "task")
_DONE = ACHIEVED_STATUSES | DROPPED_STATUSES | {"true", "yes", "1", *_FLAGS, "merged", "shipped"}
_OPEN = {"pending", "todo", "open", "in_progress", "not_started", "blocked", "failing", "failed"}
_LOOKS_LIKE_ONE = re.compile(r"""["'](?:userStories|passes)["']""")


@dataclass(frozen=True)
class Entry:
    title: str
    done: bool
    priority: float = math.inf
    """The loop takes the lowest first."""


def list_goal(place: Place, entries: Sequence[Entry], **facts: Any) -> Copy:
    """Each entry that is done counts as an iteration, and the value is how many are open."""
    done = [each.title for each in entries if each.done]
    waiting = [e.title for e in sorted(entries, key=lambda e: e.priority) if not e.done]
    steps = (
        IterationFacts(number=n, result="success", value=len(entries) - n, approach=title)
        for n, title in enumerate(done, 1)
    )
    upcoming = Snippet(path="Still open", code="\n".join(waiting[:OPEN_SHOWN]))
    goal = GoalFacts(
        id="",
        status="in_progress" if waiting else "achieved",
        gauge=Gauge.ITEMS,
        metric="items open",
        direction="lower",
        target=0,
        current=len(waiting),
        iteration=len(done),
        progress_iteration=len(done),
        iterations=tuple(steps),
        snippets=(upcoming,) if waiting else (),
        **facts,
    )
    return Copy(place, goal, frozenset(done))


def line_of(value: object) -> str:
    return fold(readable(str(value)))[:LONGEST_TITLE] if isinstance(value, str | int) else ""


class JsonList(LoopFormat):
    has_common_name = True
    noun: ClassVar[str]

    def advice_file(self, place: Place) -> str:
        return place.first(self.companions)

    def parse(self, place: Place) -> Copy | None:
        if place.written and not place.text().strip():
            raise UnreadableError("it is empty")  # Its log says that it was a loop's.
        document = _document(place.text())
        items = max(_lists(document), key=_rank, default=(0, []))[1]
        if not items:
            return None
        top = _lowered(document) if isinstance(document, dict) else {}
        entries = [Entry(_title(each), _is_done(each), _priority(each)) for each in items]
        log = self.advice_file(place)
        has_log = log in place.written
        changed_at = place.changed_at(place.name, *[log] * has_log)
        # People keep lists with a status by hand. A flag that has been set is a loop's doing.
        is_driven = has_log or any(_flag(each) and _is_done(each) for each in items)
        project = _first(top, "project", "projectname", "name", "title")
        about = ": ".join(filter(None, (project, _first(top, "description"))))
        note = f"Have the loop's prompt tell each iteration to read {place.beside(log)}."
        return list_goal(
            place,
            entries,
            summary=about or f"The {self.noun} in {line_of(place.path)}",
            edition=mark(_first(top, "branchname") or entries[0].title),
            last_iteration_at=changed_at,
            running_at=changed_at if is_driven else None,
            advice_note="" if has_log else readable(note),
        )


class StoryList(JsonList):
    label = "story lists"
    description = "The prd.json that a Ralph script works through, one story an iteration."
    noun = "stories"
    patterns = (
        "prd.json", "ralph/prd.json", ".ralph/prd.json", "*/ralph/prd.json", "tasks/prd.json",
        "plans/prd.json", "scripts/prd.json", "docs/prd.json", "*/scripts/ralph/prd.json",
    )  # fmt: skip
    companions = ("progress.txt", "progress.md")
    advice_section = PATTERNS


class FeatureList(JsonList):
    label = "feature lists"
    description = "The feature_list.json that a long-running coding agent works through."
    noun = "features"
    patterns = ("feature_list.json",)
    companions = ("claude-progress.txt", "claude-progress.md", "progress.txt", "progress.md")


class TaskList(LoopFormat):
    label = "task lists"
    description = "The tasks.md of a Spec Kit feature, once its first task is ticked."
    patterns = ("specs/*/tasks.md", "specs/*/*/tasks.md", ".specify/specs/*/tasks.md")
    has_common_name = True

    def advice_file(self, place: Place) -> str:
        return place.name

    def parse(self, place: Place) -> Copy | None:
        page = Page(place.text())
        entries = [Entry(line_of(box.text), box.done) for box in find_checkboxes(page)]
        if not any(each.done for each in entries):
            return None
        return list_goal(
            place,
            entries,
            summary=line_of(page.headings[0].title if page.headings else place.path),
            last_iteration_at=place.changed_at(),
            advice_note="No loop reads this list by itself. Run /speckit.implement again.",
        )


def _document(text: str) -> object:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        if not _LOOKS_LIKE_ONE.search(text):
            return None
        place = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise UnreadableError(f"it is not valid JSON{place}") from error


def _lists(value: object, name: str = "", depth: int = 0) -> Iterator[tuple[Any, list[Any]]]:
    """Each list of things that are done or not, with how likely it is to be the loop's."""
    if depth > 3:
        return
    if isinstance(value, dict):
        for key, member in _lowered(value).items():
            yield from _lists(member, key, depth + 1)
    elif isinstance(value, list):
        items = [_lowered(each) for each in value if isinstance(each, dict)]
        is_named = name in _LISTS
        has_passes = any("passes" in each and _flag(each) for each in items)
        has_state = any(_flag(each) or _status(each) in _DONE | _OPEN for each in items)
        if has_passes or (has_state and (is_named or not name) and any(map(_title, items))):
            yield (has_passes, is_named, len(items)), items
        # Phases, epics and categories have their own lists.
        parts = [max(_lists(each, "", depth + 1), key=_rank, default=None) for each in items]
        if not has_passes and (found := [part for part in parts if part]):
            joined = [item for _, part in found for item in part]
            yield (*max(map(_rank, found))[:2], len(joined)), joined


def _rank(found: tuple[Any, list[Any]]) -> Any:
    return found[0]


def _lowered(members: dict[str, Any]) -> dict[str, Any]:
    return {words(key).replace("_", ""): value for key, value in members.items()}


def _first(members: dict[str, Any], *keys: str) -> str:
    return next(filter(None, (line_of(members.get(key)) for key in keys)), "")


def _title(item: dict[str, Any]) -> str:
    return f"{_first(item, 'id')} {_first(item, *_TITLES)}".strip()


def _priority(item: dict[str, Any]) -> float:
    return given if isinstance(given := item.get("priority"), int | float) else math.inf


def _flag(item: dict[str, Any]) -> str:
    return words(_first(item, *_FLAGS))


def _status(item: dict[str, Any]) -> str:
    return words(_first(item, "status", "state"))


def _is_done(item: dict[str, Any]) -> bool:
    return (_flag(item) or _status(item)) in _DONE
