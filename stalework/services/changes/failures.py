"""Some decisions settle an item at once. If their change then fails, it needs a person again."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from stalework.models import Change, Gap, Goal, Project
from stalework.queries.changes import undelivered_decisions
from stalework.rules.causes import Cause
from stalework.rules.gaps import CLOSED_STATUSES
from stalework.rules.verdict import Level, Verdict
from stalework.services.escalations.ledger import Finding


def with_failures(project: Project, findings: list[Finding], now: datetime) -> list[Finding]:
    """Escalate the gaps whose decision has failed. The decision stands, and so does the verdict."""
    return _escalated(findings, _failures(project, now, [finding.item for finding in findings]))


def with_unsent_rediscoveries(goals: Sequence[Goal], findings: list[Finding]) -> list[Finding]:
    """Escalate the goals that were sent to re-discovery, if their loop will not hear of it."""
    failures = {}
    for goal in goals:
        if not goal.has_unread_rediscovery or goal.has_ended:
            continue
        since_decided = goal.change_set.filter(at__gte=goal.restarted_at)
        if (change := since_decided.order_by("pk").last()) and (
            change.failing or change.state in (Change.State.REFUSED, Change.State.CANCELLED)
        ):
            reason = f"Its loop has not been told to go back to discovery. {change.reason}"
            verdict = Verdict(Level.STALE, reason, Cause.UNDELIVERED, True, change.at)
            failures[goal.pk] = change, verdict
    return _escalated(findings, failures)


def _escalated(
    findings: list[Finding], failures: dict[int, tuple[Change, Verdict]]
) -> list[Finding]:
    return [
        replace(finding, verdict=failure[1], decided_by=failure[0].by)
        if (failure := failures.get(finding.item.pk)) and not finding.verdict.escalate
        else finding
        for finding in findings
    ]


def reconsider_failures(project: Project, now: datetime) -> None:
    """Make the gaps due whose decision has failed, or had."""
    escalated = project.escalations.unresolved().filter(cause=Cause.UNDELIVERED, gap__isnull=False)
    if gaps := {*_failures(project, now), *escalated.values_list("gap", flat=True)}:
        Gap.objects.filter(pk__in=gaps).update(due_at=now)


def _failures(
    project: Project, now: datetime, gaps: Sequence[object] | None = None
) -> dict[int, tuple[Change, Verdict]]:
    if not project.changes.undelivered().filter(automatic=False).exists():
        return {}
    changes = undelivered_decisions().filter(project=project, gap__isnull=False)
    if gaps is not None:
        changes = changes.filter(gap__in=gaps)
    if not project.write_back:
        # Nothing was promised to be written, so nothing can be late.
        changes = changes.filter(state=Change.State.REFUSED)
    found = {}
    for change in changes.select_related("gap__source").order_by("-pk"):
        if change.gap and (why := _why_failed(project, change, change.gap, now)):
            reason = f"{change.title} by {change.by} {why}. {change.reason}".strip()
            since = change.settled_at or change.at
            verdict = Verdict(Level.STALE, reason, Cause.UNDELIVERED, True, since)
            found[change.gap.pk] = change, verdict
    return found


def _why_failed(project: Project, change: Change, gap: Gap, now: datetime) -> str:
    policy, waited = project.policy.alerts, now - (change.retried_at or change.at)
    if change.state == Change.State.REFUSED:
        # With nothing left to write to, people have to be told, but have nothing to put right.
        is_moot = gap.gone_at or (
            gap.source_status in CLOSED_STATUSES and change.action != "reopen"
        )
        if is_moot and now - (change.settled_at or change.at) >= policy.lapse_after:
            return ""
        return "was undone in the files" if change.reverted else "was refused"
    if change.failing:
        return "could not be written"
    if change.written_at:
        return "has not been merged in time" if waited >= policy.lapse_after else ""
    allowance = policy.delivery_deadline
    if gap.source and gap.source.period:
        allowance += gap.source.period
    return "has not reached the files in time" if waited >= allowance else ""
