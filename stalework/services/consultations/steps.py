"""The steps that every change of a consultation shares."""

from collections.abc import Container, Iterable
from datetime import datetime

from stalework.models import Alert, Consultation, Gap, Goal
from stalework.rules.verdict import Severity
from stalework.services import history
from stalework.services.escalations.under_way import bring_back
from stalework.services.refusals import ConflictError, RefusedError, lock_project, lock_unchanged
from stalework.services.schedule import request_patrol


def lock_in_state(
    consultation: Consultation, states: Container[str], seen_version: int | None
) -> Consultation:
    """The consultation as it is now, for a decision, unless it or its item has moved on."""
    lock_project(consultation.project_id)
    current = Consultation.objects.get(pk=consultation.pk)
    if current.run_id:
        raise RefusedError("Advice for a loop needs no decision. Reply to the run instead.")
    if current.superseded and not current.is_unsettled:
        raise ConflictError(
            "Nothing was saved, as this consultation is superseded. "
            f"Open {current.item.key} to see what came after it."
        )
    if current.state not in states:
        who = f" by {current.answered_by}" if current.answered_by else ""
        state = current.get_state_display().lower()
        raise ConflictError(f"Nothing was saved, as this consultation is now: {state}{who}.")
    lock_unchanged(current.item, seen_version)
    count_decision(current.item)
    return current


def count_decision(item: Goal | Gap) -> None:
    item.version += 1
    item.save(update_fields=["version"])


def close(consultation: Consultation) -> None:
    if consultation.use == Consultation.Use.HELD:
        consultation.use = Consultation.Use.DISMISSED
    else:
        consultation.state = Consultation.State.CANCELLED
    consultation.settled_iteration = consultation.item.iteration
    consultation.save(update_fields=["state", "use", "superseded", "settled_iteration"])


def supersede(older: Iterable[Consultation], *, now: datetime) -> None:
    """Nobody should be left acting on a request that something newer has overtaken."""
    for consultation in older:
        consultation.superseded = True
        close(consultation)
        text = f"It was asked for at iteration {consultation.iteration}."
        history.record(consultation.item, "consultation superseded", text, now=now)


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
    bring_back(consultation.project, now=now)
    request_patrol(consultation.project_id, now=now)
