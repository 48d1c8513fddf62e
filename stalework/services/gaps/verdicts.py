"""Applies the rules to stored gaps."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

from django.db.models import prefetch_related_objects

from stalework.models import Change, Gap, Project
from stalework.rules.gaps import OPEN_STATUSES, judge_gap, standing_status
from stalework.rules.verdict import Verdict
from stalework.services.changes.failures import with_failures
from stalework.services.escalations.ledger import Finding
from stalework.services.escalations.review import each_due, keep_verdicts, leave_due, review


def judge_gaps(project: Project, gaps: Sequence[Gap], *, now: datetime) -> list[Finding]:
    prefetch_related_objects(list(gaps), "spec")
    findings = []
    for gap in gaps:
        status = standing_status(
            source=gap.source_status, decided=gap.decided_status, decided_over=gap.decided_over
        )
        if gap.status != Gap.Status.ESCALATED or status not in OPEN_STATUSES or gap.proposal:
            gap.status = status
        state = gap.state()
        verdict = Verdict() if gap.gone_at else judge_gap(state, project.policy.gaps, now)
        if verdict.escalate:
            gap.status = Gap.Status.ESCALATED
        if status in OPEN_STATUSES:
            gap.stale_count = state.stale_count
        findings.append(Finding(gap, verdict, gap.severity))
    keep_verdicts(gaps, findings, ("status", "stale_count"), now)
    return with_failures(project, findings, now)


def judge_ahead(project: Project, gaps: list[Gap], now: datetime) -> list[Finding]:
    findings = judge_gaps(project, gaps, now=now)
    leave_due(gaps, now)
    return findings


def judge_due(project: Project, now: datetime) -> int:
    return each_due(project, project.gaps.all(), judge_ahead, now)


review_gaps = partial(review, judge_ahead)


def review_decided(project: Project, changes: Sequence[Change], now: datetime) -> None:
    """After people's changes have failed, or have stopped failing."""
    review_gaps(list(project.gaps.filter(pk__in=[each.gap_id for each in changes])), now=now)
