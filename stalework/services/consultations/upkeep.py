"""What a sync and a patrol do for consultations."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import msgspec
from django.db import transaction

from stalework.consult.advice import CONFIDENCES, Advice
from stalework.models import Consultation, Goal, Project
from stalework.repository.snapshot import PastConsultation
from stalework.services.consultations.answers import cancel_obsolete
from stalework.services.consultations.guidance import expire_guidance
from stalework.services.consultations.outcomes import keep_current, value_at
from stalework.services.refusals import lock_project

LOOP = "loop"
"""The consultant of an entry that was found in a progress file."""


@transaction.atomic
def after_review(project: Project, goals: Sequence[Goal], *, now: datetime) -> None:
    if goals:
        lock_project(project.pk)
        cancel_obsolete(goals, now=now)
        for goal in goals:
            expire_guidance(goal, now=now)
        keep_current(goals, now=now)


@transaction.atomic
def import_past(goal: Goal, past: Sequence[PastConsultation], *, now: datetime) -> None:
    """Count the consultations that the progress file holds and Stalework does not know."""
    if not past:
        return
    known = list(goal.consultations.filter(state=Consultation.State.ANSWERED))
    for entry in past:
        if any(_is_same(entry, each) for each in known):
            continue
        confidence = entry.confidence if entry.confidence in CONFIDENCES else ""
        advice = Advice(approach=entry.approach, root_cause=entry.root_cause, confidence=confidence)
        found = goal.consultations.create(
            project_id=goal.project_id,
            iteration=entry.iteration,
            consultant=LOOP,
            state=Consultation.State.ANSWERED,
            imported=True,
            requested_at=entry.at or now,
            answered_at=entry.at or now,
            advice=msgspec.to_builtins(advice),
            confidence=confidence,
            advised_iteration=entry.iteration,
            value_before=value_at(goal, entry.iteration),
        )
        known.append(found)


def _is_same(entry: PastConsultation, consultation: Consultation) -> bool:
    """A loop that rewrites the file may drop or round a time, so the same advice counts too."""
    if entry.iteration != consultation.iteration:
        return False
    if entry.at is None or abs(entry.at - consultation.requested_at) < timedelta(seconds=1):
        return True
    return bool(entry.approach) and entry.approach == (consultation.advice or {}).get("approach")
