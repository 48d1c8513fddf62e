"""Reassigning, releasing and pinging beads, by people and by the patrol."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from django.db import transaction

from stalework.models import Bead, Change, Message, Project
from stalework.models.carriers import REASSIGNMENT
from stalework.repository.edits import ReassignBead
from stalework.repository.snapshot import LONGEST_KEY
from stalework.rules.durations import format_duration
from stalework.rules.verdict import counted
from stalework.services import history
from stalework.services.agents.enlisting import find_agents
from stalework.services.batches import batches, save_rows
from stalework.services.beads.handover import address, hand_over, work_left_by
from stalework.services.beads.verdicts import review_beads
from stalework.services.changes.queue import draft_change
from stalework.services.escalations.under_way import set_under_way
from stalework.services.refusals import RefusedError, lock_project
from stalework.services.schedule import request_patrol

_TO_AGENT = "Are you still working on it? Update it, or answer this ping."
_TO_RUN = "Stalework sees that this session claimed it, and that it is still in progress."


@dataclass(frozen=True)
class Result:
    bead: Bead
    state: Literal["applied", "pending", "refused", "queued"]
    reason: str = ""
    change: Change | None = None


class Reassignment(NamedTuple):
    bead: Bead
    assignee: str
    why: str


@transaction.atomic
def reassign(
    beads: Sequence[Bead],
    *,
    assignee: str,
    by: object,
    now: datetime,
    note: str = "",
    seen_versions: Mapping[int, int] | None = None,
) -> list[Result]:
    """Give the beads to `assignee`, or release them if that is empty."""
    assignee = assignee.strip()
    if len(assignee) > LONGEST_KEY or not assignee.isprintable():
        message = f"A name is one line of at most {LONGEST_KEY} characters."
        raise RefusedError(message, field="assignee")
    results: dict[int, Result] = {}
    told = set()
    for project, batch in _locked(beads):
        moves = []
        for bead in batch:
            if obstacle := _obstacle(bead, assignee, (seen_versions or {}).get(bead.pk)):
                results[bead.pk] = Result(bead, "refused", obstacle)
            else:
                moves.append(Reassignment(bead, assignee, note))
        for move, change in zip(moves, move_beads(project, moves, by=by, now=now), strict=True):
            results[move.bead.pk] = _result(project, move.bead, change)
            if change.state == Change.State.APPLIED:
                told.add(project.pk)
    for project_id in told:
        request_patrol(project_id, now=now)  # It runs the ping command.
    return [results[key] for key in dict.fromkeys(bead.pk for bead in beads) if key in results]


def move_beads(
    project: Project,
    moves: Sequence[Reassignment],
    *,
    by: object = history.PATROL,
    now: datetime,
    automatic: bool = False,
) -> list[Change]:
    """Record a change for each move, and make those that need no tracker."""
    changes, events = [], []
    holders = find_agents(project, (move.bead.assignee for move in moves))
    for bead, assignee, why in moves:
        deed = f"Reassigned to {assignee}" if assignee else "Released"
        source = f" from {bead.assignee}" if bead.assignee else ""
        left = work_left_by(bead.run or holders.get(bead.assignee))
        lines = (f"{deed}{source} by {by}. {why}".strip(), left)
        edit = ReassignBead(
            at=now,
            by=str(by),
            bead=bead.key,
            assignee=assignee,
            seen_assignee=bead.assignee,
            seen_status=bead.status,
            seen_updated_at=bead.updated_at,
            seen_commented_at=bead.commented_at,
            seen_heartbeat_at=bead.heartbeat_at,
            comment="\n".join(filter(None, lines)),
        )
        changes.append(draft_change(bead, edit, now=now, automatic=automatic))
        action = "reassigned" if assignee else "released"
        events.append(history.event(bead, action, edit.comment, by=by, now=now))
        bead.pending_assignee, bead.version = assignee, bead.version + 1
    Change.objects.bulk_create(changes)
    save_rows([move.bead for move in moves], ("pending_assignee", "version"))
    history.record_all(events)
    if not automatic:
        carried = {move.bead: change for move, change in zip(moves, changes, strict=True)}
        set_under_way(REASSIGNMENT, carried, by=by, now=now)
    hand_over(project, [each for each in changes if each.state == Change.State.APPLIED], now)
    return changes


@transaction.atomic
def ping(
    beads: Sequence[Bead],
    *,
    by: object,
    now: datetime,
    text: str = "",
    seen_versions: Mapping[int, int] | None = None,
) -> list[Result]:
    results = []
    for project, batch in _locked(beads):
        obstacles = {
            bead: _ping_obstacle(bead, (seen_versions or {}).get(bead.pk)) for bead in batch
        }
        held = [bead for bead in batch if not obstacles[bead]]
        send_pings(project, held, by=by, now=now, text=text)
        review_beads(held, now=now)
        request_patrol(project.pk, now=now)
        results += [
            Result(bead, "refused", obstacle)
            if obstacle
            else Result(bead, "queued", f"In the mailbox of {_holder(bead)}")
            for bead, obstacle in obstacles.items()
        ]
    return results


def send_pings(
    project: Project,
    beads: Sequence[Bead],
    *,
    by: object = history.PATROL,
    now: datetime,
    text: str = "",
) -> None:
    agents = find_agents(project, (bead.assignee for bead in beads))
    messages = []
    for bead in beads:
        bead.pinged_at = now
        idle = now - bead.state().last_activity
        since = counted(idle.days, "day") if idle.days > 1 else format_duration(idle)
        question = text.strip() or (_TO_RUN if bead.run_id else _TO_AGENT)
        messages.append(
            Message(
                **address(bead.run or agents[bead.assignee]),
                bead=bead,
                kind=Message.Kind.PING,
                text=f"{bead.key} has shown no activity for {since}. {question}",
                by=str(by),
                at=now,
            )
        )
    Message.objects.bulk_create(messages)
    save_rows(beads, ("pinged_at",))
    history.record_all([history.event(b, "pinged", _holder(b), by=by, now=now) for b in beads])


def _locked(beads: Sequence[Bead]) -> Iterator[tuple[Project, list[Bead]]]:
    """The beads as they are now, in batches of one project."""
    keys = defaultdict(list)
    for bead in dict.fromkeys(beads):
        keys[bead.project_id].append(bead.pk)
    for project in Project.objects.filter(pk__in=keys).order_by("pk"):
        lock_project(project.pk)
        for batch in batches(keys[project.pk]):
            yield (
                project,
                list(project.beads.filter(pk__in=batch).prefetch_related("source").order_by("pk")),
            )


def _holder(bead: Bead) -> str:
    return bead.run.label if bead.run else bead.assignee


def _why_over(bead: Bead) -> str:
    if bead.gone_at:
        return "It is gone from its source"
    return f"It is already {bead.status}" if bead.is_finished else ""


def _why_changed(bead: Bead) -> str:
    standing = f"{bead.status}, held by {bead.assignee or 'nobody'}"
    return f"It changed after you opened it, and is now {standing}; look at it again"


def _ping_obstacle(bead: Bead, seen_version: int | None) -> str:
    if seen_version not in (None, bead.version):
        return _why_changed(bead)
    return _why_over(bead) if _holder(bead) else "Nobody holds it, so there is nobody to ping"


def _obstacle(bead: Bead, assignee: str, seen_version: int | None) -> str:
    if why_over := _why_over(bead):
        return why_over
    if bead.pending_assignee is not None:
        return f"A change to {bead.pending_assignee or 'nobody'} is pending; cancel that first"
    if seen_version is not None and bead.version != seen_version:
        return _why_changed(bead)
    if bead.assignee == assignee and (assignee or bead.status == "open"):
        return f"{assignee} already holds it" if assignee else "It is already open and unassigned"
    return ""


def _result(project: Project, bead: Bead, change: Change) -> Result:
    if change.state == Change.State.APPLIED:
        return Result(bead, "applied", change=change)
    if project.write_back:
        return Result(bead, "pending", "It is on its way to bd", change)
    return Result(bead, "pending", "Write-back is off: run the command on its page", change)
