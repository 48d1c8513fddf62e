"""The rows of an index's Gap Resolution History: the loop's own, and Stalework's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from stalework.repository.cells import read_count, read_time
from stalework.repository.markdown import plain, unquoted, words
from stalework.repository.report import Report
from stalework.repository.snapshot import AttemptFacts
from stalework.repository.tables import Row

TITLE = "Gap Resolution History"
COLUMNS = ("Gap ID", "Iteration", "Action", "Details", "Timestamp")
SIGNATURE = "via Stalework"

ANSWERED = "answered again"
ACCEPTED = "accepted as known gap"
RESOLVED = "resolved"
REOPENED = "reopened"
STOPPED = "loop terminated"
RESUMED = "loop resumed"

_DECISIONS = (ANSWERED, ACCEPTED, RESOLVED, REOPENED, STOPPED, RESUMED)
_ANSWERING = {"answered", "answer", "clarified", "response", "responded", "replied"}
_NOT_ANSWERING = {"no", "not", "awaiting", "waiting", "requested", "pending"}
_ANSWER_LABEL = re.compile(r"(?:user )?(?:answer(?:ed)?|response|a): ?", re.IGNORECASE)
_QUOTED_THEN_REMARK = re.compile(r'["“]([^"”]++)["”][\s,;:(\u2013\u2014-]++([^"“”]++)$')


@dataclass(frozen=True)
class Event:
    gap: str
    iteration: int | None
    action: str
    details: str
    at: datetime | None

    @property
    def decision(self) -> str:
        """Which of Stalework's actions this is; empty for a row that the loop wrote."""
        if not self.action.endswith(SIGNATURE):
            return ""
        return next((name for name in _DECISIONS if self.action.startswith(name)), "")


def read_event(row: Row, report: Report) -> Event:
    return Event(
        gap=row["gap_id"],
        iteration=read_count(row["iteration"], "Iteration", row.line, report),
        action=row["action"],
        details=plain(row.markdown("details")),
        at=read_time(row["timestamp"], "Timestamp", row.line, report),
    )


def attempts_in(events: Sequence[Event]) -> list[AttemptFacts]:
    return [attempt for event in events if (attempt := _attempt(event))]


def _attempt(event: Event) -> AttemptFacts | None:
    if event.decision == ANSWERED:
        return AttemptFacts(iteration=event.iteration, answer=event.details, at=event.at)
    said = set(words(event.action).split("_"))
    label = _ANSWER_LABEL.match(event.details)
    is_answer = label or (said & _ANSWERING and not said & _NOT_ANSWERING)
    text = event.details[label.end() :] if label else event.details
    if event.decision or not is_answer or not words(text):
        return None
    parts = _QUOTED_THEN_REMARK.match(text)
    answer, shortfall = (parts[1], parts[2].rstrip(")")) if parts else (unquoted(text), "")
    return AttemptFacts(iteration=event.iteration, answer=answer, shortfall=shortfall, at=event.at)
