"""Judges items as soon as a decision or a report changes them, without waiting for the patrol."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db import transaction

from stalework.models import Bead, Gap, Goal, Project
from stalework.queries.agents.roster import Roster
from stalework.queries.sources import held_sources
from stalework.services.batches import batches
from stalework.services.escalations.ledger import Finding, reconcile
from stalework.services.projects.counts import recount
from stalework.services.refusals import lock_project
from stalework.services.schedule import request_patrol
from stalework.services.verdicts import judge_beads, judge_gaps, judge_goals


@transaction.atomic
def review(
    items: Sequence[Gap] | Sequence[Goal] | Sequence[Bead],
    *,
    now: datetime,
    by: object = None,
    resolution: str = "",
) -> None:
    """Store their verdicts, and open or resolve their escalations. `by` has just decided."""
    by_project = defaultdict(list)
    for item in items:
        by_project[item.project_id].append(item)
    for project_id in sorted(by_project):
        lock_project(project_id)
        project = Project.objects.get(pk=project_id)
        for batch in batches(by_project[project_id]):
            findings = _without_held(project, judge_ahead(project, batch, now=now))
            if reconcile(findings, now=now, by=by, resolution=resolution).alerts:
                request_patrol(project_id, now=now)
        recount(project, now=now)


def _without_held(project: Project, findings: list[Finding]) -> list[Finding]:
    """A bead whose source cannot be read raises nothing new. It is due again once that can."""
    if not any(isinstance(each.item, Bead) and each.verdict.escalate for each in findings):
        return findings
    held = {source.pk for source in held_sources(project)}
    return [
        each
        for each in findings
        if not (
            isinstance(each.item, Bead) and each.verdict.escalate and each.item.source_id in held
        )
    ]


def judge_ahead(project: Project, items: Sequence[Any], *, now: datetime) -> list[Finding]:
    """Judge items of one kind, and leave due those that only the patrol can act on."""
    if isinstance(items[0], Bead):
        roster = Roster(project, (bead.assignee for bead in items), now)
        findings, plans = judge_beads(roster, items)
        acts = [p.ping or p.notify or p.reassign or p.verdict.cause == "held" for p in plans]
        unfinished = [bead for bead, needed in zip(items, acts, strict=True) if needed]
    elif isinstance(items[0], Goal):
        findings, unfinished = judge_goals(project, items, now=now)[0], list(items)
    else:
        findings, unfinished = judge_gaps(project, items, now=now), list(items)
    for item in unfinished:
        item.due_at = now
    type(items[0]).objects.filter(pk__in=[item.pk for item in unfinished]).update(due_at=now)
    return findings
