"""The last word on a bead, in `check` and in the patrol: its evidence, and what is proposed."""

from dataclasses import replace
from datetime import datetime

from stalework.rules.beads import BeadState
from stalework.rules.causes import OF_THE_AGENT, Cause
from stalework.rules.liveness import THERE, Holder, Liveness, Presence
from stalework.rules.policy import PatrolPolicy
from stalework.rules.proposals import Proposal, Suggestion
from stalework.rules.recovery import Plan, Situation, find_risks
from stalework.rules.unattended import judge_unattended
from stalework.rules.verdict import Level, Verdict
from stalework.rules.work import Work


def conclude(
    plan: Plan,
    bead: BeadState,
    holder: Holder,
    liveness: Liveness,
    situation: Situation,
    policy: PatrolPolicy,
    now: datetime,
) -> Plan:
    """`plan` goes by idle time and the holder. An agent that needs a person outranks the rest."""
    if plan.is_carried or plan.verdict.cause in OF_THE_AGENT:
        return plan
    known_until = min(now, max(situation.known_until or now, bead.last_activity))
    if unattended := judge_unattended(bead, policy, known_until, situation.absence):
        plan = Plan(unattended)
    if bead.has_label(*policy.ignore_labels) and plan.verdict.cause is not Cause.DEFERRAL_LAPSED:
        return Plan(Verdict(reason="Its label keeps it from being stale", cause=Cause.IGNORED))
    verdict = plan.verdict
    if verdict.level is not Level.STALE:
        return plan
    # That there is no work is no news of a bead that waits for someone.
    if (words := bead.whereabouts.words) and not (unattended and bead.whereabouts.is_untouched):
        detail = "" if unattended else f"{words}. {verdict.detail or verdict.reason}"
        verdict = replace(verdict, reason=f"{verdict.reason.rstrip('.')}. {words}", detail=detail)
    if verdict.cause is Cause.BLOCKED_ON_PERSON:
        return replace(plan, verdict=verdict)
    proposal = _propose(verdict, bead, holder, liveness, situation, policy, now)
    if proposal != verdict.proposal:
        verdict = replace(verdict, proposal=proposal)
    return plan if verdict is plan.verdict else replace(plan, verdict=verdict)


def _propose(
    verdict: Verdict,
    bead: BeadState,
    holder: Holder,
    liveness: Liveness,
    situation: Situation,
    policy: PatrolPolicy,
    now: datetime,
) -> Proposal | None:
    """Nothing, where a person has to think."""
    found, presence = bead.whereabouts, liveness.presence
    if situation.change_pending or verdict.provisional or not situation.source_current:
        return None
    if found.work is Work.LANDED:
        is_done = found.is_finished and not (bead.blocked_by or bead.has_open_children)
        is_done &= presence not in THERE
        return Proposal(Suggestion.CLOSE, found.words) if is_done else None
    if find_risks(bead, holder, situation, policy, now):
        return None
    if verdict.cause is Cause.UNCLAIMED:
        return _to_backup(situation, "Nobody has claimed it since the patrol released it")
    if verdict.cause is Cause.ASSIGNEE_GONE or presence is Presence.DEAD:
        why = f"{holder.name} is gone"
        return _to_backup(situation, why) or Proposal(Suggestion.RELEASE, why)
    # Without evidence of death, only a bead with nothing to lose or to do twice is safe to free.
    is_long = bool(verdict.since and now - verdict.since > policy.abandoned_threshold)
    is_unheard = presence is Presence.UNKNOWN and (is_long or not holder.heartbeat_at)
    if not found.is_untouched:
        return None
    if presence is Presence.NOBODY:
        return Proposal(Suggestion.RELEASE, "Nobody holds it, and git shows no work on it")
    if presence is Presence.SILENT or is_unheard:
        return Proposal(
            Suggestion.RELEASE, f"No word from {holder.name}, and git shows no work on it"
        )
    return None


def _to_backup(situation: Situation, why: str) -> Proposal | None:
    backup = situation.find_backup()
    return (
        Proposal(Suggestion.REASSIGN, f"{why}, and {backup} is alive", backup) if backup else None
    )
