"""The steps that every change of a consultation shares."""

from collections.abc import Container
from datetime import datetime

from stalework.models import Alert, Consultation, Goal
from stalework.rules.verdict import Severity
from stalework.services.refusals import ConflictError, lock_project
from stalework.services.schedule import request_patrol


def lock_in_state(consultation: Consultation, states: Container[str]) -> Consultation:
    """The consultation as it is now, unless someone else has moved it on."""
    lock_project(consultation.project_id)
    current = Consultation.objects.get(pk=consultation.pk)
    if current.state not in states:
        who = f" by {current.answered_by}" if current.answered_by else ""
        state = current.get_state_display().lower()
        raise ConflictError(f"Nothing was saved, as this consultation is now: {state}{who}.")
    return current


def alert_people(consultation: Consultation, now: datetime) -> None:
    """Never of low severity, which would leave a loop waiting for the daily summary."""
    Alert.objects.create(
        project_id=consultation.project_id,
        consultation=consultation,
        kind=Alert.Kind.CONSULTATION,
        severity=min(consultation.item.severity, Severity.HIGH),
        at=now,
    )


def wake_patrol(consultation: Consultation, now: datetime) -> None:
    """It mails the alerts, writes to the progress file, and looks at the goal's ladder again."""
    if consultation.goal_id:
        Goal.objects.filter(pk=consultation.goal_id).update(due_at=now)
    request_patrol(consultation.project_id, now=now)
