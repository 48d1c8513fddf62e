"""Beads that stall although no agent is idle on them: they wait for a person, or for anyone."""

from dataclasses import dataclass, replace
from datetime import datetime

from stalework.rules.beads import DONE, FINISHED_STATUSES, BeadState
from stalework.rules.causes import Cause
from stalework.rules.durations import format_duration
from stalework.rules.policy import PatrolPolicy
from stalework.rules.verdict import Level, Verdict, latest

HUMAN = "human"
"""The label with which an agent asks for a person."""
LONGEST_QUOTE = 300


@dataclass(frozen=True)
class Absence:
    """The assignee of an open bead counts as gone after `at`, unless it is heard from."""

    at: datetime
    evidence: str = ""
    left_at: datetime | None = None
    """When it was last there. However old the bead, it has not stalled for longer."""


def judge_unattended(
    bead: BeadState, policy: PatrolPolicy, now: datetime, absence: Absence | None = None
) -> Verdict | None:
    """None if the bead is not of a kind that can stall in this way."""
    is_over = bead.status in FINISHED_STATUSES or bead.category == DONE
    if not bead.is_work or is_over or bead.status == "deferred":
        return None
    if not (verdict := _judge(bead, policy, now, absence)):
        return None
    is_deferred = bead.defer_until and bead.defer_until > now
    return Verdict(changes_at=bead.defer_until) if is_deferred else verdict


def _judge(
    bead: BeadState, policy: PatrolPolicy, now: datetime, absence: Absence | None
) -> Verdict | None:
    if bead.has_label(HUMAN):
        reason = f"Labelled {HUMAN}{_quoted(bead.last_words())}"
        return Verdict(Level.STALE, reason, Cause.BLOCKED_ON_PERSON, True, bead.idle_from)
    if bead.is_in_progress(policy):
        return None
    if bead.status == "blocked":
        return _after(
            bead,
            Cause.BLOCKED_ON_PERSON,
            f"Blocked, but by no open bead{_quoted(bead.last_words())}",
            policy,
            now,
        )
    if bead.status != "open":
        return None
    if absence:
        verdict = _after(bead, Cause.ASSIGNEE_GONE, f"Open, but {absence.evidence}", policy, now)
        if now <= absence.at:
            return Verdict(changes_at=latest(absence.at, verdict.changes_at))
        # A run of its assignee may start without anything else making the bead due.
        since = verdict.since and latest(verdict.since, absence.left_at)
        return replace(verdict, since=since, changes_at=verdict.changes_at or now)
    if bead.is_released:
        limit = format_duration(policy.escalation_threshold, exact=True)
        reason = f"The patrol released it, and nobody has claimed it for more than {limit}"
        return _after(bead, Cause.UNCLAIMED, reason, policy, now)
    return None


def _after(
    bead: BeadState, cause: Cause, reason: str, policy: PatrolPolicy, now: datetime
) -> Verdict:
    """Nobody can take up a bead that waits for another, so its time counts from that one's end."""
    if bead.blocked_by:
        return Verdict()
    since = max(bead.idle_from, bead.unblocked_at or bead.idle_from)
    if now <= (deadline := since + policy.escalation_threshold):
        return Verdict(changes_at=deadline)
    return Verdict(Level.STALE, reason, cause, True, since)


def _quoted(text: str) -> str:
    line = " ".join(text.split())
    return line and f": {line[:LONGEST_QUOTE]}{'…' * (len(line) > LONGEST_QUOTE)}"
