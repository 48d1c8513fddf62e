"""Where a goal stands on the ladder."""

from dataclasses import replace
from datetime import datetime

from stalework.models import Consultation, Goal
from stalework.rules.goals import judge_goal
from stalework.rules.ladder import Step, next_step


def ladder_step(
    goal: Goal, now: datetime, *, stuck_threshold: int | None = None, force: bool = False
) -> Step:
    if goal.gone_at:
        return Step("wait", "The goal is no longer in its repository")
    policy = goal.project.policy.goals
    policy = replace(policy, stuck_threshold=stuck_threshold or policy.stuck_threshold)
    state = goal.state()
    climbed = [c.iteration for c in goal.consultations.all() if c.state not in Consultation.VOID]
    return next_step(state, judge_goal(state, policy, now), climbed, policy, force=force)
