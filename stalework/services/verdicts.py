"""Applies the rules to stored items, and keeps what they say. Callers hold the project's lock."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from django.db.models import prefetch_related_objects

from stalework.models import Bead, Consultation, Event, Gap, Goal, Project
from stalework.queries.agents.roster import Roster
from stalework.rules.gaps import OPEN_STATUSES, judge_gap, standing_status
from stalework.rules.goals import find_pattern, judge_goal
from stalework.rules.ladder import Step, next_step
from stalework.rules.recovery import Plan
from stalework.rules.verdict import Level, Verdict
from stalework.services import history
from stalework.services.batches import assign, save_rows
from stalework.services.escalations.ledger import Finding

_VERDICT = ("level", "reason", "cause", "stalled_since", "due_at")
_UNUSED = (Consultation.State.FAILED, Consultation.State.CANCELLED)


def judge_gaps(project: Project, gaps: Sequence[Gap], *, now: datetime) -> list[Finding]:
    prefetch_related_objects(list(gaps), "spec")
    findings = []
    for gap in gaps:
        status = standing_status(
            source=gap.source_status, decided=gap.decided_status, decided_over=gap.decided_over
        )
        if gap.status != Gap.Status.ESCALATED or status not in OPEN_STATUSES:
            gap.status = status
        state = gap.state()
        verdict = Verdict() if gap.gone_at else judge_gap(state, project.policy.gaps, now)
        if verdict.escalate:
            gap.status = Gap.Status.ESCALATED
        if status in OPEN_STATUSES:
            gap.stale_count = state.stale_count
        findings.append(Finding(gap, verdict, gap.severity))
    _keep(gaps, findings, ("status", "stale_count"), now)
    return findings


def judge_goals(
    project: Project, goals: Sequence[Goal], *, now: datetime
) -> tuple[list[Finding], list[Step]]:
    """Also the next step of the ladder for each."""
    fresh = Goal.objects.prefetch_related("iterations").in_bulk([goal.pk for goal in goals])
    consulted_at = defaultdict(list)
    used = Consultation.objects.filter(goal__in=goals).exclude(state__in=_UNUSED)
    for goal_id, iteration in used.values_list("goal", "iteration"):
        consulted_at[goal_id].append(iteration)
    policy, findings, steps = project.policy.goals, [], []
    for goal in goals:
        state = fresh[goal.pk].state()
        verdict = Verdict() if goal.gone_at else judge_goal(state, policy, now)
        step = next_step(state, verdict, consulted_at[goal.pk], policy)
        if step.action == "rediscover":
            verdict = replace(verdict, reason=step.reason, cause="rediscovery")
        goal.pattern = find_pattern(state.values, state.target)
        findings.append(Finding(goal, verdict, goal.severity))
        steps.append(step)
    _keep(goals, findings, ("pattern",), now)
    return findings, steps


def judge_beads(roster: Roster, beads: Sequence[Bead]) -> tuple[list[Finding], list[Plan]]:
    """Also what the patrol should do about each."""
    plans = [roster.plan(bead) for bead in beads]
    findings = [Finding(b, plan.verdict, b.severity) for b, plan in zip(beads, plans, strict=True)]
    _keep(beads, findings, (), roster.now)
    return findings, plans


def _keep(
    items: Sequence[Gap | Goal | Bead],
    findings: Sequence[Finding],
    extra: Sequence[str],
    now: datetime,
) -> None:
    events: list[Event] = []
    for item, finding in zip(items, findings, strict=True):
        verdict = finding.verdict
        if verdict.level not in (Level.OK, item.level) and not verdict.escalate:
            events.append(history.event(item, verdict.level.value, verdict.reason, now=now))
        since = verdict.since or (item.stalled_since if verdict.level == item.level else None)
        assign(
            item,
            level=verdict.level.value,
            reason=verdict.reason,
            cause=str(verdict.cause),
            stalled_since=None if verdict.level is Level.OK else since or now,
            due_at=verdict.changes_at,
        )
    save_rows(items, (*_VERDICT, *extra))
    history.record_all(events)
