"""Applies the rules to stored goals."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from stalework.models import (
    Goal,
    Project,
)
from stalework.queries.goals import steps_climbed
from stalework.rules.causes import Cause
from stalework.rules.goals import judge_goal
from stalework.rules.ladder import Step, next_step
from stalework.rules.verdict import Verdict
from stalework.services.escalations.ledger import Finding
from stalework.services.escalations.review import each_due, keep_verdicts, leave_due, review


def judge_goals(
    project: Project, goals: Sequence[Goal], *, now: datetime
) -> tuple[list[Finding], list[Step]]:
    """Also the next step of the ladder for each."""
    fresh = Goal.objects.prefetch_related("iterations").in_bulk([goal.pk for goal in goals])
    consulted_at = steps_climbed(goals)
    policy, findings, steps = project.policy.goals, [], []
    for goal in goals:
        state = fresh[goal.pk].state()
        verdict = Verdict() if goal.gone_at else judge_goal(state, policy, now)
        step = next_step(state, verdict, consulted_at[goal.pk], policy)
        if step.action == "rediscover":
            verdict = replace(verdict, reason=step.reason, cause=Cause.REDISCOVERY)
        goal.pattern = state.pattern.value
        findings.append(Finding(goal, verdict, goal.severity))
        steps.append(step)
    keep_verdicts(goals, findings, ("pattern",), now)
    return findings, steps


def judge_ahead(project: Project, goals: list[Goal], now: datetime) -> list[Finding]:
    findings, _ = judge_goals(project, goals, now=now)
    leave_due(goals, now)
    return findings


def judge_due(project: Project, now: datetime) -> int:
    return each_due(project, project.goals.all(), judge_ahead, now)


review_goals = partial(review, judge_ahead)
