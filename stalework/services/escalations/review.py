"""What judging has in common for every kind. Callers of a judge hold the project's lock."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef

from stalework.models import (
    Bead,
    Escalation,
    Event,
    Gap,
    Goal,
    Project,
)
from stalework.models.watched import WatchedQuerySet
from stalework.rows import read_rows
from stalework.rules.verdict import Level
from stalework.services import history
from stalework.services.batches import batch_transaction, batches, save_rows
from stalework.services.escalations.ledger import Finding, reconcile
from stalework.services.projects.counts import recount
from stalework.services.refusals import lock_project
from stalework.services.schedule import request_patrol

Judge = Callable[[Project, list[Any], datetime], list[Finding]]
"""Stores the verdicts on items of one kind, and leaves due what only the patrol can act on."""

JUDGED_AT_ONCE = 500
_VERDICT = ("level", "reason", "detail", "cause", "stalled_since", "due_at")


@transaction.atomic
def review(
    judge: Judge,
    items: Sequence[Gap] | Sequence[Goal] | Sequence[Bead],
    *,
    now: datetime,
    by: object = None,
    resolution: str = "",
) -> None:
    """Judge them without waiting for the patrol, and open or resolve their escalations.

    `by` is a person who has just decided.
    """
    by_project = defaultdict(list)
    for item in items:
        by_project[item.project_id].append(item)
    for project_id in sorted(by_project):
        lock_project(project_id)
        project = Project.objects.get(pk=project_id)
        for batch in batches(by_project[project_id]):
            findings = judge(project, batch, now)
            if reconcile(findings, now=now, by=by, resolution=resolution).alerts:
                request_patrol(project_id, now=now)
        recount(project, now=now)


def each_due(
    project: Project,
    items: WatchedQuerySet[Any],
    step: Callable[[Project, list[Any], datetime], object],
    now: datetime,
) -> int:
    """Take the step for what is due and not on hold, a batch at a time. Says how many were due."""
    keys = list(items.due(now).values_list("pk", flat=True))
    on_hold = list(project.sources.on_hold()) if keys else []
    for batch in batches(keys, JUDGED_AT_ONCE):
        # A patrol that waited for its tracker must not undo what was found meanwhile.
        newer = Escalation.objects.unresolved().filter(
            opened_at__gt=now, **{items.model.kind: OuterRef("pk")}
        )
        with batch_transaction(project.pk):
            due = items.model.objects.filter(~Exists(newer), pk__in=batch)
            if found := read_rows(due.exclude(source__in=on_hold).order_by("pk")):
                step(project, found, now)
    return len(keys)


def leave_due(items: Sequence[Gap] | Sequence[Goal] | Sequence[Bead], now: datetime) -> None:
    for item in items:
        item.due_at = now
    if items:
        type(items[0]).objects.filter(pk__in=[item.pk for item in items]).update(due_at=now)


def keep_verdicts(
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
        item.level, item.cause = verdict.level.value, str(verdict.cause)
        item.reason, item.detail = verdict.reason, verdict.detail
        item.stalled_since = None if verdict.level is Level.OK else since or now
        item.due_at = verdict.changes_at
    save_rows(items, (*_VERDICT, *extra))
    history.record_all(events)
