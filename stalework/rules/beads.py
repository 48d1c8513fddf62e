"""When a work item has been idle for too long."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property

from stalework.rules.causes import Cause
from stalework.rules.durations import format_duration
from stalework.rules.policy import PatrolPolicy
from stalework.rules.verdict import Level, Sentences, Severity, Verdict
from stalework.rules.work import UNKNOWN, Whereabouts

FINISHED_STATUSES = frozenset({"closed", "tombstone"})
BUILT_IN_STATUSES = FINISHED_STATUSES | {
    "open",
    "in_progress",
    "blocked",
    "deferred",
    "hooked",
    "pinned",
}
NOT_UNDER_WAY = FINISHED_STATUSES | {"open", "deferred", "pinned"}
WIP, DONE = "wip", "done"
"""The categories that a tracker gives to a project's own statuses."""
CLOCK_TOLERANCE = timedelta(minutes=1)
_SAYS = Sentences(
    {
        (Level.WARNING, Cause.CLOCK): "{clock}",
        (
            Level.WARNING,
            Cause.DEFERRAL_LAPSED,
        ): "Still deferred after its deferral ran out",
        (Level.STALE, Cause.IDLE): "No activity for more than {limit}{clock}",
        (Level.STALE, Cause.ABANDONED): "No activity for more than {limit}{clock}",
    }
)


@dataclass(frozen=True, kw_only=True)
class BeadState:
    status: str = "in_progress"
    category: str = ""
    is_work: bool = True
    issue_type: str = "task"
    created_at: datetime | None = None
    updated_at: datetime
    commented_at: datetime | None = None
    descendant_activity_at: datetime | None = None
    run_worked_at: datetime | None = None
    replied_at: datetime | None = None
    """The latest reply to a ping that counted as activity."""
    reassigned_at: datetime | None = None
    reassignments: int = 0
    """Automatic ones only."""
    blocked_by: str = ""
    unblocked_at: datetime | None = None
    has_open_children: bool = False
    defer_until: datetime | None = None
    labels: Sequence[str] = ()
    last_words: Callable[[], str] = field(default=str, compare=False)
    """What its agent last wrote on it. Lists do not load that, so it is asked only if needed."""
    committed_at: datetime | None = None
    whereabouts: Whereabouts = UNKNOWN
    is_released: bool = False
    """By the patrol, and nobody has had it since."""

    def has_label(self, *labels: str) -> bool:
        return not {*map(str.lower, labels)}.isdisjoint(map(str.lower, self.labels))

    def is_in_progress(self, policy: PatrolPolicy) -> bool:
        return self.is_work and (self.status in policy.active or self.category == WIP)

    @property
    def worked_at(self) -> datetime:
        """The last activity other than a reply to a ping."""
        others = (self.commented_at, self.descendant_activity_at, self.reassigned_at)
        return max(
            [self.updated_at, *filter(None, (*others, self.run_worked_at, self.committed_at))]
        )

    @property
    def handed_over_at(self) -> datetime | None:
        """Its reassignment, if nothing has happened since but the tracker's dating of that."""
        moved_at = self.reassigned_at
        return moved_at if moved_at and self.last_activity <= moved_at + CLOCK_TOLERANCE else None

    @cached_property
    def last_activity(self) -> datetime:
        return max(self.worked_at, self.replied_at or self.updated_at)

    @property
    def idle_from(self) -> datetime:
        """Nobody is meant to work on a bead while it is deferred."""
        return max(self.last_activity, self.defer_until or self.updated_at)


def is_stale(updated_at: datetime, duration: timedelta, now: datetime) -> bool:
    """The query's whole test. The patrol and `check` use `judge_bead`, which knows more."""
    return now - updated_at > duration


def bead_severity(priority: int) -> Severity:
    if priority <= 0:
        return Severity.CRITICAL
    return Severity.HIGH if priority <= 2 else Severity.LOW


def clock_warning(bead: BeadState, now: datetime) -> str:
    """Why the bead's times cannot be right, or nothing."""
    if bead.last_activity > now + CLOCK_TOLERANCE:
        return "a clock is wrong: it was updated in the future"
    if bead.created_at and bead.updated_at < bead.created_at - CLOCK_TOLERANCE:
        return "a clock is wrong: it was updated before it was created"
    return ""


def judge_bead(bead: BeadState, policy: PatrolPolicy, now: datetime) -> Verdict:
    """The verdict by idle time alone, whoever holds the bead."""
    if not bead.is_in_progress(policy):
        return _judge_deferral(bead, now)
    if bead.has_label(*policy.ignore_labels):
        return Verdict()
    if bead.defer_until and bead.defer_until > now:
        return Verdict(changes_at=bead.defer_until)
    since, clock = bead.idle_from, clock_warning(bead, now)
    if not is_stale(since, policy.stale_threshold, now):
        changes_at = since + policy.stale_threshold
        if since > now + CLOCK_TOLERANCE:
            changes_at = since - CLOCK_TOLERANCE
        if clock:
            return _SAYS.verdict(
                Level.WARNING, Cause.CLOCK, changes_at=changes_at, clock=clock.capitalize()
            )
        return Verdict(changes_at=changes_at)
    steps = (policy.stale_threshold, policy.escalate_after, policy.abandoned_threshold)
    passed = max(step for step in steps if is_stale(since, step, now))
    verdict = _SAYS.verdict(
        Level.STALE,
        Cause.ABANDONED if passed >= policy.abandoned_threshold else Cause.IDLE,
        since=since,
        changes_at=min((since + step for step in steps if step > passed), default=None),
        limit=format_duration(passed, exact=True),
        clock=clock and f"; {clock}",
    )
    return verdict if passed >= policy.escalate_after else replace(verdict, escalate=False)


def _judge_deferral(bead: BeadState, now: datetime) -> Verdict:
    """`bd` 0.62 never wakes a deferred bead, and 1.3 only when someone asks for ready work."""
    if not (bead.is_work and bead.status == "deferred" and bead.defer_until):
        return Verdict()
    if bead.defer_until > now:
        return Verdict(changes_at=bead.defer_until)
    return _SAYS.verdict(Level.WARNING, Cause.DEFERRAL_LAPSED, since=bead.defer_until)
