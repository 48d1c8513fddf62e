"""The signed line that a decision leaves under its question, by which it is known again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import get_args

from msgspec.structs import replace

from stalework.repository.cells import time_in
from stalework.repository.edits import AcceptGap, AnswerGap, GapEdit, ReopenGap, ResolveGap
from stalework.repository.markdown import fold
from stalework.repository.rewrite import EditRefusedError
from stalework.repository.snapshot import AcceptanceFacts, AttemptFacts, GapFacts
from stalework.repository.times import format_time, same_time
from stalework.rules.gaps import OPEN_STATUSES

Decision = AnswerGap | AcceptGap | ResolveGap | ReopenGap
DECISIONS = get_args(Decision)

ANSWERED, ACCEPTED, RESOLVED, REOPENED = "answered", "accepted", "resolved", "reopened"
_ACTIONS = dict(zip(DECISIONS, (ANSWERED, ACCEPTED, RESOLVED, REOPENED), strict=True))
_THEN = " → Decision: "
_SIGNED = re.compile(
    rf"(?P<text>.*)\((?P<action>{'|'.join(_ACTIONS.values())}) (?:by .*)?via Stalework, "
    r"(?P<at>[\dT:.Z-]++)\)"
)
_LABEL = re.compile(r"[^:]{0,20}+: ?")


@dataclass(frozen=True)
class Trace:
    action: str
    text: str
    at: datetime | None
    iteration: int | None = None

    def is_of(self, edit: Decision) -> bool:
        return self.action == _ACTIONS[type(edit)] and same_time(self.at, edit.at)


def trace_text(edit: Decision, answer_label: str) -> str:
    """Plain text, for whoever writes it to escape."""
    match edit:
        case AnswerGap():
            said = f"{answer_label}: {edit.answer}"
        case ResolveGap():
            said = f"{answer_label}: {edit.note}"
        case AcceptGap():
            said = f"KNOWN GAP: {edit.reason}{_THEN}{edit.decision}"
        case ReopenGap():
            said = f"REOPENED: {edit.note or 'The question is open again.'}"
    by = f"by {edit.by} " if edit.by else ""
    return fold(f"{said} ({_ACTIONS[type(edit)]} {by}via Stalework, {format_time(edit.at)})")


def read_trace(text: str, iteration: int | None = None) -> Trace | None:
    if "via Stalework" not in text or not (signed := _SIGNED.fullmatch(text)):
        return None
    said = _LABEL.sub("", signed["text"], count=1).strip()
    return Trace(signed["action"], said, time_in(signed["at"]), iteration)


def with_traces(gap: GapFacts, traces: Sequence[Trace]) -> GapFacts:
    """The last decision stands. An answer closes a question only where no loop tries it."""
    if not traces:
        return gap
    answers = [trace for trace in traces if trace.action == ANSWERED]
    given = (AttemptFacts(iteration=t.iteration, answer=t.text, at=t.at) for t in answers)
    gap, last = replace(gap, attempts=(*gap.attempts, *given)), traces[-1]
    if last.action == ACCEPTED:
        reason, _, decision = last.text.partition(_THEN)
        said = AcceptanceFacts(
            reason=reason, decision=decision, iteration=last.iteration, at=last.at
        )
        return replace(gap, status="known_gap", acceptance=said)
    if last.action == RESOLVED or (last.action == ANSWERED and gap.phase == "marker"):
        is_asked_again = (last.iteration or 0) < (gap.iteration or 0)
        return gap if is_asked_again else replace(gap, status="resolved")
    status = "pending" if last.action == REOPENED else "clarifying"
    return replace(gap, status=status, restarted_at=last.at, restart_iteration=last.iteration)


def check_unchanged(gap: GapFacts, edit: GapEdit) -> None:
    if gap.status != edit.seen_status and not {gap.status, edit.seen_status} <= OPEN_STATUSES:
        raise EditRefusedError(
            f"{edit.gap} is now {gap.status} in {gap.path}, but was {edit.seen_status} when this "
            "was decided. Look at it again."
        )
