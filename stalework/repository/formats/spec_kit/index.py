"""A workflow index: its loops' state, its gap queues and their history."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from stalework.repository import cells
from stalework.repository.formats.spec_kit import history
from stalework.repository.markdown import plain, value, words
from stalework.repository.page import Page
from stalework.repository.report import Report, quoted
from stalework.repository.snapshot import LONGEST_KEY, GapFacts, Priority
from stalework.repository.tables import Row, Table, read_tables

Phase = Literal["spec", "plan", "tasks"]

LOOP_STATE = "Priority Loop State"
QUEUES: dict[Phase, str] = {
    "spec": "Gap Priority Queue",
    "plan": "Plan Gap Queue",
    "tasks": "Tasks Gap Queue",
}
STATES: dict[Phase, str] = {
    "spec": LOOP_STATE,
    "plan": "Plan Phase State",
    "tasks": "Tasks Phase State",
}

_SECTIONS = {words(title) for title in (*QUEUES.values(), *STATES.values(), history.TITLE)}
_CONFLICT = re.compile(r"<{7}(?: |$)")
_LISTED_GAP = re.compile(r"\s*+(?:[-*+]\s)?.{0,30}?\b[A-Z]{0,2}G-\d")


@dataclass
class QueuedGap:
    facts: GapFacts
    table: Table
    row: Row


class Index:
    """Reading a page reports its problems, so an index is read once, when it is made."""

    def __init__(self, page: Page, report: Report, *, with_gaps: bool = True) -> None:
        self.page = page
        self._report = report
        self._sections = _find_sections(page)
        self.states = {phase: self._fields(title) for phase, title in STATES.items()}
        self.iterations = {phase: self._iteration(phase) for phase in STATES}
        self.events = [history.read_event(row, report) for _, row in self._rows(history.TITLE)]
        self._events_by_gap = defaultdict(list)
        for event in self.events:
            for gap in {event.gap, *re.split(r"[,;]\s?", event.gap)}:
                self._events_by_gap[gap.casefold()].append(event)
        self.gaps = {gap.facts.id: gap for gap in self._queued_gaps()} if with_gaps else {}
        self.last_activity_at = self._last_activity()
        self._warn_of_conflict()
        self._warn_of_missing_iteration()
        self._report_misplaced_queue()

    @property
    def recognised(self) -> bool:
        return bool(self._sections)

    def tables(self, title: str) -> list[Table]:
        return [
            t for span in self._sections.get(words(title), ()) for t in read_tables(self.page, span)
        ]

    def events_of(self, gap: str) -> list[history.Event]:
        return self._events_by_gap.get(gap.casefold(), [])

    def state(self, name: str, phase: Phase = "spec") -> str:
        row = self.states[phase].get(words(name))
        return value(row.cells[1]) if row else ""

    @property
    def max_iterations(self) -> int | None:
        _, *limit = re.split("/| of ", self.state("Current Iteration"), maxsplit=1)
        return cells.count_in(limit[0] if limit else self.state("Max Iterations"))

    def _fields(self, title: str) -> dict[str, Row]:
        rows = (row for table in self.tables(title) for row in table.rows if len(row.cells) > 1)
        return {words(plain(row.cells[0])): row for row in rows}

    def _iteration(self, phase: Phase) -> int | None:
        names = ("Current Iteration", "Total Iterations", "Iteration")
        for name in names if phase == "spec" else (names[1], names[0], names[2]):
            if text := self.state(name, phase).partition("/")[0].strip():
                line = self.states[phase][words(name)].line
                return cells.read_count(text, name, line, self._report)
        return None

    def _last_activity(self) -> datetime | None:
        name = "Last Activity"
        stated = [
            cells.read_time(self.state(name, phase), name, row.line, self._report)
            for phase in STATES
            if (row := self.states[phase].get(words(name)))
        ]
        recorded = (event.at for event in self.events if event.at and not event.decision)
        return max(filter(None, stated), default=None) or max(recorded, default=None)

    def _rows(self, title: str) -> Iterator[tuple[Table, Row]]:
        tables = self.tables(title)
        for table in tables:
            if "gap_id" in table.columns:
                yield from ((table, row) for row in table.rows)
            elif table is tables[0] and not any("gap_id" in other.columns for other in tables):
                self._report.add(f"The table of {title} has no Gap ID column.", table.line + 1)
            elif "status" in table.columns:
                self._report.add("This table is not read: it has no Gap ID column.", table.line + 1)

    def _queued_gaps(self) -> Iterator[QueuedGap]:
        taken: Counter[str] = Counter()
        for phase, title in QUEUES.items():
            self._report_list_for_table(title)
            for table, row in self._rows(title):
                if name := self._name(table, row):
                    gap = self._gap(_unique(name, phase, taken), phase, row)
                    yield QueuedGap(gap, table, row)

    def _report_list_for_table(self, title: str) -> None:
        if self.tables(title):
            return
        for span in self._sections.get(words(title), ()):
            for number in span:
                if _LISTED_GAP.match(self.page.visible[number]):
                    self._report.add(f"This gap is not read: {title} must be a table.", number + 1)

    def _name(self, table: Table, row: Row) -> str:
        """The row's gap id; empty for a row that only fills an empty table, or is reported."""
        cell = row.markdown("gap_id")
        name = row["gap_id"] or (plain(cell) if "~~" in cell else "")
        if "{{" in cell or _is_filler(name, row):
            return ""
        if not name:
            self._report.add("This row has no Gap ID, so it is not read.", row.line + 1)
        elif len(name) > LONGEST_KEY - len("tasks::99999"):
            self._report.add(f"The Gap ID {quoted(name)} is too long.", row.line + 1)
            return ""
        elif any(extra.strip() for extra in row.cells[table.width :]):
            advice = "has more cells than its table has columns. Write a | in text as \\|."
            self._report.add(f"The row of {name} {advice}", row.line + 1)
        elif len(row.cells) <= table.columns.get("status", -1):
            self._report.add(f"The row of {name} ends before its Status.", row.line + 1)
        return name

    def _gap(self, name: str, phase: Phase, row: Row) -> GapFacts:
        events = self.events_of(name)
        sightings = [event for event in events if not event.decision]
        restarts = [e for e in events if e.decision in (history.ANSWERED, history.REOPENED)]
        return GapFacts(
            id=name,
            phase=phase,
            question=row["question"],
            priority=self._priority(name, row),
            status=self._status(name, row),
            references=", ".join(filter(None, (row["fr_reference"], row["chk_source"]))),
            iteration=self.iterations[phase],
            first_iteration=self._first_iteration(row, self.iterations[phase], sightings),
            first_seen_at=cells.time_in(row["first_seen"])
            or min((event.at for event in sightings if event.at), default=None),
            restart_iteration=restarts[-1].iteration if restarts else None,
            restarted_at=restarts[-1].at if restarts else None,
            attempts=tuple(history.attempts_in(events)),
            path=self._report.path,
            line=row.line + 1,
        )

    def _status(self, name: str, row: Row) -> str:
        if not row["gap_id"] and not row["status"]:
            return "resolved"  # The whole row is struck through.
        status = cells.status_of(row["status"])
        if status is None:
            message = (
                f"{name} has the unknown status {quoted(row['status'])}. It counts as pending."
            )
            self._report.add(message, row.line + 1, warning=True)
        return status or "pending"

    def _priority(self, name: str, row: Row) -> Priority:
        priority = cells.priority_of(row["priority"])
        if priority is None:
            said = quoted(row["priority"])
            message = f"{name} has the unknown priority {said}. It counts as Important."
            self._report.add(message, row.line + 1, warning=True)
        return priority or "important"

    def _first_iteration(
        self, row: Row, current: int | None, sightings: list[history.Event]
    ) -> int | None:
        first = cells.read_count(row["first_seen"], "First Seen", row.line, self._report)
        if first is not None:
            return first
        count = row["stale_count"] if re.search(r"\d", row["stale_count"]) else ""
        stale = cells.read_count(count, "Stale Count", row.line, self._report)
        if stale is not None and current is not None:
            return max(current - stale, 0)
        return min((e.iteration for e in sightings if e.iteration is not None), default=None)

    def _warn_of_missing_iteration(self) -> None:
        for phase, title in STATES.items():
            if self.iterations[phase] is None and any(
                gap.phase == phase
                and gap.status in cells.OPEN_STATUSES
                and gap.first_iteration is not None
                for gap in (queued.facts for queued in self.gaps.values())
            ):
                message = f"No iteration is given under `## {title}`, so gaps cannot be counted."
                self._report.cannot_judge(message)

    def _report_misplaced_queue(self) -> None:
        """A queue under a misspelled heading must not pass for an empty one."""
        if not self.recognised or self.gaps or words(QUEUES["spec"]) in self._sections:
            return
        for table in read_tables(self.page, range(len(self.page.lines))):
            if {"gap_id", "status"} <= table.columns.keys() and any(
                row["gap_id"] for row in table.rows
            ):
                message = f"This table is not read: it is not under `## {QUEUES['spec']}`."
                self._report.add(message, table.line + 1)

    def _warn_of_conflict(self) -> None:
        for number, line in enumerate(self.page.visible):
            if _CONFLICT.match(line):
                self._report.add("A merge conflict. Both sides are read.", number + 1, warning=True)


def _find_sections(page: Page) -> dict[str, list[range]]:
    """Each known section ends at the next one, or at a heading that is not below it."""
    sections = defaultdict(list)
    current = None
    for heading in page.headings:
        if current and (heading.level <= current.level or heading.name in _SECTIONS):
            sections[current.name].append(range(current.line, heading.line))
            current = None
        if heading.name in _SECTIONS:
            current = heading
    if current:
        sections[current.name].append(range(current.line, len(page.lines)))
    return dict(sections)


def _is_filler(name: str, row: Row) -> bool:
    """A row such as `| - | - |` or `| _No gaps yet_ | |`."""
    if any(map(str.isdigit, row["gap_id"])):
        return False
    filled = [text for cell in row.cells if words(text := value(cell))]
    if len(filled) <= 1 and not any(character.isdigit() for text in filled for character in text):
        return not (name and "~~" in row.markdown("gap_id"))
    return False


def _unique(name: str, phase: Phase, taken: Counter[str]) -> str:
    """`G-1` for its first use, then `plan:G-1` in another queue, then `plan:G-1:2`."""
    for candidate in (name, f"{phase}:{name}"):
        taken[candidate] += 1
        if taken[candidate] == 1:
            return candidate
    return f"{candidate}:{taken[candidate]}"
