"""When a fix loop has stopped making progress."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol, Self

from stalework.rules.causes import Cause
from stalework.rules.durations import format_duration
from stalework.rules.policy import GoalPolicy
from stalework.rules.verdict import Level, Sentences, Severity, Verdict, counted

Measure = float | str
SUCCESSES = frozenset({"achieved", "success"})
RESULTS = ("not_achieved", "partial", "failed", "blocked", "success", "achieved")
ACHIEVED_STATUSES = frozenset({"achieved", "verified_acceptable"})
ENDED_STATUSES = ACHIEVED_STATUSES | {"deferred"}
_SEVERITIES = {"critical": Severity.CRITICAL, "low": Severity.LOW}
_SAYS = Sentences(
    {
        (Level.STALE, Cause.IDLE): "No iteration for more than {limit}",
        (Level.STALE, Cause.STUCK): "No progress after {count}{evidence}",
        (Level.WARNING, Cause.CONVERGING): "Still converging after {count}: {trail}",
        (Level.WARNING, Cause.PLATEAU): "Plateau: {trail}",
        (Level.WARNING, Cause.OSCILLATING): "Oscillating: {trail}",
        (Level.WARNING, Cause.REGRESSION): "Regression: {trail}",
    }
)


class Recorded(Protocol):
    """What the rules need of one iteration."""

    @property
    def result(self) -> str: ...
    @property
    def value(self) -> Measure | None: ...


@dataclass(frozen=True, kw_only=True)
class GoalState:
    status: str = ""
    iteration: int = 0
    results: Sequence[str] = ()
    values: Sequence[Measure] = ()
    """Both in the order of their iterations, leaving out those that recorded none."""
    target: Measure | None = None
    last_iteration_at: datetime | None = None
    restart_iteration: int = 0
    restarted_at: datetime | None = None
    """Where a person last sent the goal on. The iteration count itself is never reset."""

    @classmethod
    def after(cls, iterations: Iterable[Recorded], **facts: Any) -> Self:
        """The state after these iterations, whether they are stored or were just read."""
        recorded = list(iterations)
        return cls(
            results=[each.result for each in recorded if each.result],
            values=[each.value for each in recorded if each.value is not None],
            **facts,
        )


def goal_severity(severity: str) -> Severity:
    return _SEVERITIES.get(severity.lower(), Severity.HIGH)


def find_pattern(values: Sequence[Measure], target: Measure | None) -> Cause:
    """`plateau`, `oscillating`, `regression`, `converging`, or nothing."""
    if len(values) >= 3 and values[-1] == values[-2] == values[-3]:
        return Cause.PLATEAU
    if len(values) >= 4 and values[-1] == values[-3] and values[-2] == values[-4]:
        return Cause.OSCILLATING
    distances = _latest_distances(values, target)
    if len(distances) >= 2 and distances[-1] > distances[-2]:
        return Cause.REGRESSION
    if len(distances) == 3 and distances[0] > distances[1] > distances[2]:
        return Cause.CONVERGING
    return Cause.NONE


def distance(value: Measure | None, target: Measure | None) -> float | None:
    if isinstance(value, int | float) and isinstance(target, int | float):
        return abs(value - target)
    return None


def _latest_distances(values: Sequence[Measure], target: Measure | None) -> list[float]:
    distances: list[float] = []
    for value in values[-3:]:
        away = distance(value, target)
        distances = [] if away is None else [*distances, away]
    return distances


def format_measure(value: Measure | None) -> str:
    if isinstance(value, int | float):
        return f"{value:.12g}"
    return value or ""


def describe_values(values: Sequence[Measure], target: Measure | None) -> str:
    """Such as `31 → 9 → 9 → 9, target 0`."""
    trail = " → ".join(format_measure(value) for value in values[-4:])
    return trail if target is None or not trail else f"{trail}, target {format_measure(target)}"


def judge_goal(goal: GoalState, policy: GoalPolicy, now: datetime) -> Verdict:
    if goal.status in ENDED_STATUSES:
        return Verdict()
    idle_at = None
    if goal.iteration and goal.last_iteration_at:
        since = max(goal.last_iteration_at, goal.restarted_at or goal.last_iteration_at)
        idle_at = since + policy.idle_threshold
        if now > idle_at:
            limit = format_duration(policy.idle_threshold)
            return _SAYS.verdict(Level.STALE, Cause.IDLE, since=since, limit=limit)
    pattern = find_pattern(goal.values, goal.target)
    trail, count = describe_values(goal.values, goal.target), counted(goal.iteration, "iteration")
    overdue = goal.iteration - goal.restart_iteration >= policy.stuck_threshold
    if overdue and pattern is not Cause.CONVERGING and SUCCESSES.isdisjoint(goal.results[-3:]):
        evidence = f" ({pattern}: {trail})" if pattern else ""
        if not goal.results:
            evidence += "; no results are recorded, so the iteration alone decides"
        return _SAYS.verdict(
            Level.STALE, Cause.STUCK, changes_at=idle_at, count=count, evidence=evidence
        )
    if pattern and (overdue or pattern is not Cause.CONVERGING):
        return _SAYS.verdict(Level.WARNING, pattern, changes_at=idle_at, count=count, trail=trail)
    return Verdict(changes_at=idle_at)
