"""What loops report about goals, and what people decide about them."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any

from django.db import transaction

from stalework.models import Agent, Goal, Iteration, Project
from stalework.queries.goals import has_ended
from stalework.rules.goals import ACHIEVED_STATUSES, RESULTS, Measure
from stalework.services import history
from stalework.services.consultations.guidance import set_guidance
from stalework.services.consultations.upkeep import after_review
from stalework.services.goals.verdicts import review_goals
from stalework.services.refusals import RefusedError, lock_project, lock_unchanged
from stalework.services.schedule import request_patrol

REDISCOVERY = (
    "Stop fixing and go back to discovery: question the goal's root cause, its scope and its "
    "measurement before the next iteration."
)


@transaction.atomic
def record_attempt(
    project: Project,
    *,
    key: str,
    result: str,
    by: object,
    now: datetime,
    iteration: int | None = None,
    value: Measure | None = None,
    approach: str = "",
    why: str = "",
    agent: str = "",
    facts: Mapping[str, Any] | None = None,
) -> tuple[Goal, bool]:
    """The goal, and whether the iteration was new. `facts` are fields of the goal to update."""
    if result not in RESULTS:
        raise RefusedError(f"The result must be one of {', '.join(RESULTS)}.", field="result")
    goal = _reported_goal(project, key, by=by, now=now)
    number = goal.iteration + 1 if iteration is None else iteration
    if goal.iterations.filter(number=number).exists():
        return goal, False
    done = goal.iterations.create(
        number=number, result=result, value=value, approach=approach, why=why, at=now
    )
    _update(goal, {"last_iteration_at": now})
    # One that arrives late fills in the history, and says nothing about the present.
    if number >= goal.iteration:
        _update(goal, {**(facts or {}), **_standing_after(done), "iteration": number})
    if agent:
        _update(goal, {"reporter": Agent.objects.get_or_create(project=project, name=agent)[0]})
    if result == "achieved" and goal.iteration == number:
        history.record(goal, "achieved", f"At iteration {number}.", by=by, now=now)
    return _reviewed(goal, now=now), True


@transaction.atomic
def save_goal(
    project: Project,
    *,
    key: str,
    facts: Mapping[str, Any],
    iterations: Sequence[Mapping[str, Any]] = (),
    by: object,
    now: datetime,
) -> Goal:
    """Create or update a goal. Iterations are added or corrected, and never removed."""
    goal = _reported_goal(project, key, by=by, now=now)
    if facts.get("iteration", goal.iteration) < goal.iteration:
        facts = {}  # It arrived late, so it only fills in the history.
    known = {each.number for each in goal.iterations.all()}
    for given in iterations:
        goal.iterations.update_or_create(
            number=given["number"], defaults=given, create_defaults={"at": now, **given}
        )
    added = [each for each in goal.iterations.all() if each.number not in known]
    count = max(goal.iteration, facts.get("iteration", 0), *(each.number for each in added), 0)
    changes = {**facts, "iteration": count}
    if added or count > goal.iteration:
        times = [each.at for each in goal.iterations.all() if each.at] if added else []
        changes["last_iteration_at"] = max(times, default=now)
    if latest := next((each for each in added if each.number == count), None):
        changes = _standing_after(latest) | changes
    _update(goal, changes)
    return _reviewed(goal, now=now)


@transaction.atomic
def send_to_rediscovery(
    goal: Goal, *, note: str = "", by: object, now: datetime, seen_version: int | None = None
) -> Goal:
    """Tell the loop to start over from discovery. The ladder begins again from here."""
    goal = _restart(_lock_open(goal, seen_version), now)
    approach = f"{REDISCOVERY}\n\n{note}".strip()
    guidance = {"source": "rediscovery", "approach": approach, "steps": [], "pattern": ""}
    set_guidance(goal, guidance, by=by, now=now)
    return _decided(goal, "sent to re-discovery", note, by=by, now=now)


@transaction.atomic
def continue_goal(
    goal: Goal, *, note: str = "", by: object, now: datetime, seen_version: int | None = None
) -> Goal:
    """Let the loop go on as it is. The ladder begins again from here."""
    goal = _restart(_lock_open(goal, seen_version), now)
    return _decided(goal, "continued", note, by=by, now=now)


@transaction.atomic
def defer_goal(
    goal: Goal, *, note: str, by: object, now: datetime, seen_version: int | None = None
) -> Goal:
    goal = _lock_open(goal, seen_version)
    if not note.strip():
        raise RefusedError("Say why the goal is deferred.", field="note")
    _update(goal, {"deferred_at": now})
    return _decided(goal, "deferred", note, by=by, now=now)


@transaction.atomic
def resume_goal(
    goal: Goal, *, note: str = "", by: object, now: datetime, seen_version: int | None = None
) -> Goal:
    goal = lock_unchanged(goal, seen_version)
    if not goal.deferred_at:
        raise RefusedError(f"{goal.key} was not deferred here, so it cannot be resumed here.")
    _update(goal, {"deferred_at": None})
    return _decided(_restart(goal, now), "resumed", note, by=by, now=now)


DECISIONS: Mapping[str, Callable[..., Goal]] = {
    "rediscover": send_to_rediscovery,
    "continue": continue_goal,
    "defer": defer_goal,
    "resume": resume_goal,
}


def _reported_goal(project: Project, key: str, *, by: object, now: datetime) -> Goal:
    lock_project(project.pk)
    goal, created = project.goals.get_or_create(key=key)
    if created:
        history.record(goal, "first reported", by=by, now=now)
    elif goal.gone_at:
        _update(goal, {"source": None, "gone_at": None, "goal_path": "", "progress_path": ""})
    elif goal.source_id:
        raise RefusedError(
            f"{key} is read from the repository, and the next sync would undo this report. "
            f"Record it in {goal.progress_path or goal.goal_path}, or report under another id.",
            field="id",
        )
    return goal


def _standing_after(latest: Iteration) -> dict[str, Any]:
    """What a goal's latest iteration says about the goal."""
    standing: dict[str, Any] = {} if latest.value is None else {"current": latest.value}
    if latest.result == "achieved":
        return standing | {"source_status": "achieved", "deferred_at": None}
    return standing | {"source_status": "in_progress"} if latest.result else standing


def _lock_open(goal: Goal, seen_version: int | None) -> Goal:
    goal = lock_unchanged(goal, seen_version)
    if has_ended(goal):
        ending = "achieved" if goal.status in ACHIEVED_STATUSES else "no longer open"
        raise RefusedError(f"{goal.key} is {ending}, so there is nothing to decide.")
    return goal


def _restart(goal: Goal, now: datetime) -> Goal:
    _update(goal, {"restart_iteration": goal.iteration, "restarted_at": now})
    return goal


def _update(goal: Goal, fields: Mapping[str, Any]) -> None:
    for name, value in fields.items():
        setattr(goal, name, value)
    goal.save(update_fields=list(fields))


def _decided(goal: Goal, action: str, note: str, *, by: object, now: datetime) -> Goal:
    _update(goal, {"version": goal.version + 1})
    history.record(goal, action, note, by=by, now=now)
    return _reviewed(goal, now=now, by=by, resolution=f"{action.capitalize()} by {by}")


def _reviewed(goal: Goal, *, now: datetime, by: object = None, resolution: str = "") -> Goal:
    """Judge it now. Only the patrol climbs the ladder."""
    review_goals([goal], now=now, by=by, resolution=resolution)
    after_review(goal.project, [goal], now=now)
    history.touch(goal.project_id)
    request_patrol(goal.project_id, now=now)
    return Goal.objects.get(pk=goal.pk)
