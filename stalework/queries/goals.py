"""Where a goal stands on the ladder."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from django.db.models import Max
from django.db.models.functions import Coalesce

from stalework.models import Consultation, Goal, Run
from stalework.models.agents import Shift
from stalework.rules.goals import judge_goal
from stalework.rules.ladder import Step, next_step
from stalework.rules.listening import LAPSE
from stalework.rules.silence import LOOP_LEASE


def ladder_step(
    goal: Goal, now: datetime, *, stuck_threshold: int | None = None, force: bool = False
) -> Step:
    if goal.gone_at:
        return Step("wait", "The goal is no longer in its repository")
    policy = goal.project.policy.goals
    policy = replace(policy, stuck_threshold=stuck_threshold or policy.stuck_threshold)
    state = goal.state()
    climbed = steps_climbed([goal])[goal.pk]
    step = next_step(state, judge_goal(state, policy, now), climbed, policy, force=force)
    if step.action == "consult" and not force and (asked := awaited_consultation(goal)):
        waits_for = "a person" if asked.needs_person else "its reply"
        reason = f"Consulted at iteration {asked.iteration}; the next step waits for {waits_for}"
        return Step("wait", reason)
    return step


def steps_climbed(goals: Sequence[Goal]) -> defaultdict[int, list[int]]:
    """The iterations at which each goal was given advice."""
    climbed = defaultdict(list)
    given = Consultation.objects.filter(goal__in=goals).counted()
    for goal_id, iteration in given.values_list("goal", Coalesce("settled_iteration", "iteration")):
        climbed[goal_id].append(iteration)
    return climbed


def awaited_consultation(goal: Goal) -> Consultation | None:
    """The one that holds the ladder up. After a failure, the next iteration may ask again."""
    unsettled = goal.consultations.unsettled().exclude(state=Consultation.State.FAILED)
    return unsettled.defer("prompt", "reply").order_by("pk").last()


def connected_run(goal: Goal, now: datetime) -> Run | None:
    """The only run in the loop's worktree that was there when its file last changed."""
    if not (goal.folder and (changed_at := goal.running_at or goal.last_iteration_at)):
        return None
    runs = Run.objects.filter(project=goal.project_id, folder=goal.folder).live().known(now)
    found = list(runs.filter(started_at__lte=changed_at)[:2])
    return found[0] if len(found) == 1 else None


def is_cut_off(goal: Goal, now: datetime) -> bool:
    """Whether the site went down before it would have missed this `stalework loop`."""
    if not (goal.runner and (heard_at := goal.running_at)):
        return False
    shifts = Shift.objects.filter(since__lte=heard_at, until__gte=heard_at - LAPSE)
    until = shifts.aggregate(last=Max("until"))["last"]
    return until is not None and until < min(heard_at + LOOP_LEASE, now - LAPSE)
