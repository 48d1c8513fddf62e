"""A project's own escalation: fewer agents at work than it expects."""

from datetime import datetime

from stalework.models import Alert, Escalation, Project
from stalework.models.escalations import PROJECT
from stalework.queries.runs.staffing import judge_staffing
from stalework.rules.verdict import Level, Severity
from stalework.services.batches import assign
from stalework.services.escalations.ledger import Ledger


def review_staffing(project: Project, now: datetime) -> Ledger:
    """The project is locked."""
    ledger, verdict = Ledger(now), judge_staffing(project, now)
    standing = project.escalations.unresolved().filter(kind=PROJECT).first()
    if standing and verdict.level is Level.OK:
        ledger.resolve(standing, "Enough agents are at work, or no bead is ready")
    elif standing and assign(standing, reason=verdict.reason):
        ledger.changed[standing.pk] = standing
    elif not standing and verdict.escalate:
        opened = Escalation(
            project=project,
            kind=PROJECT,
            subject=project.slug,
            title="Ready beads, and too few agents",
            severity=Severity.HIGH,
            reason=verdict.reason,
            cause=verdict.cause,
            stalled_since=now,
            opened_at=now,
        )
        ledger.opened.append(opened)
        ledger.note(opened, "escalated", verdict.reason)
        ledger.alert(opened, Alert.Kind.OPENED)
    if verdict.since and verdict.changes_at:
        project.runs.filter(state_since=verdict.since).update(due_at=verdict.changes_at)
    ledger.save()
    return ledger
