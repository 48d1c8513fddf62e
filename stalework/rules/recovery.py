"""What the patrol does about a bead, given who holds it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

from stalework.rules.beads import BeadState, clock_warning, judge_bead
from stalework.rules.causes import Cause
from stalework.rules.listening import STAMP_EVERY
from stalework.rules.liveness import Holder, Liveness, Presence
from stalework.rules.policy import PatrolPolicy
from stalework.rules.unattended import Absence
from stalework.rules.verdict import Level, Verdict, counted, earliest
from stalework.rules.work import Work

_PINGED = (Presence.ALIVE, Presence.UNKNOWN)
_UNPROVEN = (Presence.UNKNOWN, Presence.SILENT)
_GONE = (Presence.DEAD, Presence.UNKNOWN)


@dataclass(frozen=True, kw_only=True)
class Situation:
    """What surrounds a bead and its holder."""

    known_until: datetime | None = None
    """For a source pushed from elsewhere, its last sync: idle time is measured up to there."""
    source_current: bool = True
    can_write: bool = True
    outage: bool = False
    grace_until: datetime | None = None
    """Stalework was down, and agents have until then to report."""
    heard_until: datetime | None = None
    """When the site, which is up and which the holder needs, last proved that it was."""
    waits_here: bool = True
    """False when a waiting holder named another of its beads."""
    pinged_at: datetime | None = None
    notified_at: datetime | None = None
    change_pending: bool = False
    write_failure: str = ""
    """Why the last try to write its pending reassignment failed."""
    change_failed_at: datetime | None = None
    """When a reassignment was last refused, or cancelled by a person."""
    in_use: tuple[str, ...] = ()
    """Why the bead may still be worked on, although its holder has ended."""
    absence: Absence | None = None
    find_backup: Callable[[], str] = str
    """Names a live backup, if there is one. It is asked only when that matters."""


@dataclass(frozen=True)
class Plan:
    verdict: Verdict
    ping: bool = False
    notify: bool = False
    reassign: bool = False
    wake: bool = False
    is_carried: bool = False
    """The escalation of the run that holds the bead speaks for it."""


def plan_recovery(
    bead: BeadState,
    holder: Holder,
    liveness: Liveness,
    situation: Situation,
    policy: PatrolPolicy,
    now: datetime,
) -> Plan:
    """A stale bead's cause is its holder's presence, unless a person has to reassign it."""
    if not bead.is_in_progress(policy):
        return Plan(judge_bead(bead, policy, now))
    # A reply or a reassignment may be newer than the last sync without any clock being wrong.
    known_until = max(situation.known_until or now, bead.last_activity)
    idle = judge_bead(bead, policy, min(now, known_until))
    presence, acts = liveness.presence, situation.source_current
    notify = (
        acts
        and "notify_orchestrator" in policy.actions
        and idle.escalate
        and presence not in (Presence.PAUSED, Presence.PERSON)
        and _is_new(idle.since, situation.notified_at)
    )
    if presence is Presence.WAITING and (situation.waits_here or idle.level is Level.STALE):
        asked = judge_question(holder, liveness, since=idle.since or holder.heartbeat_at)
        return Plan(replace(asked, changes_at=idle.changes_at), notify=notify)

    if idle.level is not Level.STALE and (kept := _left_behind(bead, holder, liveness, situation)):
        return Plan(replace(kept, changes_at=idle.changes_at))

    pause_ended = holder.paused_until if presence is not Presence.PAUSED else None
    pinged_at = situation.pinged_at
    wakes = pause_ended is not None and (pinged_at is None or pinged_at < pause_ended)
    ping = (
        acts
        and "ping_agent" in policy.actions
        and presence in _PINGED
        and (wakes or _is_new(idle.since, pinged_at))
    )
    if idle.level is not Level.STALE:
        wake_at = holder.paused_until if presence is Presence.PAUSED else None
        return Plan(replace(idle, changes_at=earliest(idle.changes_at, wake_at)), ping=ping)

    verdict = replace(
        idle,
        reason=f"{idle.reason}. {liveness.evidence}",
        detail="" if clock_warning(bead, min(now, known_until)) else liveness.evidence,
        cause=presence.cause,
        escalate=(idle.escalate or presence is Presence.SILENT) and presence is not Presence.PAUSED,
        changes_at=earliest(
            idle.changes_at, liveness.changes_at, now + policy.ping_timeout if ping else None
        ),
    )
    if situation.write_failure:
        why = f". Its reassignment cannot be written: {situation.write_failure.rstrip('.')}"
        detail = verdict.detail and verdict.detail + why
        return Plan(replace(verdict, reason=verdict.reason + why, detail=detail, escalate=True))
    grace_until = situation.grace_until
    # An agent that exited may have started again while nobody was listening.
    is_unproven = presence in _UNPROVEN or (presence is Presence.DEAD and holder.probe != "dead")
    if grace_until and now <= grace_until and holder.heartbeat_at and is_unproven:
        return Plan(
            replace(verdict, escalate=False, provisional=True, changes_at=grace_until), ping=ping
        )
    if counts_as_dead(presence, policy) and not situation.change_pending:
        if bead.whereabouts.work is Work.LANDED:
            return Plan(replace(verdict, escalate=True), notify=notify)
        safeguards = find_safeguards(bead, holder, situation, policy, now)
        if not safeguards:
            # The site may have gone down a moment ago, which shows only once its record lapses.
            is_heard = (situation.heard_until or now) > bead.last_activity + policy.stale_threshold
            again_at = now if is_heard else now + STAMP_EVERY
            return Plan(replace(verdict, escalate=False, changes_at=again_at), reassign=is_heard)
        why = f". A person has to reassign it: {safeguards}"
        verdict = replace(
            verdict,
            reason=verdict.reason + why,
            detail=verdict.detail and verdict.detail + why,
            cause=Cause.NEEDS_REASSIGNING,
            escalate=True,
        )
        if situation.outage:  # It ends when other agents report, which makes only their beads due.
            verdict = replace(verdict, changes_at=now)
    return Plan(verdict, ping=ping, notify=notify)


def _left_behind(
    bead: BeadState, holder: Holder, liveness: Liveness, situation: Situation
) -> Verdict | None:
    """What needs a person about a holder that has exited, before its bead is stale."""
    if holder.left_question and situation.waits_here:
        return judge_question(holder, liveness, since=holder.heartbeat_at)
    if holder.exited_before(bead.handed_over_at) and liveness.presence in _GONE:
        # It keeps an escalation open, and raises none: whoever did this was warned.
        reason = f"It was given to {holder.name}, which had exited and has not started again"
        return Verdict(Level.STALE, reason, Cause.DEAD, False, bead.reassigned_at)
    return None


def judge_question(holder: Holder, liveness: Liveness, *, since: datetime | None) -> Verdict:
    """An agent that waits on a person escalates at once, and its exit does not answer it."""
    left = holder.left_question and f"{holder.name} asked, and then exited: {holder.left_question}"
    return Verdict(
        Level.STALE,
        left or liveness.evidence,
        Cause.WAITING,
        True,
        since,
        question_number=holder.question_number,
    )


def counts_as_dead(presence: Presence, policy: PatrolPolicy) -> bool:
    return presence is Presence.DEAD or (presence is Presence.SILENT and policy.silent_is_dead)


def find_safeguards(
    bead: BeadState, holder: Holder, situation: Situation, policy: PatrolPolicy, now: datetime
) -> str:
    """Why a dead agent's bead must not be reassigned without a person, or nothing."""
    safeguards = (
        *((True, risk) for risk in find_risks(bead, holder, situation, policy, now)),
        (situation.outage, "most agents died together, which looks like an outage"),
        (not situation.source_current, "its source is not current"),
        ("force_reassign" not in policy.actions, "force_reassign is switched off"),
        (not situation.can_write, "write-back is off"),
    )
    return "; ".join(reason for applies, reason in safeguards if applies)


def find_risks(
    bead: BeadState, holder: Holder, situation: Situation, policy: PatrolPolicy, now: datetime
) -> list[str]:
    """The safeguards that lie in the bead itself, so that nobody should free it unread."""
    clock, failed_at, found = clock_warning(bead, now), situation.change_failed_at, bead.whereabouts
    branch = f" on {holder.branch}" if holder.branch else ""
    risks = (
        (found.work is Work.LANDED, "its work has landed"),
        (bead.issue_type == "epic", "it is an epic"),
        (bead.blocked_by, f"it is blocked by {bead.blocked_by}"),
        (
            bead.reassignments >= policy.max_reassignments,
            f"it was already reassigned automatically {counted(bead.reassignments, 'time')}",
        ),
        (holder.unpushed, f"{holder.name} reported unpushed work{branch}"),
        (found.is_unpushed and not holder.unpushed, "it has unpushed work"),
        (found.doubt, f"its work may have landed unseen, since {found.doubt}"),
        (
            holder.exited_before(bead.handed_over_at),
            f"{holder.name} was given it after it had exited",
        ),
        *((True, reason) for reason in situation.in_use),
        (clock, clock),
        (failed_at and failed_at >= bead.last_activity, "the last try was refused or cancelled"),
    )
    return [reason for applies, reason in risks if applies]


find_hold = find_safeguards
"""The name under which programs written for 0.1.0 call it."""


def _is_new(began_at: datetime | None, handled_at: datetime | None) -> bool:
    return began_at is not None and (handled_at is None or handled_at <= began_at)
