"""Applies the rules to stored goals."""

import hashlib
import zlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from stalework.models import (
    Agent,
    Change,
    Goal,
    Project,
)
from stalework.queries.goals import connected_run, is_cut_off, steps_climbed
from stalework.rules.causes import Cause
from stalework.rules.goals import judge_goal
from stalework.rules.ladder import Step, next_step
from stalework.rules.verdict import Verdict
from stalework.services.changes.failures import with_unsent_rediscoveries
from stalework.services.escalations.ledger import Finding
from stalework.services.escalations.review import each_due, keep_verdicts, leave_due, review


def judge_goals(
    project: Project, goals: Sequence[Goal], *, now: datetime
) -> tuple[list[Finding], list[Step]]:
    """Also the next step of the ladder for each."""
    fresh = Goal.objects.prefetch_related("iterations", "reporter").in_bulk([g.pk for g in goals])
    consulted_at = steps_climbed(goals)
    policy, findings, steps = project.policy.goals, [], []
    for goal in goals:
        state = fresh[goal.pk].state()
        verdict = Verdict() if goal.gone_at else judge_goal(state, policy, now)
        if verdict.cause == Cause.QUIET:
            run = connected_run(goal, now)  # One iteration can take hours.
            state = replace(
                state, worked_at=run.worked_at if run else None, is_cut_off=is_cut_off(goal, now)
            )
            verdict = judge_goal(state, policy, now)
        step = next_step(state, verdict, consulted_at[goal.pk], policy)
        if step.action == "rediscover":
            verdict = replace(verdict, reason=step.reason, cause=Cause.REDISCOVERY)
        if verdict.cause in (Cause.BLOCKED, Cause.PAUSED):
            verdict = replace(verdict, question_number=_question_number(state.checkpoint))
        goal.pattern = state.pattern.value
        _note_gist(goal, fresh[goal.pk], verdict)
        findings.append(Finding(goal, verdict, goal.severity))
        steps.append(step)
    keep_verdicts(goals, findings, ("pattern", "gist", "version"), now)
    return with_unsent_rediscoveries(list(fresh.values()), findings), steps


def _question_number(checkpoint: str) -> int:
    """Checkpoints have no numbers. This is never 0, which a goal that is not blocked has."""
    return 1 + zlib.crc32(checkpoint.encode()) // 4


def _note_gist(goal: Goal, stored: Goal, verdict: Verdict) -> None:
    """Once the question is another one, a decision on the last must not land on it."""
    goal.gist = ""
    if verdict.escalate or stored.has_ended:
        asked = (stored.summary, stored.target, stored.direction, stored.checkpoint)
        content = repr((verdict.cause, stored.has_ended, *asked)).encode()
        goal.gist = hashlib.blake2b(content, digest_size=16).hexdigest()
    goal.version = stored.version + (stored.gist not in ("", goal.gist))


def judge_ahead(project: Project, goals: list[Goal], now: datetime) -> list[Finding]:
    findings, _ = judge_goals(project, goals, now=now)
    leave_due(goals, now)
    return findings


def judge_due(project: Project, now: datetime) -> int:
    return each_due(project, project.goals.all(), judge_ahead, now)


review_goals = partial(review, judge_ahead)


def review_decided(project: Project, changes: Sequence[Change], now: datetime) -> None:
    """After the writing of their guidance has failed, or has stopped failing."""
    review_goals(list(project.goals.filter(pk__in=[each.goal_id for each in changes])), now=now)


def review_blocked(agent: Agent, now: datetime) -> None:
    """Its pause has begun, moved or ended."""
    blocked = Goal.objects.filter(reporter=agent, cause__in=(Cause.BLOCKED, Cause.PAUSED))
    review_goals(list(blocked), now=now)
