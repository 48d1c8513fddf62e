"""What the rules would have raised over a tracker's past, at each escalation threshold."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import zip_longest
from typing import NamedTuple

from stalework.rules.beads import CLOCK_TOLERANCE, BeadState, judge_bead
from stalework.rules.durations import format_duration
from stalework.rules.policy import PatrolPolicy
from stalework.rules.verdict import counted

THRESHOLDS = tuple(timedelta(hours=hours) for hours in (0.5, 1, 2, 4, 8))
NEEDLESS_WITHIN = timedelta(hours=1)
LONG = timedelta(days=1)
ONE_IN = 10
"""Fewer than one escalation in so many may be needless, which fewer stretches cannot show."""


@dataclass(frozen=True)
class Version:
    """A bead as some commits had it, from `state.updated_at` on."""

    id: str
    state: BeadState
    seen_until: datetime
    """When the last commit that had it gave way to another, or else the history ended."""
    parents: Sequence[str] = ()
    active_at: Sequence[datetime] = ()
    """Other moments at which it says that the bead moved, such as its comments."""


@dataclass(frozen=True)
class Row:
    threshold: str
    escalations: int
    needless: int
    long: int

    @property
    def share(self) -> str:
        """Rounded down, so that a share under a tenth never reads as 10%."""
        return f"{100 * self.needless // self.escalations}%" if self.escalations else ""


@dataclass(frozen=True)
class Replay:
    thresholds: tuple[Row, ...]
    suggested: str | None
    beads: int
    ended_stretches: int
    """How often a bead in progress was seen to move, however soon."""

    @property
    def is_too_little(self) -> bool:
        return min(self.ended_stretches, self.thresholds[0].escalations) < ONE_IN

    @property
    def conclusion(self) -> str:
        lowest, highest = self.thresholds[0], self.thresholds[-1]
        if self.suggested:
            return (
                f"{self.suggested} is the lowest threshold at which under a tenth of the "
                "escalations are needless."
            )
        if not self.is_too_little:
            return f"Even at {highest.threshold}, a tenth or more of the escalations are needless."
        return (
            "There is too little history to suggest a threshold. Beads in progress were seen to "
            f"move {counted(self.ended_stretches, 'time')}, and to be idle for over "
            f"{lowest.threshold} {counted(lowest.escalations, 'time')}. It takes {ONE_IN} of each."
        )


class Stretch(NamedTuple):
    """A time in which a bead was in progress and nothing happened to it."""

    state: BeadState
    until: datetime
    moved: bool
    """False if the history, or the bead's part in it, ended first."""


def is_quiet(needless: int, escalations: int) -> bool:
    return not needless or needless * ONE_IN < escalations


def replay(versions: Iterable[Version], policy: PatrolPolicy) -> Replay:
    """The versions may come in any order and more than once, as branches and merges give them."""
    by_bead: dict[str, list[Version]] = defaultdict(list)
    for version in versions:
        by_bead[version.id].append(version)
    moments = _moments(by_bead)
    stretches = [each for id_ in by_bead for each in _stretches(by_bead[id_], moments[id_], policy)]
    rows = tuple(_count(stretches, policy, threshold) for threshold in THRESHOLDS)
    found = Replay(rows, None, len(by_bead), sum(each.moved for each in stretches))
    quiet = next((row.threshold for row in rows if is_quiet(row.needless, row.escalations)), None)
    return found if found.is_too_little else replace(found, suggested=quiet)


def _moments(by_bead: dict[str, list[Version]]) -> dict[str, set[datetime]]:
    """When each bead moved, or a descendant of it did."""
    parents = {id_: {p for v in versions for p in v.parents} for id_, versions in by_bead.items()}
    moments: dict[str, set[datetime]] = defaultdict(set)
    for id_, versions in by_bead.items():
        own = {at for each in versions for at in (each.state.updated_at, *each.active_at)}
        line = [id_]
        for member in line:
            moments[member] |= own
            line += parents.get(member, set()).difference(line)
    return moments


def _stretches(
    versions: list[Version], moments: set[datetime], policy: PatrolPolicy
) -> Iterator[Stretch]:
    # Of two versions with one time, the one that lasted is the later.
    ordered = sorted(versions, key=lambda each: (each.state.updated_at, each.seen_until))
    states = {each.state.updated_at: each.state for each in ordered}
    end = max(each.seen_until for each in versions)
    past = sorted(at for at in moments if at <= end + CLOCK_TOLERANCE)
    state = None
    for at, next_at in zip_longest(past, past[1:]):
        state = states.get(at, state)
        if state and state.is_in_progress(policy):
            yield Stretch(replace(state, commented_at=at), next_at or end, moved=bool(next_at))


def _count(stretches: Sequence[Stretch], policy: PatrolPolicy, threshold: timedelta) -> Row:
    policy = replace(policy, stale_threshold=threshold, escalation_threshold=threshold)
    raised = [
        (until - state.idle_from, moved)
        for state, until, moved in stretches
        if judge_bead(state, policy, until).escalate
    ]
    return Row(
        threshold=format_duration(threshold),
        escalations=len(raised),
        needless=sum(moved and idle <= threshold + NEEDLESS_WITHIN for idle, moved in raised),
        long=sum(idle > LONG for idle, _ in raised),
    )
