"""What people decide about beads, and the pings that the patrol sends too."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from graphlib import CycleError, TopologicalSorter
from typing import Literal

from django.db import transaction

from stalework.models import Bead, Change, Message, Project
from stalework.repository.snapshot import LONGEST_KEY
from stalework.rules.durations import format_duration
from stalework.rules.verdict import counted
from stalework.services import history
from stalework.services.agents.enlisting import find_agents
from stalework.services.batches import batches, save_rows
from stalework.services.beads.handover import address
from stalework.services.beads.moves import Move, move_beads
from stalework.services.beads.verdicts import review_beads
from stalework.services.refusals import RefusedError, lock_project
from stalework.services.schedule import request_patrol

SeenVersions = Mapping[int, int] | None
LONGEST_DEFERRAL = timedelta(days=3653)
_TO_AGENT = "Are you still working on it? Update it, or answer this ping."
_TO_RUN = "Stalework sees that this session claimed it, and that it is still in progress."


@dataclass(frozen=True)
class Result:
    bead: Bead
    state: Literal["applied", "pending", "refused", "queued"]
    reason: str = ""
    change: Change | None = None


def reassign(
    beads: Sequence[Bead],
    *,
    assignee: str,
    by: object,
    now: datetime,
    note: str = "",
    seen_versions: SeenVersions = None,
) -> list[Result]:
    """Give the beads to `assignee`, or release them if that is empty."""
    assignee = assignee.strip()
    if len(assignee) > LONGEST_KEY or not assignee.isprintable():
        message = f"A name is one line of at most {LONGEST_KEY} characters."
        raise RefusedError(message, field="assignee")
    moves = [Move(bead, assignee, note) for bead in beads]
    return decide(moves, by=by, now=now, seen_versions=seen_versions)


def close(
    beads: Sequence[Bead],
    *,
    reason: str,
    by: object,
    now: datetime,
    seen_versions: SeenVersions = None,
) -> list[Result]:
    if not (reason := reason.strip()):
        raise RefusedError("Say why it is closed.", field="reason")
    moves = [Move(bead, why=reason, action="close") for bead in beads]
    return decide(moves, by=by, now=now, seen_versions=seen_versions)


def defer(
    beads: Sequence[Bead],
    *,
    until: datetime,
    by: object,
    now: datetime,
    note: str = "",
    seen_versions: SeenVersions = None,
) -> list[Result]:
    """Take the beads out of work. At `until` they are open again, for any agent to claim."""
    if not now < until <= now + LONGEST_DEFERRAL:
        raise RefusedError("Choose a date in the future, and within ten years.", field="until")
    moves = [Move(bead, why=note, action="defer", until=until) for bead in beads]
    return decide(moves, by=by, now=now, seen_versions=seen_versions)


def wake(
    beads: Sequence[Bead],
    *,
    by: object,
    now: datetime,
    note: str = "",
    seen_versions: SeenVersions = None,
) -> list[Result]:
    """End their deferrals now."""
    moves = [Move(bead, why=note, action="wake") for bead in beads]
    return decide(moves, by=by, now=now, seen_versions=seen_versions)


@transaction.atomic
def decide(
    moves: Sequence[Move], *, by: object, now: datetime, seen_versions: SeenVersions = None
) -> list[Result]:
    """Make each move that the bead, as it is now, allows."""
    wanted, results = {move.bead: move for move in moves}, []
    for project, batch in locked([*wanted]):
        allowed = []
        for bead in _awaited_first(batch):
            move, seen_version = (
                replace(wanted[bead], bead=bead),
                (seen_versions or {}).get(bead.pk),
            )
            if obstacle := why_undecidable(bead, seen_version) or _obstacle(move):
                results.append(Result(bead, "refused", obstacle))
            else:
                allowed.append(move)
        changes = move_beads(project, allowed, by=by, now=now)
        results += [_result(project, m.bead, c) for m, c in zip(allowed, changes, strict=True)]
        if any(change.state == Change.State.APPLIED for change in changes):
            request_patrol(project.pk, now=now)  # It runs the ping command.
    return in_order([*wanted], results)


def in_order(beads: Sequence[Bead], results: Sequence[Result]) -> list[Result]:
    found = {result.bead: result for result in results}
    return [found[bead] for bead in dict.fromkeys(beads) if bead in found]


def _awaited_first(beads: Sequence[Bead]) -> Sequence[Bead]:
    """A tracker closes no bead before its blockers and its children."""
    by_key = {bead.key: bead for bead in beads}
    order = TopologicalSorter[str](dict.fromkeys(by_key, ()))
    for bead in beads:
        order.add(bead.key, *bead.blockers)
        for parent in bead.parents:
            order.add(parent, bead.key)
    try:
        return [by_key[key] for key in order.static_order() if key in by_key]
    except CycleError:
        return beads


@transaction.atomic
def ping(
    beads: Sequence[Bead],
    *,
    by: object,
    now: datetime,
    text: str = "",
    seen_versions: SeenVersions = None,
) -> list[Result]:
    results = []
    for project, batch in locked(beads):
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


def locked(beads: Sequence[Bead]) -> Iterator[tuple[Project, list[Bead]]]:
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


def why_undecidable(bead: Bead, seen_version: int | None) -> str:
    if why_over := _why_over(bead):
        return why_over
    if bead.pending_outcome:
        return f"A change to {bead.pending_outcome} is pending; cancel that first"
    return "" if seen_version in (None, bead.version) else _why_changed(bead)


def _obstacle(move: Move) -> str:
    bead, assignee = move.bead, move.assignee
    if move.action == "wake":
        return "" if bead.status == "deferred" else f"It is {bead.status}, and not deferred"
    if move.action != "reassign":
        return "It is pinned, and so is meant to stay" if bead.status == "pinned" else ""
    if bead.assignee == assignee and (assignee or bead.status == "open"):
        return f"{assignee} already holds it" if assignee else "It is already open and unassigned"
    return ""


def _result(project: Project, bead: Bead, change: Change) -> Result:
    if change.state == Change.State.APPLIED:
        return Result(bead, "applied", change=change)
    if project.write_back:
        return Result(bead, "pending", "It is on its way to bd", change)
    return Result(bead, "pending", "Write-back is off: run the command on its page", change)
