"""What a goal's next iteration is told to do."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import msgspec
from django.db import transaction

from stalework.consult.advice import Advice, guidance_text
from stalework.models import Consultation, Goal, Message
from stalework.services import history
from stalework.services.agents.mailbox import send_message
from stalework.services.consultations.outcomes import keep_current
from stalework.services.consultations.steps import lock_in_state
from stalework.services.escalations.decisions import mark_decided
from stalework.services.refusals import ConflictError, RefusedError, lock_unchanged
from stalework.services.schedule import request_patrol

Use = Consultation.Use


def give_advice(consultation: Consultation, *, by: object, now: datetime) -> None:
    goal, advice = consultation.goal, msgspec.convert(consultation.advice, Advice)
    assert goal is not None
    consultation.use, consultation.advised_iteration = Use.GIVEN, goal.iteration
    consultation.value_before = goal.current
    consultation.save(update_fields=["use", "advised_iteration", "value_before"])
    guidance = {
        "source": f"{consultation.consultant}_consultation",
        "approach": advice.approach,
        "steps": advice.steps,
        "pattern": advice.pattern,
        "root_cause": advice.root_cause or advice.diagnosis,
        "risks": advice.risks,
        "confidence": advice.confidence,
        "consultation": consultation.pk,
    }
    set_guidance(goal, guidance, by=by, now=now)
    consultation.refresh_from_db()


def set_guidance(goal: Goal, guidance: dict[str, Any] | None, *, by: object, now: datetime) -> None:
    """Store it, and send it both ways to the loop: the progress file and the agent's mailbox."""
    goal.guidance = guidance
    goal.version += 1
    goal.save(update_fields=["guidance", "version"])
    if goal.reporter:
        withdrawn = f"The guidance for goal {goal.key} was withdrawn. Do not follow it."
        text = guidance_text(goal.key, guidance) if guidance else withdrawn
        send_message(goal.reporter, kind=Message.Kind.GUIDANCE, text=text, by=by, now=now)
    keep_current([goal], by=by, now=now)
    request_patrol(goal.project_id, now=now)


@transaction.atomic
def approve_advice(consultation: Consultation, *, by: object, now: datetime) -> Consultation:
    consultation = _lock_held(consultation)
    give_advice(consultation, by=by, now=now)
    history.record(consultation.item, "advice approved", by=by, now=now)
    mark_decided(consultation.item, by=by, now=now)
    return consultation


@transaction.atomic
def dismiss_advice(consultation: Consultation, *, by: object, now: datetime) -> Consultation:
    consultation = _lock_held(consultation)
    consultation.use = Use.DISMISSED
    consultation.save(update_fields=["use"])
    history.record(consultation.item, "advice dismissed", by=by, now=now)
    return consultation


@transaction.atomic
def edit_guidance(
    goal: Goal,
    *,
    approach: str,
    steps: Sequence[str] = (),
    pattern: str = "",
    by: object,
    now: datetime,
    seen_version: int | None = None,
) -> Goal:
    """Change the guidance, or give some where there is none. The consultation stays as it was."""
    goal = lock_unchanged(goal, seen_version)
    if not approach.strip():
        raise RefusedError("Say which approach the next iteration takes.", field="approach")
    edited = {"approach": approach, "steps": list(steps), "pattern": pattern, "edited_by": str(by)}
    set_guidance(goal, (goal.guidance or {"source": "reviewer"}) | edited, by=by, now=now)
    history.record(goal, "guidance edited", approach, by=by, now=now)
    mark_decided(goal, by=by, now=now)
    return goal


@transaction.atomic
def withdraw_guidance(
    goal: Goal, *, by: object, now: datetime, seen_version: int | None = None
) -> Goal:
    goal = lock_unchanged(goal, seen_version)
    if not goal.guidance:
        raise RefusedError(f"{goal.key} has no guidance to withdraw.")
    goal.consultations.filter(pk=goal.guidance.get("consultation")).update(use=Use.WITHDRAWN)
    history.record(goal, "guidance withdrawn", goal.guidance["approach"], by=by, now=now)
    set_guidance(goal, None, by=by, now=now)
    return goal


def _lock_held(consultation: Consultation) -> Consultation:
    consultation = lock_in_state(consultation, (Consultation.State.ANSWERED,))
    if consultation.use != Use.HELD:
        raise ConflictError("Nothing was saved, as this advice does not wait for a reviewer now.")
    return consultation
