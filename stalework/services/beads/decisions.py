"""What people decide about beads, and the pings that the patrol sends too."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from graphlib import CycleError, TopologicalSorter
from typing import Literal

from stalework.models import Agent, Bead, Change, Message, Project
from stalework.repository.snapshot import LONGEST_KEY
from stalework.rows import draft, insert_rows
from stalework.rules.durations import format_duration
from stalework.rules.verdict import counted
from stalework.services import history
from stalework.services.agents.enlisting import find_agents
from stalework.services.batches import AT_ONCE, batch_transaction, batches, save_rows
from stalework.services.beads.handover import address
from stalework.services.beads.moves import Move, move_beads
from stalework.services.beads.verdicts import review_beads
from stalework.services.refusals import RefusedError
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


def decide(
    moves: Sequence[Move], *, by: object, now: datetime, seen_versions: SeenVersions = None
) -> list[Result]:
    """Make each move that the bead, as it is now, allows."""
    wanted = {move.bead: move for move in moves}

    def step(project: Project, batch: list[Bead]) -> list[Result]:
        allowed, results = [], []
        for bead in batch:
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
        return results

    return each_locked([*wanted], step)


def ping(
    beads: Sequence[Bead],
    *,
    by: object,
    now: datetime,
    text: str = "",
    seen_versions: SeenVersions = None,
) -> list[Result]:
    def step(project: Project, batch: list[Bead]) -> list[Result]:
        obstacles = {
            bead: _ping_obstacle(bead, (seen_versions or {}).get(bead.pk)) for bead in batch
        }
        held = [bead for bead in batch if not obstacles[bead]]
        agents = find_agents(project, (bead.assignee for bead in held))
        send_pings(held, agents, by=by, now=now, text=text)
        review_beads(held, now=now)
        request_patrol(project.pk, now=now)
        return [
            Result(bead, "refused", obstacle)
            if obstacle
            else Result(bead, "queued", f"In the mailbox of {_holder(bead)}")
            for bead, obstacle in obstacles.items()
        ]

    return each_locked(beads, step)


def send_pings(
    beads: Sequence[Bead],
    agents: Mapping[str, Agent],
    *,
    by: object = history.PATROL,
    now: datetime,
    text: str = "",
) -> None:
    messages = []
    for bead in beads:
        bead.pinged_at = now
        idle = now - bead.state().last_activity
        since = counted(idle.days, "day") if idle.days > 1 else format_duration(idle)
        question = text.strip() or (_TO_RUN if bead.run_id else _TO_AGENT)
        messages.append(
            draft(
                Message,
                **address(bead.run or agents[bead.assignee]),
                bead=bead,
                kind=Message.Kind.PING,
                text=f"{bead.key} has shown no activity for {since}. {question}",
                by=str(by),
                at=now,
            )
        )
    insert_rows(messages)
    save_rows(beads, ("pinged_at",))
    history.record_all([history.event(b, "pinged", _holder(b), by=by, now=now) for b in beads])


def each_locked(
    beads: Sequence[Bead], step: Callable[[Project, list[Bead]], list[Result]]
) -> list[Result]:
    """Take the step for the beads as they are now, and give the results in the beads' order.

    Each batch is a transaction of its own, so an error leaves the earlier ones decided.
    """
    keys, found = defaultdict(set), dict[Bead, Result]()
    for bead in beads:
        keys[bead.project_id].add(bead.pk)
    for project in Project.objects.filter(pk__in=keys).order_by("pk"):
        for batch in batches(awaited_first(keys[project.pk]), AT_ONCE):
            with batch_transaction(project.pk):
                current = project.beads.prefetch_related("source").in_bulk(batch)
                results = step(project, [current[pk] for pk in batch if pk in current])
            found |= {result.bead: result for result in results}
    return [found[bead] for bead in dict.fromkeys(beads) if bead in found]


def awaited_first(keys: set[int]) -> list[int]:
    """A tracker closes no bead before its blockers and its children."""
    order, by_key = TopologicalSorter[str](), {}
    links = Bead.objects.order_by("pk").values_list("pk", "key", "blockers", "parents")
    rows = [row for batch in batches(sorted(keys)) for row in links.filter(pk__in=batch)]
    for pk, key, *_ in rows:
        by_key[key] = pk
        order.add(key)
    for _, key, blockers, parents in rows:
        order.add(key, *blockers)
        for parent in parents:
            order.add(parent, key)
    try:
        return [by_key[key] for key in order.static_order() if key in by_key]
    except CycleError:
        return [*by_key.values()]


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
