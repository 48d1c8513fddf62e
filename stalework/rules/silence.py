"""When a loop that was running has been silent for too long."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median_low

from stalework.rules.policy import GoalPolicy

LOOP_LEASE = timedelta(minutes=1)
"""A `stalework loop` that runs is heard from within this time, and keeps its goal to itself."""
MISSED_INTERVALS = 3
_LATEST = 10
"""How many of its latest intervals say what is usual."""


def usual_interval(times: Sequence[datetime]) -> timedelta | None:
    intervals = [after - before for before, after in pairwise(sorted(set(times)))][-_LATEST:]
    seconds = [each.total_seconds() for each in intervals]
    return timedelta(seconds=median_low(seconds)) if seconds else None


def longest_silence(times: Sequence[datetime], policy: GoalPolicy) -> timedelta:
    """`times` are those of its iterations. No loop gets longer than one that never ran."""
    usual = min(MISSED_INTERVALS * (usual_interval(times) or timedelta()), policy.idle_threshold)
    return max(usual, policy.quiet_threshold)
