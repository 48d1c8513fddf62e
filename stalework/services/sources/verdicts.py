"""Escalates a source that cannot be believed."""

from datetime import datetime

from django.db import transaction

from stalework.models import Project
from stalework.queries.sources import SourceHealth, judge_sources
from stalework.rules.causes import Cause
from stalework.rules.durations import format_duration
from stalework.rules.verdict import Level, Sentences, Severity, Verdict
from stalework.services.escalations.ledger import Finding, reconcile
from stalework.services.refusals import lock_project

_ON_HOLD = "{error}. Its items are on hold, not cleared"
_SAYS = Sentences(
    {
        (Level.STALE, Cause.UNREADABLE): _ON_HOLD,
        (Level.STALE, Cause.EMPTY): _ON_HOLD,
        (Level.STALE, Cause.TRUNCATED): _ON_HOLD,
        (Level.STALE, Cause.LATE): (
            "No sync for more than {limit}. "
            "Its items are shown as they were then, and get no automatic actions"
        ),
    }
)


@transaction.atomic
def sweep_sources(project: Project, now: datetime) -> int:
    lock_project(project.pk)
    findings = [_judge_source(each) for each in judge_sources(project.sources.all(), now=now)]
    ledger = reconcile(findings, now=now, resolution="It is current again")
    return len(ledger.opened) + len(ledger.changed)


def _judge_source(health: SourceHealth) -> Finding:
    source = health.source
    if source.is_failing:
        verdict = _SAYS.verdict(Level.STALE, Cause(source.state), error=source.error.rstrip("."))
        return Finding(source, verdict, Severity.HIGH)
    verdict = Verdict()
    if source.period and health.has_stopped:
        limit = format_duration(source.period)
        verdict = _SAYS.verdict(Level.STALE, Cause.LATE, since=source.synced_at, limit=limit)
    return Finding(source, verdict, Severity.LOW)
