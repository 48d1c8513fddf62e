"""Looks at what is due, so that its cost follows what changed and not how much there is."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from stalework.models import Bead, Escalation, Gap, Goal, Project, Source
from stalework.queries.agents.roster import Roster
from stalework.queries.sources import held_sources
from stalework.rules.durations import format_duration
from stalework.rules.verdict import Level, Severity, Verdict
from stalework.services import consultations
from stalework.services.agents.heartbeats import review_waiting
from stalework.services.agents.mailbox import find_agents
from stalework.services.batches import batch_transaction, batches
from stalework.services.beads import recovery
from stalework.services.beads.relations import refresh_relations
from stalework.services.changes.outcomes import notice_overtaken
from stalework.services.escalations.decisions import follow_up
from stalework.services.escalations.ledger import Finding, reconcile
from stalework.services.escalations.review import judge_ahead
from stalework.services.gaps import upkeep
from stalework.services.projects.counts import keep_tally, recount
from stalework.services.refusals import lock_project
from stalework.services.verdicts import judge_beads, judge_gaps, judge_goals

AT_ONCE = 1000


def sweep(project: Project, *, now: datetime) -> None:
    """Judge, escalate and act."""
    refresh_relations(project, now=now)
    notice_overtaken(project, now=now)
    upkeep.reopen_due_reviews(project, now=now)
    looked_at = _sweep_sources(project, now)
    looked_at += _each_due(project, project.gaps.all(), _sweep_gaps, now)
    looked_at += _each_due(project, project.goals.all(), _sweep_goals, now)
    looked_at += _each_due(project, project.beads.all(), _sweep_beads, now)
    looked_at += _sweep_waiting_agents(project, now)
    looked_at += follow_up(project, now=now)
    if looked_at or not project.counts:
        recount(project, now=now)
    else:
        keep_tally(project, now=now)


def judge_due(project: Project, *, now: datetime) -> None:
    """Only judge, so that pages are right after a sync. What the patrol must act on stays due."""
    refresh_relations(project, now=now)
    kinds = (project.gaps.all(), project.goals.all(), project.beads.all())
    if sum(_each_due(project, items, _judge, now) for items in kinds):
        recount(project, now=now)


def _each_due(
    project: Project,
    items: QuerySet[Any],
    step: Callable[[Project, list[Any], datetime], None],
    now: datetime,
) -> int:
    keys = list(items.filter(due_at__lte=now).values_list("pk", flat=True))
    held = held_sources(project) if keys else []
    for batch in batches(keys, AT_ONCE):
        with batch_transaction(project.pk):
            due = items.model.objects.filter(pk__in=batch).exclude(source__in=held)
            if found := list(due.order_by("pk")):
                step(project, found, now)
    return len(keys)


def _judge(project: Project, items: list[Any], now: datetime) -> None:
    before = {item.pk: item.level for item in items}
    findings = judge_ahead(project, items, now=now)
    stalled = [f.item.pk for f in findings if Level.STALE in (f.verdict.level, before[f.item.pk])]
    type(items[0]).objects.filter(pk__in=stalled).update(due_at=now)
    if isinstance(items[0], Bead):
        _enlist_holders(project, items)


def _sweep_gaps(project: Project, gaps: list[Gap], now: datetime) -> None:
    reconcile(judge_gaps(project, gaps, now=now), now=now)
    upkeep.after_review(project, gaps, now=now)


def _sweep_goals(project: Project, goals: list[Goal], now: datetime) -> None:
    findings, steps = judge_goals(project, goals, now=now)
    reconcile(findings, now=now)
    is_late = any(source.is_late(now) for source in project.sources.all())
    for goal, step in zip(goals, steps, strict=True):
        if step.action == "consult" and not (is_late and goal.source_id):
            consultations.consult_unattended(goal, now=now)
    consultations.after_review(project, goals, now=now)


def _sweep_beads(project: Project, beads: list[Bead], now: datetime) -> None:
    _enlist_holders(project, beads)
    roster = Roster(project, (bead.assignee for bead in beads), now)
    findings, plans = judge_beads(roster, beads)
    reconcile(findings, now=now)
    recovery.act(roster, beads, plans)


def _enlist_holders(project: Project, beads: Sequence[Bead]) -> None:
    active = project.policy.patrol.active
    find_agents(project, (b.assignee for b in beads if b.is_work and b.status in active))


@transaction.atomic
def _sweep_waiting_agents(project: Project, now: datetime) -> bool:
    """The bead that carried an agent's question may have closed, or arrived."""
    escalated = Escalation.objects.unresolved().filter(agent=OuterRef("pk"))
    lock_project(project.pk)
    agents = list(project.agents.filter(Q(state="waiting") | Exists(escalated)))
    return review_waiting(project, agents, now=now)


@transaction.atomic
def _sweep_sources(project: Project, now: datetime) -> int:
    lock_project(project.pk)
    findings = [_judge_source(source, now) for source in project.sources.select_related("project")]
    ledger = reconcile(findings, now=now)
    return len(ledger.opened) + len(ledger.changed)


def _judge_source(source: Source, now: datetime) -> Finding:
    if source.is_failing:
        reason = f"{source.error.rstrip('.')}. Its items are on hold, not cleared"
        verdict = Verdict(Level.STALE, reason, source.state, escalate=True)
        return Finding(source, verdict, Severity.HIGH)
    verdict = Verdict()
    if source.key == Source.Part.REPOSITORY and source.period and source.is_late(now):
        reason = (
            f"No sync for more than {format_duration(source.period)}. "
            "Its items are shown as they were then, and get no automatic actions"
        )
        verdict = Verdict(Level.STALE, reason, "late", escalate=True, since=source.synced_at)
    return Finding(source, verdict, Severity.LOW)
