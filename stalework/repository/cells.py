"""The numbers, times, statuses and priorities that people and agents type into cells."""

import re
from datetime import datetime

from stalework.repository.markdown import words
from stalework.repository.report import LARGEST_COUNT, Report, quoted
from stalework.repository.snapshot import Priority
from stalework.repository.times import parse_time

OPEN_STATUSES = ("pending", "clarifying", "resolving", "escalated")

_STATUSES = {
    **{status: status for status in (*OPEN_STATUSES, "deferred", "known_gap", "resolved")},
    **dict.fromkeys(("open", "new", "todo", "unresolved", "not_resolved"), "pending"),
    **dict.fromkeys(("done", "closed", "fixed", "complete", "completed"), "resolved"),
    **dict.fromkeys(("known", "accepted", "knowngap"), "known_gap"),
    "in_progress": "resolving",
    "stale": "escalated",
}
_PRIORITIES: dict[str, Priority] = {
    **dict.fromkeys(("critical", "blocker", "p0"), "critical"),
    **dict.fromkeys(("important", "high", "major", "medium", "p1", "p2"), "important"),
    **dict.fromkeys(("minor", "low", "p3", "p4"), "minor"),
}
_TICKS = ("✅", "✔", "✓", "☑")
_COUNT = re.compile(r"(?<![\w.-])-?\d++|(?<=[^\W\d])\d++|(?<=[^\W\d][.-])\d++")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]*+ ?(?:Z|[+-]\d\d:?\d\d)?)?", re.I)


def status_of(text: str) -> str | None:
    """The status that a cell starts with, as in `✅ Resolved (Iter 2)`."""
    said = words(text).split("_")
    if said == [""]:
        return "resolved" if text.startswith(_TICKS) else "pending"
    return _STATUSES.get("_".join(said[:2])) or _STATUSES.get(said[0])


def priority_of(text: str) -> Priority | None:
    return _PRIORITIES.get(words(text).partition("_")[0]) if text else "minor"


def count_in(text: str) -> int | None:
    """The first whole number, as in `Iter 3`, if there is one that can be stored."""
    found = _COUNT.search(_DATE.sub("", text))
    if found and len(found[0]) <= 10 and 0 <= int(found[0]) <= LARGEST_COUNT:
        return int(found[0])
    return None


def time_in(text: str) -> datetime | None:
    found = _DATE.search(text)
    try:
        return parse_time(found[0]) if found else None
    except ValueError:
        return None


def read_count(text: str, name: str, line: int, report: Report) -> int | None:
    count = count_in(text)
    if count is None and _DATE.sub("", text):
        expected = f"a whole number from 0 to {LARGEST_COUNT:,}"
        report.add(f"{name} is {quoted(text)}, which is not {expected}.", line + 1)
    return count


def read_time(text: str, name: str, line: int, report: Report) -> datetime | None:
    moment = time_in(text)
    if moment is None and text:
        example = "2026-01-31T09:00:00Z"
        report.add(f"{name} is {quoted(text)}, which is not a time such as {example}.", line + 1)
    return moment
