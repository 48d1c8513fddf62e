"""What loops report about goals, when they do not use files."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from django.db import transaction

from stalework.models import Agent, Goal, Iteration, Project
from stalework.rules.goals import RESULTS, Measure
from stalework.services import history
from stalework.services.goals.receipts import handed_over
from stalework.services.goals.saving import reviewed, update_goal
from stalework.services.refusals import RefusedError, lock_project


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
    goal = reported_goal(project, key, by=by, now=now)
    number = goal.iteration + 1 if iteration is None else iteration
    if goal.iterations.filter(number=number).exists():
        return handed_over(goal), False
    done = goal.iterations.create(
        number=number, result=result, value=value, approach=approach, why=why, at=now
    )
    update_goal(goal, {"last_iteration_at": now, "running_at": now})
    # One that arrives late fills in the history, and says nothing about the present.
    if number >= goal.iteration:
        update_goal(goal, {**(facts or {}), **_standing_after(done), "iteration": number})
    if agent:
        update_goal(goal, {"reporter": Agent.objects.get_or_create(project=project, name=agent)[0]})
    if result == "achieved" and goal.iteration == number:
        history.record(goal, "achieved", f"At iteration {number}.", by=by, now=now)
    return handed_over(reviewed(goal, now=now)), True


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
    """Create or update a goal."""
    goal = reported_goal(project, key, by=by, now=now)
    store_report(goal, facts, iterations, now=now)
    return handed_over(reviewed(goal, now=now))


def store_report(
    goal: Goal, facts: Mapping[str, Any], iterations: Sequence[Mapping[str, Any]], *, now: datetime
) -> None:
    """Iterations are added or corrected, and never removed."""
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
        changes.setdefault("running_at", changes["last_iteration_at"])
    if latest := next((each for each in added if each.number == count), None):
        changes = _standing_after(latest) | changes
    update_goal(goal, changes)


def reported_goal(project: Project, key: str, *, by: object, now: datetime) -> Goal:
    lock_project(project.pk)
    goal, created = project.goals.get_or_create(key=key)
    if created:
        history.record(goal, "first reported", by=by, now=now)
    elif goal.gone_at:
        of_files = {"goal_path": "", "progress_path": "", "checkpoint": "", "unmet": False}
        of_files |= {"gauge": "", "progress_iteration": 0, "advice_note": "", "can_stop": False}
        update_goal(goal, {"source": None, "gone_at": None, **of_files})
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
