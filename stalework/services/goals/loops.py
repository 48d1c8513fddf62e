"""What `stalework loop` reports: that it runs, what it has done, and that it has ended."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction

from stalework.models import Goal, Project
from stalework.rules.causes import Cause
from stalework.rules.goals import ACHIEVED_STATUSES
from stalework.rules.silence import LOOP_LEASE
from stalework.services import history
from stalework.services.goals.receipts import handed_over
from stalework.services.goals.reports import reported_goal, store_report
from stalework.services.goals.saving import reviewed, update_goal
from stalework.services.refusals import ConflictError

PHASES = ("working", "ready", "ended")
STAMP_EVERY = timedelta(seconds=15)


@transaction.atomic
def report_loop(
    project: Project,
    *,
    key: str,
    runner: str,
    phase: str,
    starting: bool = False,
    facts: Mapping[str, Any],
    iterations: Sequence[Mapping[str, Any]] = (),
    by: object,
    now: datetime,
) -> Goal:
    """Safe to repeat. Only a loop that is `ready` for an iteration takes guidance."""
    goal = reported_goal(project, key, by=by, now=now)
    _require_free(goal, runner, now)
    holder = "" if phase == "ended" else runner
    was_missed = goal.cause in (Cause.QUIET, Cause.UNKNOWN)
    is_news = starting or facts or iterations or holder != goal.runner or was_missed
    if starting:
        _start(goal, runner, by=by, now=now)
    if facts or iterations:
        _store(goal, facts, iterations, by=by, now=now)
    if is_news or not (goal.running_at and abs(now - goal.running_at) < STAMP_EVERY):
        update_goal(goal, {"runner": holder, "running_at": now if holder else None})
    if phase == "ended":
        history.record(goal, "loop ended", f"After iteration {goal.iteration}.", by=by, now=now)
    if is_news:
        goal = reviewed(goal, now=now)
    return handed_over(goal) if phase == "ready" else goal


def _require_free(goal: Goal, runner: str, now: datetime) -> None:
    is_held = goal.running_at and abs(now - goal.running_at) < LOOP_LEASE
    if is_held and goal.runner not in ("", runner):
        raise ConflictError(
            f"Another loop is at work on {goal.key}: {goal.runner}. Stop that one, or give this "
            "one a goal of its own. If it was killed, try again in a minute."
        )


def _start(goal: Goal, runner: str, *, by: object, now: datetime) -> None:
    """Stop ends one start of a loop. Only Defer also holds for the next."""
    if goal.is_stopped:
        update_goal(goal, {"deferred_at": None, "stopped_by": ""})
    history.record(goal, "loop started", runner, by=by, now=now)


def _store(
    goal: Goal,
    facts: Mapping[str, Any],
    iterations: Sequence[Mapping[str, Any]],
    *,
    by: object,
    now: datetime,
) -> None:
    """Iterations are known by their time, as a loop that was cut off cannot know their numbers."""
    known = set(goal.iterations.values_list("at", flat=True))
    new = [each for each in iterations if each["at"] not in known]
    was_achieved, count = goal.source_status in ACHIEVED_STATUSES, goal.iteration
    numbered = [{**each, "number": number} for number, each in enumerate(new, count + 1)]
    store_report(goal, facts, numbered, now=now)
    if new:
        # The loop hears of a deferral with this answer, so it has not gone on against one.
        update_goal(goal, {"last_iteration_at": now, "deferred_iteration": goal.iteration})
    if goal.source_status not in ACHIEVED_STATUSES:
        if was_achieved:
            update_goal(goal, {"restart_iteration": count, "restarted_at": now})
    elif new or not was_achieved:
        update_goal(goal, {"deferred_at": None})
        history.record(goal, "achieved", f"At iteration {goal.iteration}.", by=by, now=now)
