"""Applies the rules to stored beads."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

from stalework.models import Bead, Change, Project
from stalework.queries.agents.roster import Roster
from stalework.rules.causes import Cause
from stalework.rules.recovery import Plan
from stalework.rules.verdict import Level
from stalework.services.agents.enlisting import find_agents
from stalework.services.beads.relations import refresh_relations
from stalework.services.escalations.ledger import Finding
from stalework.services.escalations.review import each_due, keep_verdicts, leave_due, review
from stalework.services.runs.claims import follow_claims


def judge_beads(roster: Roster, beads: Sequence[Bead]) -> tuple[list[Finding], list[Plan]]:
    """Also what the patrol should do about each."""
    plans = [roster.plan(bead) for bead in beads]
    findings = [
        Finding(
            bead,
            plan.verdict,
            bead.severity,
            holder=roster.holder(bead).name,
            holds_up=bead.holds_up,
            is_carried=plan.is_carried,
        )
        for bead, plan in zip(beads, plans, strict=True)
    ]
    keep_verdicts(beads, findings, (), roster.now)
    return findings, plans


def judge_ahead(project: Project, beads: list[Bead], now: datetime) -> list[Finding]:
    """A bead whose source cannot be read raises nothing new. It is due again once that can."""
    findings, plans = judge_beads(Roster(project, (bead.assignee for bead in beads), now), beads)
    leave_due([bead for bead, plan in zip(beads, plans, strict=True) if _needs_patrol(plan)], now)
    if not any(each.verdict.escalate for each in findings):
        return findings
    on_hold = set(project.sources.on_hold().values_list("pk", flat=True))
    return [
        each
        for bead, each in zip(beads, findings, strict=True)
        if not (each.verdict.escalate and bead.source_id in on_hold)
    ]


def _needs_patrol(plan: Plan) -> bool:
    acts = plan.ping or plan.notify or plan.reassign or plan.wake
    return acts or plan.verdict.cause is Cause.NEEDS_REASSIGNING


def judge_due(project: Project, now: datetime) -> int:
    follow_claims(project, now=now)
    refresh_relations(project, now=now)
    return each_due(project, project.beads.all(), _judge_unescalated, now)


def _judge_unescalated(project: Project, beads: list[Bead], now: datetime) -> None:
    """Those that are or were stale stay due, for the patrol to open or resolve an escalation."""
    were_stale = {bead for bead in beads if bead.level == Level.STALE}
    judge_ahead(project, beads, now)
    stale = (bead for bead in beads if bead in were_stale or bead.level == Level.STALE)
    leave_due([bead for bead in stale if bead.due_at != now], now)
    enlist_holders(project, beads)


def enlist_holders(project: Project, beads: Sequence[Bead]) -> None:
    policy = project.policy.patrol
    known = project.agents.filter(name__in={bead.assignee for bead in beads})
    names = {"", *known.values_list("name", flat=True)}
    unknown = (bead for bead in beads if bead.assignee not in names)
    find_agents(project, (bead.assignee for bead in unknown if bead.state().is_in_progress(policy)))


review_beads = partial(review, judge_ahead)


def review_automatic(project: Project, changes: Sequence[Change], now: datetime) -> None:
    """The patrol's reassignment has no escalation to bring back, so its failure raises one."""
    beads = project.beads.filter(pk__in=[each.bead_id for each in changes if each.automatic])
    review_beads(list(beads), now=now)
