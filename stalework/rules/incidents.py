"""Agents that stopped together, which is one thing for a person to look at and not many."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from stalework.rules.causes import Cause
from stalework.rules.policy import PatrolPolicy

INCIDENT_CAUSES = frozenset(
    {
        Cause.DEAD,
        Cause.SILENT,
        Cause.UNKNOWN,
        Cause.NEEDS_REASSIGNING,
        Cause.PAUSED,
        Cause.STAYS_PAUSED,
    }
)
"""What a stop explains. A question that one of the agents left keeps its own row."""
LONGEST_CAUSE = 200


@dataclass(frozen=True, kw_only=True)
class Stop:
    """An agent that has reported before, or a run, and that does no work now."""

    name: str
    run: int | None = None
    at: datetime
    how: str
    """Such as `exited`, as in "it exited"."""
    why: str = ""
    """Its own last word on that, if it had one."""
    beads: int = 0

    @property
    def gist(self) -> str:
        """Each agent is told another time at which its limit ends."""
        return re.sub(r"[\d\s]+", " ", self.why).strip().casefold()


@dataclass(frozen=True, kw_only=True)
class Incident:
    key: str
    stops: list[Stop]
    """The earliest first."""
    unescalated: int = 0
    """Its stale beads that need no person yet."""

    @property
    def began_at(self) -> datetime:
        return self.stops[0].at

    @property
    def agents(self) -> list[str]:
        """Those that hold their beads by name, and not through a run."""
        return [stop.name for stop in self.stops if not stop.run]

    @property
    def runs(self) -> list[int]:
        return [stop.run for stop in self.stops if stop.run]

    @property
    def beads(self) -> int:
        return sum(stop.beads for stop in self.stops)

    @property
    def title(self) -> str:
        ways = {stop.how for stop in self.stops}
        return f"{len(self.stops)} agents {ways.pop() if len(ways) == 1 else 'stopped'} together"

    @property
    def cause(self) -> str:
        alike, size = max(_by_gist(self.stops), key=len, default=[]), len(self.stops)
        if len(alike) < 2:
            return "None said why, so look for what they share: an account, a machine, a network"
        share = "" if len(alike) == size else f" for {len(alike)} of them"
        return f"Common cause{share}: {' '.join(alike[0].why.split())[:LONGEST_CAUSE]}"


def find_incidents(
    stops: Sequence[Stop], agents: int, earlier: Sequence[Incident], policy: PatrolPolicy
) -> list[Incident]:
    """Stops close in time that give one reason, or that are those of most of the `agents`.

    One that was found `earlier` keeps its key, and lasts while enough of its agents are left.
    """
    least = max(2, policy.outage_agents)
    found: dict[str, Incident] = {}
    for burst in _bursts(stops, policy.stale_threshold, least):
        is_most = len(burst) * 2 > agents or _continued(burst, earlier, least)
        for alike in [burst] if is_most else _by_gist(burst):
            if len(alike) >= least:
                key = _continued(alike, earlier, least) or f"{alike[0].at:%Y%m%d%H%M%S}"
                key = f"{key[:14]}-{len(found)}" if key in found else key
                found[key] = Incident(key=key, stops=alike)
    return list(found.values())


def _bursts(stops: Sequence[Stop], window: timedelta, least: int) -> Iterator[list[Stop]]:
    """The fullest window first, so that one early stop does not cut an incident in two."""
    left = sorted(stops, key=lambda stop: (stop.at, stop.name))
    while len(left) >= least:
        times = [stop.at for stop in left]
        ends = [bisect_right(times, at + window) for at in times]
        first = max(range(len(left)), key=lambda place: ends[place] - place)
        if ends[first] - first < least:
            return
        yield left[first : ends[first]]
        del left[first : ends[first]]


def _by_gist(stops: Sequence[Stop]) -> list[list[Stop]]:
    alike = defaultdict(list)
    for stop in stops:
        if stop.gist:
            alike[stop.gist].append(stop)
    return list(alike.values())


def _continued(stops: Sequence[Stop], earlier: Sequence[Incident], least: int) -> str:
    """The key of the incident that these stops were part of, if any."""
    these = {(stop.name, stop.run) for stop in stops}
    for incident in earlier:
        if sum((stop.name, stop.run) in these for stop in incident.stops) >= least:
            return incident.key
    return ""
