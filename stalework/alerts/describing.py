"""What a message says of one alert's escalation, consultation or reassignment."""

from typing import Any

from stalework.alerts.links import link
from stalework.alerts.text import one_line
from stalework.models.escalations import explain
from stalework.rules.wording import of_cause

_CONSULTATION_REASONS = {
    "waiting": "Your advice is asked for",
    "answered": "Its advice has low confidence, and waits for your approval",
    "unparsed": "The consultant's reply needs a reader",
    "failed": "The consultation failed; retry it or answer it yourself",
}


def describe(row: Any) -> dict[str, Any]:
    if row.consultation:
        return _consultation(row)
    return _reassignment(row) if row.change else _escalation(row)


def _escalation(row: Any) -> dict[str, Any]:
    state, waits_for = row.escalation__run__state, row.escalation__run__waits_for
    return {
        "tag": of_cause(row.escalation__cause, state, waits_for).tag if state else "",
        "id": row.escalation,
        "kind": row.escalation__kind,
        "subject": one_line(row.escalation__subject),
        "title": one_line(row.escalation__title),
        "reason": one_line(explain(row.escalation__came_back, row.escalation__reason)),
        "holder": one_line(row.escalation__holder),
        "spec": one_line(row.escalation__gap__spec__key or ""),
        "url": link("escalation", row.escalation),
    }


def _consultation(row: Any) -> dict[str, Any]:
    subject = row.consultation__goal__key or row.consultation__gap__key
    title = row.consultation__goal__summary or row.consultation__gap__question or subject
    return {
        "id": row.consultation,
        "kind": "consultation",
        "subject": one_line(subject),
        "title": one_line(title),
        "reason": _CONSULTATION_REASONS.get(row.consultation__state, "It needs a person"),
        "url": link("consultation", row.consultation),
    }


def _reassignment(row: Any) -> dict[str, Any]:
    edit = row.change__payload
    return {
        "id": row.change,
        "kind": "reassignment",
        "subject": one_line(edit["bead"]),
        "title": one_line(row.change__bead__title or edit["bead"]),
        "reason": one_line(edit["comment"]),
        "holder": one_line(edit["seen_assignee"]),
        "url": link("bead", row.change__bead) if row.change__bead else link("beads"),
    }
