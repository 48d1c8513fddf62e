"""The `.ralph/` folder of ralph-claude-code: a plan, a status and a circuit breaker."""

import posixpath
import re
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from stalework.repository import splice
from stalework.repository.checkboxes import find_checkboxes
from stalework.repository.edits import RecordAdvice, Result, StopGoal
from stalework.repository.files import UnreadableError
from stalework.repository.formats.base import Passage, Round
from stalework.repository.formats.loops.base import LoopFormat
from stalework.repository.formats.loops.lists import Entry, line_of, list_goal
from stalework.repository.formats.loops.place import Place, mark
from stalework.repository.formats.loops.worktrees import Copy
from stalework.repository.page import Page
from stalework.repository.rewrite import NotNowError, open_target
from stalework.repository.snapshot import IterationFacts
from stalework.repository.times import format_time, parse_time
from stalework.rules.measures import Gauge
from stalework.rules.verdict import latest

PLANS = ("fix_plan.md", "@fix_plan.md")
STATUS, BREAKER, ANALYSIS = "status.json", ".circuit_breaker_state", ".response_analysis"
LONGEST_PAUSE = timedelta(hours=1)
"""It waits this long at a limit of the API, and writes nothing meanwhile."""

_OPTIONAL = {"optional", "future", "future_enhancements", "nice_to_have"}
_MEMBER = re.compile(r'"(\w++)"\s*+:\s*+(?:"((?>(?:[^"\\]++|\\.)*))"|(\d{1,9})\b)')
_STOPPED = {"state": "OPEN", "reason": "Stopped from Stalework"}


class RalphFolder(LoopFormat):
    label = "ralph-claude-code loops"
    description = "The plan, the status and the circuit breaker of ralph-claude-code."
    patterns = (".ralph/fix_plan.md", ".ralph/@fix_plan.md", ".ralph/status.json", "@fix_plan.md")
    companions = (*PLANS, STATUS, BREAKER, ANALYSIS)
    edits = (RecordAdvice, StopGoal)

    def locate(self, folder: Path) -> list[str]:
        """Older versions keep the same files in the root."""
        found = super().locate(folder)
        return [path for path in self.patterns if path in found][:1]

    def name(self, place: Place) -> str:
        return ".ralph"

    def advice_file(self, place: Place) -> str:
        return "PROMPT.md"

    def parse(self, place: Place) -> Copy | None:
        plan = place.first(PLANS)
        page = Page(place.text(plan))
        entries = _entries(page)
        status, breaker = _members(place, STATUS), _members(place, BREAKER)
        if "status" not in status or "loop_count" not in place.text(STATUS):
            status = {}
        if not (status or "state" in breaker or any(each.done for each in entries)):
            return None
        title = line_of(page.headings[0].title) if page.headings else "Ralph's plan"
        copy = list_goal(place, entries, summary=title)
        if not place.has("PROMPT.md"):
            copy.goal.advice_note = f"Have the loop's prompt read {place.beside('PROMPT.md')}."
        if not entries:
            copy.goal.status, copy.goal.current, copy.goal.target = "in_progress", None, None
        if status or "state" in breaker:
            _add_loop(copy, status, breaker)
        else:
            copy.goal.last_iteration_at = place.changed_at(plan)
        return copy

    def stop(self, place: Place, edit: StopGoal, round_: Round) -> Result:
        """The loop asks its breaker after each iteration."""
        target = open_target(place.tree.folder, place.beside(BREAKER))
        text = target.file.text if target.file else ""
        try:
            for key, value in (_STOPPED | {"opened_at": format_time(edit.at)}).items():
                text = splice.put(text, [key], value)
        except (ValueError, IndexError) as error:
            raise NotNowError(f"{place.beside(BREAKER)} is not valid JSON.") from error
        return self.save(target.rewrites(text), round_)

    def preview(self, edit: RecordAdvice | StopGoal) -> list[Passage]:
        if isinstance(edit, RecordAdvice):
            return super().preview(edit)
        path = posixpath.join(posixpath.dirname(edit.goal_path), BREAKER)
        hint = "Merge these keys into the file's object, or press Ctrl-C in the loop's terminal."
        return [Passage(path=path, text=splice.spell(_STOPPED, "  "), hint=hint)]


def _entries(page: Page) -> list[Entry]:
    """Without the open ones that the loop does not wait for."""
    optional: set[int] = set()
    for position, heading in enumerate(page.headings):
        if heading.name in _OPTIONAL:
            ends = (h.line for h in page.headings[position + 1 :] if h.level <= heading.level)
            optional.update(range(heading.line, next(ends, len(page.lines))))
    boxes = (box for box in find_checkboxes(page) if box.done or box.line not in optional)
    return [Entry(line_of(box.text), box.done) for box in boxes]


def _members(place: Place, name: str) -> dict[str, str]:
    """A shell script writes these files and escapes nothing, so they are not always JSON."""
    text = place.text(name)
    if place.has(name) and not text.strip():
        raise UnreadableError(f"{name} is empty")
    found = reversed(_MEMBER.findall(text))
    return {key: line_of(words.replace("\\n", " ")) or number for key, words, number in found}


def _add_loop(copy: Copy, status: dict[str, str], breaker: dict[str, str]) -> None:
    """The status may say `running` long after the breaker has opened."""
    goal, place, state = copy.goal, copy.place, status.get("status", "").lower()
    is_open = breaker.get("state", "").upper() == "OPEN"
    goal.gauge = Gauge.TICKS
    has_plan = goal.target is not None
    goal.progress_mark = mark(len(copy.done) if has_plan else breaker.get("last_progress_loop"))
    goal.iteration = max(_count(status, "loop_count"), _count(breaker, "current_loop"))
    goal.progress_iteration = max(goal.iteration - _count(breaker, "consecutive_no_progress"), 0)
    if has_plan and not copy.done:  # The breaker takes any changed file for progress.
        goal.progress_iteration = 0
    goal.iterations = ()
    with suppress(UnreadableError):
        analysis = _members(place, ANALYSIS)
        if 0 < (number := _count(analysis, "loop_number")) <= goal.iteration:
            done = IterationFacts(number=number, approach=analysis.get("work_summary", ""))
            goal.iterations = (done,)
    at = latest(_time(status.get("timestamp", "")), _time(breaker.get("last_change", "")))
    goal.last_iteration_at = at = at or place.changed_at(*place.written)
    if state == "completed" or goal.status == "achieved":
        goal.status = "achieved" if goal.status == "achieved" else "completed"
    elif is_open or state == "halted":
        why = breaker.get("reason") if is_open else status.get("exit_reason", "").replace("_", " ")
        goal.status = "blocked"
        goal.blockers = f"{why or 'It has halted'}. Run `ralph --reset-circuit`, and start it again"
    elif state != "stopped" and goal.iteration:
        goal.running_at = at and at + LONGEST_PAUSE * (state == "paused")
        goal.can_stop = "state" in breaker


def _count(members: dict[str, str], key: str) -> int:
    written = members.get(key, "")
    return int(written) if written.isdecimal() and len(written) < 10 else 0


def _time(written: str) -> datetime | None:
    with suppress(ValueError):
        return parse_time(written)
    return None
