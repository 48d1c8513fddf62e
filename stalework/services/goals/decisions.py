"""What people decide about goals."""

from collections.abc import Callable, Mapping
from datetime import datetime

from django.db import transaction

from stalework.models import Change, Goal
from stalework.models.goals import REDISCOVERY_SOURCE
from stalework.repository.edits import StopGoal, tag_of
from stalework.rules.causes import Cause
from stalework.services import history
from stalework.services.changes.queue import queue_change, settle
from stalework.services.consultations.guidance import replace_guidance
from stalework.services.goals.saving import reviewed, update_goal
from stalework.services.refusals import RefusedError, lock_unchanged

REDISCOVERY = (
    "Stop fixing and go back to discovery: question the goal's root cause, its scope and its "
    "measurement before the next iteration."
)


@transaction.atomic
def send_to_rediscovery(
    goal: Goal, *, note: str = "", by: object, now: datetime, seen_version: int | None = None
) -> Goal:
    """Tell the loop to start over from discovery. The ladder begins again from here."""
    goal = _restart(_lock_open(goal, seen_version), now)
    approach = f"{REDISCOVERY}\n\n{note}".strip()
    guidance = {"source": REDISCOVERY_SOURCE, "approach": approach, "steps": [], "pattern": ""}
    replace_guidance(goal, guidance, by=by, now=now)
    return _decided(goal, "sent to re-discovery", note, by=by, now=now)


@transaction.atomic
def continue_goal(
    goal: Goal, *, note: str = "", by: object, now: datetime, seen_version: int | None = None
) -> Goal:
    """Let the loop go on as it is. The ladder begins again from here."""
    goal = _lock_open(goal, seen_version)
    if goal.checkpoint:
        raise RefusedError(
            f"{goal.key} cannot continue until its checkpoint is answered. Answer in the loop's "
            f"session, or as userResponse in {goal.progress_path}."
        )
    return _decided(_restart(goal, now), "continued", note, by=by, now=now)


@transaction.atomic
def defer_goal(
    goal: Goal, *, note: str, by: object, now: datetime, seen_version: int | None = None
) -> Goal:
    """It comes back if its loop reports another iteration, and can then be deferred again."""
    goal = lock_unchanged(goal, seen_version)
    if goal.cause != Cause.DEFERRED:
        _check_open(goal)
    if not note.strip():
        raise RefusedError("Say why the goal is deferred.", field="note")
    update_goal(goal, {"deferred_at": now, "deferred_iteration": goal.iteration, "stopped_by": ""})
    return _decided(goal, "deferred", note, by=by, now=now)


@transaction.atomic
def stop_goal(
    goal: Goal, *, note: str = "", by: object, now: datetime, seen_version: int | None = None
) -> Goal:
    """End its loop. The goal is put off until the loop is started again."""
    goal = lock_unchanged(goal, seen_version)
    if goal.cause != Cause.DEFERRED:
        _check_open(goal)
    if goal.can_stop:
        edit = StopGoal(
            at=now, by=str(by), goal=goal.key, goal_path=goal.goal_path, edition=goal.edition
        )
        _call_off_stop(goal, by=by, now=now)
        queue_change(goal, edit, now=now)
    elif not goal.runner:
        raise RefusedError(f"No loop of {goal.key} is running that can be stopped. Defer the goal.")
    stop = {"deferred_at": now, "deferred_iteration": goal.iteration, "stopped_by": str(by)[:255]}
    update_goal(goal, stop)
    return _decided(goal, "stopped", note, by=by, now=now)


@transaction.atomic
def resume_goal(
    goal: Goal, *, note: str = "", by: object, now: datetime, seen_version: int | None = None
) -> Goal:
    goal = lock_unchanged(goal, seen_version)
    if not goal.deferred_at:
        raise RefusedError(f"{goal.key} was not deferred here, so it cannot be resumed here.")
    _call_off_stop(goal, by=by, now=now)
    update_goal(goal, {"deferred_at": None})
    return _decided(_restart(goal, now), "resumed", note, by=by, now=now)


DECISIONS: Mapping[str, Callable[..., Goal]] = {
    "rediscover": send_to_rediscovery,
    "continue": continue_goal,
    "defer": defer_goal,
    "stop": stop_goal,
    "resume": resume_goal,
}


def _call_off_stop(goal: Goal, *, by: object, now: datetime) -> None:
    for change in goal.change_set.pending().filter(action=tag_of(StopGoal)):
        settle(change, Change.State.CANCELLED, "A later decision replaced it", by=by, now=now)


def _lock_open(goal: Goal, seen_version: int | None) -> Goal:
    goal = lock_unchanged(goal, seen_version)
    _check_open(goal)
    return goal


def _check_open(goal: Goal) -> None:
    if goal.cause == Cause.DEFERRED:
        raise RefusedError(f"{goal.key} is deferred. Resume it first.")
    if goal.has_ended:
        ending = "achieved" if goal.is_achieved else "no longer open"
        raise RefusedError(f"{goal.key} is {ending}, so there is nothing to decide.")


def _restart(goal: Goal, now: datetime) -> Goal:
    update_goal(goal, {"restart_iteration": goal.iteration, "restarted_at": now})
    return goal


def _decided(goal: Goal, action: str, note: str, *, by: object, now: datetime) -> Goal:
    update_goal(goal, {"version": goal.version + 1, "gist": ""})
    history.record(goal, action, note, by=by, now=now)
    return reviewed(goal, now=now, by=by, resolution=f"{action.capitalize()} by {by}")
