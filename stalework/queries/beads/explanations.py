"""Questions about beads and their holders."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Q

from stalework.models import Agent, Bead
from stalework.models.beads import BeadQuerySet
from stalework.queries.agents.roster import Roster
from stalework.rules.beads import WIP
from stalework.rules.causes import Cause
from stalework.rules.liveness import Liveness, Presence, Signs, assess
from stalework.rules.recovery import Plan, counts_as_dead, find_safeguards
from stalework.rules.verdict import Level


@dataclass(frozen=True)
class Explanation:
    liveness: Liveness
    safeguards: str
    """Why a dead holder's bead is not reassigned automatically."""
    next_step: str
    next_at: datetime | None
    known_until: datetime | None
    """The last sync of a pushed source, up to which idle time is measured."""


def bead_query(
    beads: BeadQuerySet,
    *,
    stale: timedelta | None = None,
    status: str | None = None,
    assignee: str | None = None,
    now: datetime,
) -> BeadQuerySet:
    """The query of `stalework list`, longest idle first."""
    beads = beads.present()
    if stale is not None:
        beads = beads.filter(updated_at__lt=now - stale)
        if not status:
            held = (Q(status="hooked") | Q(category=WIP)) & ~Q(assignee="")
            beads = beads.filter(Q(status="in_progress") | held).exclude(defer_until__gt=now)
    if status:
        beads = beads.filter(status=status)
    if assignee is not None:
        beads = beads.filter(assignee=assignee)
    return beads.order_by("updated_at", "pk")


def agent_liveness(agent: Agent, now: datetime) -> Liveness:
    """What the beads that it holds say of it, or else what it said itself."""
    project = agent.project
    own = assess(agent.holder(), Signs(), project.policy.patrol, now)
    if own.presence not in (Presence.UNKNOWN, Presence.DEAD):
        return own
    freshest = (
        Bead.objects.in_progress(project)
        .filter(assignee=agent.name, run=None)
        .order_by("-updated_at")
        .first()
    )
    return Roster(project, [agent.name], now).liveness(freshest) if freshest else own


def explain(bead: Bead, now: datetime) -> Explanation:
    """The evidence about a bead, and what the patrol will do with it."""
    roster = Roster(bead.project, [bead.assignee], now)
    liveness = roster.liveness(bead)
    situation, safeguards = roster.situation(bead, liveness), ""
    if counts_as_dead(liveness.presence, roster.policy):
        safeguards = find_safeguards(
            bead.state(), roster.holder(bead), situation, roster.policy, now
        )
    if situation.source_current:
        step, at = _next_step(bead, roster.plan(bead), liveness, roster)
    else:
        step, at = "Nothing, until its source is current again", None
    return Explanation(liveness, safeguards, step, at, situation.known_until)


def _next_step(
    bead: Bead, plan: Plan, liveness: Liveness, roster: Roster
) -> tuple[str, datetime | None]:
    policy, state, patrol_at = roster.policy, bead.state(), bead.project.next_patrol_at
    if bead.pending_outcome:
        if not roster.can_write(bead):
            return "Nothing, until someone makes its pending change, since write-back is off", None
        return "Its pending change is written to the tracker", None
    if plan.verdict.cause is Cause.IGNORED:
        return "Nothing, until it changes" if bead.ignored_activity else "Nothing", None
    if bead.is_deferred_here and not plan.verdict.escalate:
        return "It is open again" if roster.can_write(bead) else "It escalates", bead.wake_at
    if plan.verdict.cause is Cause.DEFERRAL_LAPSED:
        return "Nothing, until someone wakes it with bd undefer", None
    if not state.is_in_progress(policy):
        if plan.verdict.escalate:
            return "It waits for a person to decide", None
        if changes_at := plan.verdict.changes_at:
            return "The patrol looks at it again", changes_at
        return "Nothing: it is not in progress, and waits for no person", None
    if plan.reassign:
        return "The patrol hands it to a backup, or releases it", patrol_at
    if plan.ping:
        return f"The patrol pings {roster.holder(bead).name}", patrol_at
    run = roster.runs.holder(bead)
    if run and run.due_at:
        return "It escalates, unless its run goes on", run.due_at
    if plan.is_carried:
        return "Its run waits for a person to decide", None
    if liveness.presence is Presence.PAUSED:
        return f"The pause ends, and {bead.assignee} is pinged", liveness.changes_at
    if plan.verdict.escalate or plan.verdict.cause is Cause.DEAD:
        return "It waits for a person to decide", None
    if plan.verdict.level is not Level.STALE:
        return "It turns stale, unless it is updated", state.idle_from + policy.stale_threshold
    escalates_at = state.idle_from + policy.escalate_after
    silent_at = liveness.changes_at if liveness.presence is Presence.UNKNOWN else None
    if silent_at and silent_at < escalates_at:
        return "It escalates, unless the ping is answered", silent_at
    return "It escalates, unless it is updated", max(escalates_at, patrol_at)
