"""Whether a goal's loop should go on, wait or stop."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from stalework.models import Consultation, Goal
from stalework.queries.goals import awaited_consultation, ladder_step
from stalework.rules.causes import Cause
from stalework.rules.verdict import Level


@dataclass(frozen=True)
class Pace:
    action: Literal["continue", "wait", "stop"]
    reason: str = ""


def pace_of(goal: Goal, now: datetime) -> Pace:
    if goal.has_ended:
        return Pace("stop", _ending(goal))
    if goal.iteration < guided_until(goal):
        return Pace("continue")
    if goal.cause == Cause.PAUSED or (goal.cause, goal.level) == (Cause.BLOCKED, Level.STALE):
        return Pace("wait", goal.reason)
    if goal.cause not in (Cause.STUCK, Cause.REDISCOVERY):
        return Pace("continue")
    if asked := awaited_consultation(goal):
        awaited = "a person" if asked.needs_person else "its reply"
        return Pace("wait", f"The goal is stuck, and its consultation waits for {awaited}")
    step = ladder_step(goal, now)
    if step.action == "rediscover":
        return Pace("wait", step.reason)
    called_off = goal.consultations.filter(settled_iteration=goal.iteration, superseded=False)
    if step.action == "consult" and not called_off.exists():
        return Pace("wait", "The goal is stuck, and needs a consultation")
    return Pace("continue")


def guided_until(goal: Goal) -> int:
    """New guidance gets an iteration. One written in place of an answer gets as long as advice."""
    if not goal.guidance:
        return 0
    read_at = goal.guidance_read_iteration
    is_answer = goal.consultations.unsettled().filter(superseded=True).exists()
    patience = goal.project.policy.goals.consultation_wait if is_answer else 1
    return (goal.iteration if read_at is None else read_at) + patience


def open_consultation(goal: Goal) -> Consultation | None:
    """The latest that a model or a person still has to act on, be it one that failed."""
    return goal.consultations.unsettled().defer("prompt", "reply").order_by("pk").last()


def _ending(goal: Goal) -> str:
    if goal.is_stopped:
        return f"{goal.stopped_by} stopped the loop"
    if goal.deferred_at:
        return "The goal is deferred until a person resumes it"
    if goal.gone_at:
        return "The goal is no longer in its repository"
    return f"The goal is {goal.status.replace('_', ' ')}"
