"""What a goal's next iteration is told to do."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import msgspec
from django.db import transaction

from stalework.consult.advice import Advice, guidance_text
from stalework.models import Consultation, Goal, Message
from stalework.models.carriers import GUIDANCE
from stalework.models.goals import REDISCOVERY_SOURCE
from stalework.queries.goals import connected_run
from stalework.queries.runs.reach import obstacle
from stalework.rules.goals import ACHIEVED_STATUSES
from stalework.services import history
from stalework.services.agents.mailbox import send_message
from stalework.services.consultations.outcomes import keep_current, retire_advice
from stalework.services.consultations.steps import close, lock_in_state, supersede, wake_patrol
from stalework.services.escalations.under_way import set_under_way
from stalework.services.refusals import ConflictError, RefusedError, lock_unchanged
from stalework.services.schedule import request_patrol

Use = Consultation.Use


def give_advice(consultation: Consultation, *, by: object, now: datetime) -> None:
    goal, advice = consultation.goal, msgspec.convert(consultation.advice, Advice)
    assert goal is not None
    retire_advice(goal)
    supersede(goal.consultations.unsettled().filter(pk__lt=consultation.pk), now=now)
    consultation.use, consultation.settled_iteration = Use.GIVEN, goal.iteration
    consultation.value_before, consultation.superseded = goal.current, False
    consultation.save(update_fields=["use", "settled_iteration", "value_before", "superseded"])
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
    _send(goal, guidance, by=by, now=now)
    consultation.refresh_from_db()


def replace_guidance(goal: Goal, guidance: dict[str, Any], *, by: object, now: datetime) -> None:
    """Take the place of all advice so far, given or still awaited."""
    retire_advice(goal)
    supersede(goal.consultations.unsettled(), now=now)
    _send(goal, guidance, by=by, now=now)


def expire_guidance(goal: Goal, *, now: datetime) -> None:
    """Drop guidance that has served its purpose, so that the loop is never handed it again."""
    if not goal.guidance:
        return
    if goal.status in ACHIEVED_STATUSES or _is_from_before_reopening(goal, goal.guidance):
        why = "The goal was achieved."
    elif goal.guidance.get("source") == REDISCOVERY_SOURCE and _has_rediscovered(goal):
        why = "The loop has gone on since it was sent to re-discovery."
    else:
        return
    retire_advice(goal)
    _store(goal, None)
    history.record(goal, "guidance expired", why, now=now)


def _is_from_before_reopening(goal: Goal, guidance: dict[str, Any]) -> bool:
    """Release 0.1.0 left its guidance on an achieved goal."""
    return goal.consultations.filter(pk=guidance.get("consultation", 0), resolved=True).exists()


def _has_rediscovered(goal: Goal) -> bool:
    """It is for one iteration. Unread, it lasts until the ladder's first step comes round again."""
    if goal.guidance_read_iteration is not None:
        return goal.iteration > goal.guidance_read_iteration
    patience = max(2, goal.project.policy.goals.stuck_threshold)
    return goal.iteration >= goal.restart_iteration + patience


def _send(goal: Goal, guidance: dict[str, Any] | None, *, by: object, now: datetime) -> None:
    """Store it, and send it both ways to the loop: the progress file and the agent's mailbox."""
    message = None
    run = connected_run(goal, now) if goal.advice_note else None
    if agent := run.agent if run else goal.reporter:
        withdrawn = f"The guidance for goal {goal.key} was withdrawn. Do not follow it."
        text = guidance_text(goal.key, guidance) if guidance else withdrawn
        message = send_message(agent, kind=Message.Kind.GUIDANCE, text=text, by=by, now=now)
        if run:
            message.run, message.error = run, obstacle(run)
            message.save(update_fields=["run", "error"])
    _store(goal, guidance, message)
    keep_current([goal], by=by, now=now)
    request_patrol(goal.project_id, now=now)


def _store(goal: Goal, guidance: dict[str, Any] | None, message: Message | None = None) -> None:
    if outdated := goal.guidance_message_id:
        Message.objects.queued().filter(pk=outdated).delete()
    goal.guidance, goal.guidance_message, goal.guidance_read_iteration = guidance, message, None
    goal.version += 1
    goal.save(update_fields=["guidance", "guidance_message", "guidance_read_iteration", "version"])


@transaction.atomic
def approve_advice(
    consultation: Consultation, *, by: object, now: datetime, seen_version: int | None = None
) -> Consultation:
    consultation = _lock_held(consultation, seen_version)
    if consultation.superseded and seen_version is None:
        raise ConflictError(
            f"Nothing was saved, as {consultation.item.key} has guidance that is newer than this "
            "consultation. Read it, and send the goal's version to replace it."
        )
    give_advice(consultation, by=by, now=now)
    history.record(consultation.item, "advice approved", by=by, now=now)
    set_under_way(GUIDANCE, {consultation.item: None}, by=by, now=now)
    return consultation


@transaction.atomic
def dismiss_advice(
    consultation: Consultation, *, by: object, now: datetime, seen_version: int | None = None
) -> Consultation:
    consultation = _lock_held(consultation, seen_version)
    close(consultation)
    history.record(consultation.item, "advice dismissed", by=by, now=now)
    wake_patrol(consultation, now)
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
    if goal.status in ACHIEVED_STATUSES:
        raise RefusedError(f"{goal.key} is achieved, so it has no next iteration to guide.")
    if approach != (goal.guidance or {}).get("approach"):
        retire_advice(goal)
    # They stay open, since their advice may still be wanted. It no longer goes through unseen.
    goal.consultations.unsettled().update(superseded=True)
    edited = {"approach": approach, "steps": list(steps), "pattern": pattern, "edited_by": str(by)}
    _send(goal, (goal.guidance or {"source": "reviewer"}) | edited, by=by, now=now)
    history.record(goal, "guidance edited", approach, by=by, now=now)
    set_under_way(GUIDANCE, {goal: None}, by=by, now=now)
    return goal


@transaction.atomic
def withdraw_guidance(
    goal: Goal, *, by: object, now: datetime, seen_version: int | None = None
) -> Goal:
    goal = lock_unchanged(goal, seen_version)
    if not goal.guidance:
        raise RefusedError(f"{goal.key} has no guidance to withdraw.")
    if goal.has_unread_rediscovery:
        # Nothing has changed for the loop, so it is as stuck as it was.
        goal.restart_iteration, goal.restarted_at, goal.due_at = 0, None, now
        goal.save(update_fields=["restart_iteration", "restarted_at", "due_at"])
    retire_advice(goal)
    goal.consultations.filter(pk=goal.guidance.get("consultation")).update(use=Use.WITHDRAWN)
    history.record(goal, "guidance withdrawn", goal.guidance["approach"], by=by, now=now)
    _send(goal, None, by=by, now=now)
    return goal


def _lock_held(consultation: Consultation, seen_version: int | None) -> Consultation:
    consultation = lock_in_state(consultation, (Consultation.State.ANSWERED,), seen_version)
    if consultation.use != Use.HELD:
        raise ConflictError("Nothing was saved, as this advice does not wait for a reviewer now.")
    return consultation
