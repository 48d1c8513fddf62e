"""Notes when guidance reaches its loop. Only from then on can advice get any credit."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet

from stalework.models import Change, Consultation, Goal, Message, Project
from stalework.services import history
from stalework.services.refusals import lock_project


def handed_over(goal: Goal) -> Goal:
    """The goal is about to be shown to its loop, with this guidance."""
    if goal.guidance and goal.guidance_read_iteration is None:
        _note(goal.project_id, Goal.objects.filter(pk=goal.pk, version=goal.version))
    return goal


def after_delivery(messages: Sequence[Message]) -> None:
    for message in messages:
        if message.kind == Message.Kind.GUIDANCE:
            _note(message.agent.project_id, Goal.objects.filter(guidance_message=message))


def after_writing(project: Project, changes: Sequence[Change], now: datetime) -> None:
    for change in changes:
        goal = Goal.objects.filter(change=change).first()
        if goal and not goal.advice_note and goal.guidance == change.payload.get("guidance"):
            handed_over(goal)


@transaction.atomic
def _note(project_id: int, goals: QuerySet[Goal]) -> None:
    lock_project(project_id)
    for goal in goals.filter(guidance__isnull=False, guidance_read_iteration=None):
        goal.guidance_read_iteration = goal.iteration
        goal.save(update_fields=["guidance_read_iteration"])
        goal.consultations.filter(
            use=Consultation.Use.GIVEN, retired=False, resolved=False, advised_iteration=None
        ).update(
            advised_iteration=goal.iteration,
            value_before=goal.current,
            outcome=Consultation.Outcome.PENDING,
        )
        history.touch(project_id)
