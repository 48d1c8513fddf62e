"""Keeps escalations in step with verdicts: one open for each stalled subject, none for others."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from stalework.models import Agent, Alert, Bead, Escalation, Event, Gap, Goal, Run, Source
from stalework.models.escalations import BACKLOG
from stalework.models.watched import Watched, about
from stalework.rows import draft, insert_rows, read_rows
from stalework.rules.causes import Cause
from stalework.rules.incidents import INCIDENT_CAUSES
from stalework.rules.verdict import DORMANT_AFTER, Level, Severity, Verdict
from stalework.services import history
from stalework.services.batches import assign, save_rows

URGENT_CAUSES = frozenset(
    {Cause.WAITING, Cause.PERMISSION, Cause.RUNS_ON, Cause.REDISCOVERY, Cause.UNDELIVERED}
)
"""A new question for people, so an escalation that turns into one of these is mailed afresh."""

_BY_IDLE_TIME = frozenset({Cause.ALIVE, Cause.UNKNOWN, Cause.NOBODY, Cause.PERSON})
"""With these, a bead needs a person only while it is past the threshold as that is now."""

_FACTS = ("title", "holder", "severity", "reason", "detail", "cause", "question_number", "holds_up")
_PROPOSAL = ("suggestion", "suggestion_reason", "suggested_assignee")
_LIFE = ("state", "decided_at", "resolved_at", "resolution", "reminders", "due_at", "version")
NO_CARRIER: dict[str, Any] = {
    "carrier": "",
    "change": None,
    "message": None,
    "consultation": None,
    "command": None,
    "carried_by": "",
    "carried_at": None,
    "carried_until": None,
    "carried_to_iteration": None,
}


@dataclass(frozen=True)
class Finding:
    item: Gap | Goal | Bead | Source | Agent | Run
    verdict: Verdict
    severity: Severity
    holder: str = ""
    holds_up: int = 0
    decided_by: str = ""
    """Whose decision has failed, if that is the cause."""
    title: str = ""
    """In place of the item's own."""
    is_carried: bool = False
    """Another escalation speaks for it."""

    def sustains(self, escalation: Escalation) -> bool:
        """Whether an escalation that is already there still has its cause."""
        if self.is_carried:
            return False
        if self.verdict.cause == Cause.PAUSED:
            # Or each pause would wipe out an acknowledgement, and its end would be mailed.
            return escalation.state != Escalation.State.OPEN
        if self.verdict.escalate or self.verdict.provisional:
            return True
        # Such as a dead agent's bead, which the patrol is about to move but has not yet.
        return self.verdict.level is Level.STALE and self.verdict.cause not in _BY_IDLE_TIME

    def is_backlog(self, now: datetime) -> bool:
        """It had long been stalled when Stalework first saw it. A question is always news."""
        since = self.verdict.since
        if not (since and isinstance(self.item, Watched)) or self.verdict.cause in URGENT_CAUSES:
            return False
        return min(self.item.noticed_at, now) - since > DORMANT_AFTER

    @property
    def facts(self) -> dict[str, object]:
        held_by = {"run_id": self.item.run_id} if isinstance(self.item, Bead) else {}
        proposal = self.verdict.proposal
        return held_by | {
            "suggestion": str(proposal.suggestion) if proposal else "",
            "suggestion_reason": proposal.reason if proposal else "",
            "suggested_assignee": proposal.assignee if proposal else "",
            "title": self.title or self.item.title,
            "holder": self.holder,
            "holds_up": self.holds_up,
            "severity": self.severity,
            "reason": self.verdict.reason,
            "detail": self.verdict.detail,
            "question_number": self.verdict.question_number,
            "cause": str(self.verdict.cause),
        }


@dataclass
class Ledger:
    """Escalations, their history and their alerts, gathered to be saved together."""

    now: datetime
    by: object = history.PATROL
    opened: list[Escalation] = field(default_factory=list)
    changed: dict[int, Escalation] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    alerts: list[Alert] = field(default_factory=list)

    def open(self, finding: Finding) -> None:
        since = finding.verdict.since or self.now
        escalation = draft(
            Escalation,
            **about(finding.item),
            **finding.facts,
            stalled_since=since,
            opened_at=self.now,
        )
        escalation.bundle = BACKLOG if finding.is_backlog(self.now) else ""
        self.opened.append(escalation)
        self.note(escalation, "escalated", escalation.reason)
        self.alert(escalation, Alert.Kind.OPENED, finding.decided_by)

    def move(self, escalation: Escalation, action: str, text: str = "", **values: object) -> None:
        assign(escalation, version=escalation.version + 1, **values)
        self.changed[escalation.pk] = escalation
        self.note(escalation, action, text)

    def reopen(
        self, escalation: Escalation, why: str, decided_by: str = "", **values: object
    ) -> None:
        fresh = {"state": Escalation.State.OPEN, "reminders": 0, "due_at": None, "timed_from": None}
        self.move(escalation, "reopened", why, **fresh | {"carried_until": None} | values)
        self.alert(escalation, Alert.Kind.REOPENED, decided_by)

    def bring_back(self, escalation: Escalation, why: str, **values: object) -> None:
        """A decision has not settled it, which whoever made it has to hear."""
        why = why.strip()
        self.reopen(escalation, why, escalation.carried_by, came_back=why, **values)

    def resolve(self, escalation: Escalation, why: str) -> None:
        state = Escalation.State.RESOLVED
        values = {"state": state, "resolved_at": self.now, "resolution": why, "due_at": None}
        self.move(escalation, "resolved", why, came_back="", **values, **NO_CARRIER)

    def note(self, escalation: Escalation, action: str, text: str = "") -> None:
        kind = escalation.kind
        self.events.append(
            draft(
                Event,
                escalation=escalation,
                kind=kind,
                subject=escalation.subject,
                action=action,
                text=text,
                by=str(self.by),
                at=self.now,
                **{key: getattr(escalation, key) for key in ("project_id", f"{kind}_id")},
            )
        )

    def alert(self, escalation: Escalation, kind: Alert.Kind, decided_by: str = "") -> None:
        self.alerts.append(
            draft(
                Alert,
                project_id=escalation.project_id,
                escalation=escalation,
                kind=kind,
                severity=escalation.severity,
                decided_by=decided_by,
                at=self.now,
            )
        )

    def save(self) -> None:
        insert_rows(self.opened)
        others = ("came_back", "timed_from", "assigned_to", "run", "bundle")
        saved = (*_FACTS, *_PROPOSAL, *_LIFE, *NO_CARRIER, *others)
        save_rows(list(self.changed.values()), saved)
        history.record_all(self.events)
        insert_rows(self.alerts)


def reconcile(
    findings: Sequence[Finding], *, now: datetime, by: object = None, resolution: str = ""
) -> Ledger:
    """Open, update and resolve. The findings are of one kind; `by` is a person who just decided."""
    ledger = Ledger(now, by or history.PATROL)
    if not findings:
        return ledger
    kind = findings[0].item.kind
    unresolved = Escalation.objects.unresolved().about(*(finding.item for finding in findings))
    standing = {
        getattr(escalation, f"{kind}_id"): escalation for escalation in read_rows(unresolved)
    }
    for finding in findings:
        escalation = standing.get(finding.item.pk)
        if escalation is None:
            if finding.verdict.escalate:
                ledger.open(finding)
        elif finding.sustains(escalation):
            _update(ledger, escalation, finding)
        else:
            if by:
                escalation.decided_at = escalation.decided_at or now
            is_gone = getattr(finding.item, "gone_at", None)
            why = "It is gone from its source" if is_gone else "It is no longer stalled"
            carried = "The escalation of its run speaks for it" if finding.is_carried else ""
            ledger.resolve(escalation, carried or resolution or why)
    ledger.save()
    return ledger


def _update(ledger: Ledger, escalation: Escalation, finding: Finding) -> None:
    cause = finding.verdict.cause
    turned_urgent = cause in URGENT_CAUSES and cause != escalation.cause
    is_different = _is_another_question(escalation, finding)
    was_put_aside = escalation.state != Escalation.State.OPEN or escalation.carrier
    # Those who follow only the graver severity have not heard of it yet.
    grew_graver = finding.severity < escalation.severity
    leaves_backlog = escalation.in_backlog and not finding.is_backlog(ledger.now)
    leaves_incident = escalation.incident_key and (is_different or cause not in INCIDENT_CAUSES)
    facts = finding.facts | ({"bundle": ""} if leaves_backlog or leaves_incident else {})
    if is_different or facts["title"] != escalation.title:
        escalation.version += 1
    if assign(escalation, **facts):
        ledger.changed[escalation.pk] = escalation
    if turned_urgent or (is_different and was_put_aside):
        ledger.reopen(escalation, escalation.reason, finding.decided_by, came_back="", **NO_CARRIER)
    elif grew_graver or (leaves_backlog and not was_put_aside):
        ledger.reopen(escalation, escalation.reason)
    elif is_different:
        assign(escalation, came_back="")


def _is_another_question(escalation: Escalation, finding: Finding) -> bool:
    """Whether someone who put it aside did so over something else.

    A gap's words are not compared here: one that asks another question is another gap.
    """
    cause = finding.verdict.cause
    if finding.holder != escalation.holder:
        return True
    if escalation.kind == Run.kind and cause != escalation.cause:
        return True
    if cause in (Cause.WAITING, Cause.BLOCKED, Cause.PERMISSION, Cause.LOOPING):
        return finding.verdict.question_number != escalation.question_number
    had_one_question = escalation.kind == Source.kind or escalation.cause == Cause.UNDELIVERED
    return had_one_question and cause != escalation.cause
