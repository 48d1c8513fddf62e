"""What the patrol does about stale beads: ping, tell the orchestrator, reassign."""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import Q

from stalework.models import Bead, Message, Project
from stalework.queries.agents.roster import Roster
from stalework.services import history
from stalework.services.agents.mailbox import send_message
from stalework.services.batches import save_rows
from stalework.services.beads.decisions import send_pings
from stalework.services.beads.handover import notice_overtaken
from stalework.services.beads.moves import Move, move_beads
from stalework.services.beads.relations import refresh_relations
from stalework.services.beads.statuses import notice_overtaken_statuses
from stalework.services.beads.verdicts import enlist_holders, judge_beads
from stalework.services.escalations.ledger import reconcile
from stalework.services.escalations.review import each_due

MOST_LISTED = 200


def sweep_beads(project: Project, now: datetime) -> int:
    notice_overtaken_statuses(project, now=now)
    refresh_relations(project, now=now)
    notice_overtaken(project, now=now)
    _watch_assigned(project, now)
    return each_due(project, project.beads.all(), _sweep, now)


def _watch_assigned(project: Project, now: datetime) -> None:
    """An open bead has no deadline until its assignee is first heard from."""
    heard = project.agents.filter(
        ~Q(heartbeat_at=None) | Q(hooked_runs__isnull=False), is_person=False
    )
    theirs = project.beads.present().filter(status="open", assignee__in=heard.values("name"))
    theirs.filter(due_at=None, is_work=True, cause="", blocked_by="").update(due_at=now)


def _sweep(project: Project, beads: list[Bead], now: datetime) -> None:
    enlist_holders(project, beads)
    roster = Roster(project, (bead.assignee for bead in beads), now)
    findings, plans = judge_beads(roster, beads)
    reconcile(findings, now=now)
    planned = list(zip(beads, plans, strict=True))
    if pinged := [bead for bead, plan in planned if plan.ping]:
        send_pings(pinged, roster.agents, now=roster.now)
    if reported := [bead for bead, plan in planned if plan.notify]:
        _notify_orchestrators(roster, reported)
    if orphans := [bead for bead, plan in planned if plan.reassign]:
        _force_reassign(roster, orphans)
    if due_back := [bead for bead, plan in planned if plan.wake]:
        moves = [Move(bead, why="Its deferral is over.", action="wake") for bead in due_back]
        move_beads(project, moves, now=now, automatic=True)


def _notify_orchestrators(roster: Roster, beads: Sequence[Bead]) -> None:
    orchestrators = list(roster.project.agents.filter(is_orchestrator=True))
    if not orchestrators:
        return
    lines = ["These beads have stalled:", *(f"{b.key}: {b.reason}" for b in beads[:MOST_LISTED])]
    if len(beads) > MOST_LISTED:
        lines.append(f"And {len(beads) - MOST_LISTED} more.")
    for agent in orchestrators:
        text = "\n".join(lines)
        send_message(agent, kind=Message.Kind.NOTICE, text=text, by=history.PATROL, now=roster.now)
    names = ", ".join(agent.name for agent in orchestrators)
    for bead in beads:
        bead.notified_at = roster.now
    save_rows(beads, ("notified_at",))
    history.record_all(
        [history.event(b, "orchestrator told", names, now=roster.now) for b in beads]
    )


def _force_reassign(roster: Roster, beads: Sequence[Bead]) -> None:
    """Each goes to the least loaded live backup, or is released."""
    load, moves = roster.live_backups(), []
    for bead in beads:
        others = (name for name in load if name != bead.assignee)
        backup = min(others, key=lambda name: (load[name], name), default="")
        if backup:
            load[backup] += 1
        moves.append(Move(bead, backup, f"{bead.reason}."))
    move_beads(roster.project, moves, now=roster.now, automatic=True)
