"""What follows from a person's word that a bead is not stalled, or can wait until a date."""

from dataclasses import dataclass, replace
from datetime import datetime

from stalework.rules.beads import BeadState
from stalework.rules.causes import OF_THE_AGENT, Cause
from stalework.rules.proposals import Proposal, Suggestion
from stalework.rules.recovery import Plan, Situation
from stalework.rules.verdict import Level, Verdict

_UNDATED = ({Cause.DEAD, Cause.NEEDS_REASSIGNING, Cause.ASSIGNEE_GONE}, {Cause.BLOCKED_ON_PERSON})


@dataclass(frozen=True)
class Ignoring:
    by: str
    cause: str
    """The bead's, at the time."""
    activity: datetime | None
    """Its last activity, at the time. None stands for good."""


def heed_ignoring(plan: Plan, bead: BeadState, ignoring: Ignoring, now: datetime) -> Plan:
    """Its holder's death and a label that asks for a person are changes that move no time."""
    cause, changes_at = plan.verdict.cause, plan.verdict.changes_at
    is_news = any(cause in alike and ignoring.cause not in alike for alike in _UNDATED)
    has_changed = ignoring.activity and (ignoring.activity != bead.last_activity or is_news)
    if has_changed or cause in OF_THE_AGENT:
        return plan
    extent = "until it next changes" if ignoring.activity else "for good"
    reason = f"Not stalled {extent}, says {ignoring.by}"
    ahead = changes_at if changes_at and changes_at > now else None
    return Plan(Verdict(reason=reason, cause=Cause.IGNORED, changes_at=ahead))


def end_deferral(plan: Plan, situation: Situation) -> Plan:
    """Wake a bead that was deferred here and is due back, or say why a person has to."""
    since, failed_at = plan.verdict.since, situation.change_failed_at
    if plan.verdict.cause is not Cause.DEFERRAL_LAPSED:
        return plan
    if situation.write_failure:
        why = situation.write_failure.rstrip(".")
    elif situation.change_pending:
        return plan
    elif failed_at and since and failed_at >= since:
        why = "the last try was refused or cancelled"
    elif not situation.can_write:
        why = "write-back is off"
    else:
        return replace(plan, wake=True)
    reason = f"Its deferral is over, and Stalework cannot wake it: {why}"
    release = None if situation.change_pending else Proposal(Suggestion.RELEASE, "It is due back")
    return Plan(Verdict(Level.STALE, reason, Cause.DEFERRAL_LAPSED, True, since, proposal=release))
