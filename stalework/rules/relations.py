"""What a bead's dependencies say about it. Chains may be deep, dangling or circular."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from stalework.rules.beads import CLOCK_TOLERANCE, FINISHED_STATUSES

MOST_HELD_UP = 1000
"""Counting stops here, which bounds the walk from each bead of a very long chain."""


class Node(NamedTuple):
    id: str
    status: str
    activity_at: datetime
    parents: Sequence[str]
    blockers: Sequence[str]

    @classmethod
    def of(
        cls,
        id: str,
        status: str,
        updated_at: datetime,
        commented_at: datetime | None,
        parents: Sequence[str],
        blockers: Sequence[str],
        committed_at: datetime | None = None,
    ) -> "Node":
        activity_at = max(updated_at, commented_at or updated_at, committed_at or updated_at)
        return cls(id, status, activity_at, parents, blockers)


@dataclass(frozen=True)
class Relations:
    descendant_activity_at: datetime | None = None
    blocked_by: str = ""
    """An unfinished bead that this one waits for."""
    holds_up: int = 0
    """Unfinished beads that wait for this one, directly or not."""
    waiting: tuple[str, ...] = ()
    """The nearest few of them."""
    unblocked_at: datetime | None = None
    """When the last finished bead that it waited for was finished."""
    has_open_children: bool = False


def relate(nodes: Iterable[Node], wanted: Iterable[str], now: datetime) -> dict[str, Relations]:
    """The relations of each `wanted` bead. A finished bead without relatives may be left out."""
    by_id = {node.id: node for node in nodes}
    unfinished = {key for key, node in by_id.items() if node.status not in FINISHED_STATUSES}
    waiters: dict[str, list[str]] = defaultdict(list)
    for key, node in by_id.items():
        if key in unfinished:
            for blocker in node.blockers:
                waiters[blocker].append(key)
    activity = _descendant_activity(by_id, now)
    with_open_children = {parent for key in unfinished for parent in by_id[key].parents}

    def relations(key: str) -> Relations:
        held_up = _held_up(key, waiters)
        blockers = (b for b in by_id[key].blockers if b in unfinished and b != key)
        ended = (
            by_id[b].activity_at for b in by_id[key].blockers if b in by_id and b not in unfinished
        )
        return Relations(
            activity.get(key),
            next(blockers, ""),
            len(held_up),
            tuple(held_up[:10]),
            max(ended, default=None),
            key in with_open_children,
        )

    return {key: relations(key) for key in wanted}


def _descendant_activity(nodes: Mapping[str, Node], now: datetime) -> dict[str, datetime]:
    """Newest first, so that each ancestor is visited once. A future date proves nothing."""
    horizon = now + CLOCK_TOLERANCE
    children = [node for node in nodes.values() if node.parents and node.activity_at <= horizon]
    found: dict[str, datetime] = {}
    for child in sorted(children, key=lambda node: node.activity_at, reverse=True):
        ancestors = list(child.parents)
        while ancestors:
            key = ancestors.pop()
            if key not in found and key in nodes:
                found[key] = child.activity_at
                ancestors.extend(nodes[key].parents)
    return found


def _held_up(key: str, waiters: Mapping[str, list[str]]) -> list[str]:
    reached, seen = [key], {key}
    for blocker in reached:
        for waiter in waiters.get(blocker, ()):
            if waiter not in seen:
                seen.add(waiter)
                reached.append(waiter)
                if len(reached) > MOST_HELD_UP:
                    return reached[1:]
    return reached[1:]
