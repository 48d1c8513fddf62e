"""Escalations with their alerts, for tests of what happens after the patrol."""

from django.utils import timezone

from stalework.alerts import outbox
from stalework.models import Alert, Escalation
from stalework.rules.verdict import Severity


def escalate(project, subject="app-1", severity=Severity.HIGH, **fields):
    fields = {"kind": "bead", "title": f"Title of {subject}", "reason": "Idle for 2h"} | fields
    escalation = Escalation.objects.create(
        project=project, subject=subject, severity=severity, stalled_since=timezone.now(), **fields
    )
    alert(escalation, Alert.Kind.OPENED)
    return escalation


def alert(escalation, kind):
    return escalation.alerts.create(
        project=escalation.project, kind=kind, severity=escalation.severity
    )


def flush(*projects):
    for project in projects:
        outbox.compose(project, now=timezone.now())
    return outbox.deliver(now=timezone.now())
