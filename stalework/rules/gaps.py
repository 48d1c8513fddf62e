"""When a question in a spec has been open for too long."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Self

from stalework.rules.causes import Cause
from stalework.rules.durations import format_duration
from stalework.rules.policy import GapPolicy
from stalework.rules.proposals import Proposal, Suggestion
from stalework.rules.verdict import Level, Sentences, Severity, Verdict, counted, latest

OPEN_STATUSES = frozenset({"pending", "clarifying", "resolving", "escalated"})
CLOSED_STATUSES = frozenset({"known_gap", "resolved"})
ENDED_LOOPS = frozenset({"completed", "terminated"})
_SEVERITIES = {"critical": Severity.CRITICAL, "important": Severity.HIGH}
_SAYS = Sentences(
    {
        (Level.WARNING, Cause.ITERATIONS): "Open for {count}; stale at {limit}",
        (Level.STALE, Cause.ITERATIONS): "Unresolved after {count}",
        (Level.STALE, Cause.LAST_ITERATION): (
            "Still open at the loop's last iteration ({gap.iteration} of {gap.max_iterations})"
        ),
        (Level.STALE, Cause.IDLE): "Its loop has been idle for more than {limit}",
        (Level.WARNING, Cause.AGE): "Unanswered for more than {limit}",
        (Level.STALE, Cause.AGE): "Unanswered for more than {limit}",
        (Level.WARNING, Cause.SETTLED): "{evidence}",
        (Level.WARNING, Cause.DEFERRED): (
            "{priority} gap deferred by the loop; a person has to accept it"
        ),
        (Level.STALE, Cause.ESCALATED): "Escalated, and waiting for a decision",
        (Level.STALE, Cause.RUNS_ON): "Its loop was told to stop, but runs on",
    }
)


@dataclass(frozen=True, kw_only=True)
class GapState:
    status: str = "pending"
    priority: str = "minor"
    is_marker: bool = False
    iteration: int | None = None
    max_iterations: int | None = None
    first_iteration: int | None = None
    first_seen_at: datetime | None = None
    loop_activity_at: datetime | None = None
    restart_iteration: int | None = None
    restarted_at: datetime | None = None
    """When a reviewer last answered again or reopened it, which restarts every clock."""
    loop_runs_on: bool = False
    """Although a reviewer stopped it."""
    evidence: str = ""
    """Why its source takes it to be settled."""

    @classmethod
    def in_phase(
        cls,
        phase: str,
        *,
        iteration: int | None,
        spec_iteration: int | None,
        max_iterations: int | None,
        **facts: Any,
    ) -> Self:
        """A phase with no count goes by the spec's. Only the spec's own loop has a limit."""
        return cls(
            is_marker=phase == "marker",
            iteration=spec_iteration if iteration is None else iteration,
            max_iterations=max_iterations if phase == "spec" else None,
            **facts,
        )

    @property
    def stale_count(self) -> int:
        starts = [n for n in (self.first_iteration, self.restart_iteration) if n is not None]
        if self.is_marker or self.iteration is None or not starts:
            return 0
        return max(0, self.iteration - max(starts))

    @property
    def matters(self) -> bool:
        return self.priority in _SEVERITIES

    @property
    def proposal(self) -> Proposal | None:
        """A reviewer who has reopened or answered it knows better than the evidence."""
        if self.evidence and self.status in OPEN_STATUSES and not self.restarted_at:
            return Proposal(Suggestion.RESOLVE, self.evidence)
        return None

    @property
    def out_of_iterations(self) -> bool:
        """True once: an answer given at the last iteration is not escalated for it again."""
        if not self.max_iterations or self.iteration is None:
            return False
        return self.iteration >= self.max_iterations > (self.restart_iteration or 0)


def gap_severity(priority: str) -> Severity:
    return _SEVERITIES.get(priority, Severity.LOW)


def judge_gap(gap: GapState, policy: GapPolicy, now: datetime) -> Verdict:
    if gap.status == "deferred" and gap.matters:
        return _SAYS.verdict(Level.WARNING, Cause.DEFERRED, priority=gap.priority.capitalize())
    if gap.status not in OPEN_STATUSES:
        return Verdict()
    if gap.proposal:
        verdict = _SAYS.verdict(
            Level.WARNING, Cause.SETTLED, since=gap.first_seen_at, evidence=gap.evidence
        )
        return replace(verdict, proposal=gap.proposal)
    verdict = _judge_marker(gap, policy, now) if gap.is_marker else _judge_queued(gap, policy, now)
    if gap.loop_runs_on and (verdict.escalate or gap.status == "escalated"):
        return _SAYS.verdict(Level.STALE, Cause.RUNS_ON, since=verdict.since)
    if gap.status == "escalated" and not verdict.escalate:
        return _SAYS.verdict(Level.STALE, Cause.ESCALATED)
    return verdict


def _judge_queued(gap: GapState, policy: GapPolicy, now: datetime) -> Verdict:
    count = counted(gap.stale_count, "iteration")
    if gap.stale_count >= policy.stale_threshold:
        return _SAYS.verdict(Level.STALE, Cause.ITERATIONS, count=count)
    if gap.matters and gap.out_of_iterations:
        return _SAYS.verdict(Level.STALE, Cause.LAST_ITERATION, gap=gap)
    active_at = latest(gap.loop_activity_at, gap.restarted_at)
    halted_at = active_at + policy.idle_threshold if active_at else None
    if halted_at and now > halted_at:
        limit = format_duration(policy.idle_threshold)
        return _SAYS.verdict(Level.STALE, Cause.IDLE, since=active_at, limit=limit)
    if gap.stale_count >= policy.warning_threshold:
        return _SAYS.verdict(
            Level.WARNING,
            Cause.ITERATIONS,
            changes_at=halted_at,
            count=count,
            limit=policy.stale_threshold,
        )
    return Verdict(changes_at=halted_at)


def _judge_marker(gap: GapState, policy: GapPolicy, now: datetime) -> Verdict:
    since = latest(gap.first_seen_at, gap.restarted_at) or now
    stale_at, warning_at = since + policy.marker_stale, since + policy.marker_warning
    if now > stale_at:
        limit = format_duration(policy.marker_stale)
        return _SAYS.verdict(Level.STALE, Cause.AGE, since=since, limit=limit)
    if now > warning_at:
        limit = format_duration(policy.marker_warning)
        return _SAYS.verdict(
            Level.WARNING, Cause.AGE, since=since, changes_at=stale_at, limit=limit
        )
    return Verdict(changes_at=min(warning_at, stale_at))


def standing_status(*, source: str, decided: str, decided_over: str) -> str:
    """A gap's status, given what its source says and what a reviewer decided.

    A source that still shows what the reviewer overruled is out of date. One that has since
    closed or deferred a gap that the reviewer kept open has moved on.
    """
    if not decided:
        return source
    if decided in CLOSED_STATUSES or source == decided_over or source in OPEN_STATUSES:
        return decided
    return source
