"""Turns a decision about a bead into a change, whoever decided."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from stalework.models import Agent, Bead, Change, Project
from stalework.models.carriers import OF_BEAD_CHANGES
from stalework.repository.edits import CloseBead, DeferBead, ReassignBead, StatusEdit, WakeBead
from stalework.rows import insert_rows
from stalework.services import history
from stalework.services.agents.enlisting import find_agents
from stalework.services.batches import save_rows
from stalework.services.beads.handover import work_left_by
from stalework.services.beads.statuses import after_applying
from stalework.services.changes.queue import draft_change
from stalework.services.escalations.under_way import set_under_way


@dataclass(frozen=True)
class Move:
    bead: Bead
    assignee: str = ""
    """Of a reassignment. Empty releases the bead."""
    why: str = ""
    action: Literal["reassign", "close", "defer", "wake"] = "reassign"
    until: datetime | None = None
    unless_alive: bool = False


def move_beads(
    project: Project,
    moves: Sequence[Move],
    *,
    by: object = history.PATROL,
    now: datetime,
    automatic: bool = False,
) -> list[Change]:
    """Record a change for each move, and make those that need no tracker."""
    changes, events = {}, []
    holders = find_agents(project, (move.bead.assignee for move in moves))
    for move in moves:
        bead = move.bead
        deed, edit = _draft(move, holders.get(bead.assignee), str(by), now)
        changes[bead] = draft_change(bead, edit, now=now, automatic=automatic)
        events.append(history.event(bead, deed, edit.comment, by=by, now=now))
        bead.pending_assignee, bead.version = edit.assignee, bead.version + 1
        bead.pending_status = edit.status if isinstance(edit, StatusEdit) else ""
    insert_rows([*changes.values()])
    save_rows([*changes], ("pending_assignee", "pending_status", "version"))
    history.record_all(events)
    for action in () if automatic else {move.action for move in moves}:
        carried = {bead: change for bead, change in changes.items() if change.action == action}
        set_under_way(OF_BEAD_CHANGES[action], carried, by=by, now=now)
    applied = [each for each in changes.values() if each.state == Change.State.APPLIED]
    after_applying(project, applied, now)
    return [*changes.values()]


def _draft(
    move: Move, holder: Agent | None, by: str, now: datetime
) -> tuple[str, ReassignBead | CloseBead | DeferBead | WakeBead]:
    """What the history calls it, and the edit."""
    bead, left = move.bead, work_left_by(move.bead.run or holder)
    if bead.evidence.unlanded and (words := bead.evidence.whereabouts().words) not in move.why:
        left = f"{left} {words}.".strip()

    def terms(deed: str) -> dict[str, Any]:
        return {
            "at": now,
            "by": by,
            "bead": bead.key,
            "seen_assignee": bead.assignee,
            "seen_status": bead.status,
            "seen_updated_at": bead.updated_at,
            "seen_commented_at": bead.commented_at,
            "seen_heartbeat_at": bead.heartbeat_at,
            "comment": "\n".join(filter(None, (f"{deed} by {by}. {move.why}".strip(), left))),
            "unless_alive": move.unless_alive,
        }

    if move.action == "close":
        return "closed", CloseBead(assignee=bead.assignee, reason=move.why, **terms("Closed"))
    # By the time that it is back its agent will be gone, and no other can claim an assigned bead.
    kept = bead.assignee if holder and holder.is_person and not bead.run_id else ""
    if move.until:
        until = move.until.astimezone(UTC).replace(microsecond=0)
        deed = f"Deferred until {until:%Y-%m-%d %H:%M} UTC"
        return "deferred", DeferBead(assignee=kept, until=until, **terms(deed))
    if move.action == "wake":
        return "woken", WakeBead(assignee=kept, **terms("Woken"))
    deed = f"Reassigned to {move.assignee}" if move.assignee else "Released"
    source = f" from {bead.assignee}" if bead.assignee else ""
    edit = ReassignBead(assignee=move.assignee, **terms(deed + source))
    return "reassigned" if move.assignee else "released", edit
