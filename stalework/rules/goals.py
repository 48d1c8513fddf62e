"""When a fix loop has stopped making progress."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from stalework.rules.causes import Cause
from stalework.rules.durations import format_duration
from stalework.rules.goal_state import ACHIEVED_STATUSES as ACHIEVED_STATUSES
from stalework.rules.goal_state import DROPPED_STATUSES as DROPPED_STATUSES
from stalework.rules.goal_state import ENDED_STATUSES as ENDED_STATUSES
from stalework.rules.goal_state import RECENT
from stalework.rules.goal_state import RESULTS as RESULTS
from stalework.rules.goal_state import SUCCESSES as SUCCESSES
from stalework.rules.goal_state import GoalState as GoalState
from stalework.rules.goal_state import Recorded as Recorded
from stalework.rules.goal_state import distance as distance
from stalework.rules.goal_state import find_pattern as find_pattern
from stalework.rules.goal_state import meaning_of as meaning_of
from stalework.rules.measures import (
    Gauge,
)
from stalework.rules.measures import Measure as Measure
from stalework.rules.policy import GoalPolicy
from stalework.rules.silence import longest_silence
from stalework.rules.verdict import Level, Sentences, Severity, Verdict, counted, earliest, latest

_SEVERITIES = {"critical": Severity.CRITICAL, "low": Severity.LOW}
_SAYS = Sentences(
    {
        (Level.STALE, Cause.IDLE): "No iteration for more than {limit}",
        (Level.STALE, Cause.QUIET): (
            "Its loop has stopped: nothing for more than {limit}{standing}"
        ),
        (Level.STALE, Cause.STUCK): "No progress after {count}{evidence}",
        (Level.STALE, Cause.BLOCKED): "Blocked {where}",
        (Level.STALE, Cause.DEFERRED): (
            "Deferred at iteration {iteration}, but its loop has gone on. "
            "Stop the loop until a person resumes the goal"
        ),
        (Level.WARNING, Cause.BLOCKED): "Blocked {where}",
        (Level.WARNING, Cause.PAUSED): "Held while its agent is paused. Blocked {where}",
        (Level.WARNING, Cause.CONVERGING): "Still converging after {count}: {trail}",
        (Level.WARNING, Cause.PLATEAU): "Plateau: {trail}",
        (Level.WARNING, Cause.OSCILLATING): "Oscillating: {trail}",
        (Level.WARNING, Cause.REGRESSION): "Regression: {trail}",
        (Level.WARNING, Cause.UNKNOWN): "Not judged after {count}: the result {result} is unknown",
    }
)
_SAYS_OF_GAUGED = Sentences(
    {
        (Level.STALE, Cause.IDLE): "No change for more than {limit}{standing}",
        (Level.STALE, Cause.STUCK): "{lack}",
        (Level.WARNING, Cause.UNKNOWN): (
            "Not judged: this clone's history does not say when its file changed{standing}"
        ),
    }
)
_SAYS_OF_CUT_OFF = Sentences(
    {(Level.WARNING, Cause.UNKNOWN): "Not heard from since the site was down, and may have ended"}
)
_LONGEST_OBSTACLE = 200
EXPERIMENTS_OVER = timedelta(days=1)
"""Experiments end only by being interrupted. A log that is older at first sight is a record."""


_LACKS = {
    Gauge.CHANGES: "{count} iterations have changed nothing in the checkout",
    Gauge.TICKS: "{count} iterations have ticked nothing off its plan{standing}",
    Gauge.ITEMS: "Its loop works on, but has finished no item for more than {limit}{standing}",
    Gauge.EXPERIMENTS: "No new best in {count} experiments{standing}",
}


def goal_severity(severity: str) -> Severity:
    return _SEVERITIES.get(severity.lower(), Severity.HIGH)


def format_measure(value: Measure | None) -> str:
    if isinstance(value, int | float):
        return f"{value:.12g}"
    return value or ""


def describe_values(values: Sequence[Measure], target: Measure | None) -> str:
    """Such as `31 → 9 → 9 → 9, target 0`."""
    trail = " → ".join(format_measure(value) for value in values[-4:])
    return trail if target is None or not trail else f"{trail}, target {format_measure(target)}"


def judge_goal(goal: GoalState, policy: GoalPolicy, now: datetime) -> Verdict:
    if goal.deferred_iteration is not None and goal.iteration > goal.deferred_iteration:
        return _SAYS.verdict(Level.STALE, Cause.DEFERRED, iteration=goal.deferred_iteration)
    if goal.status in ENDED_STATUSES:
        return Verdict()
    if goal.gauge:
        return _judge_gauged(goal, policy, now)
    since = idle_at = None
    if goal.running_at or (goal.iteration and goal.last_iteration_at):
        since = goal.heard_at
    if since:
        idle_at = since + policy.idle_threshold
    is_idle = idle_at is not None and now > idle_at
    rounds = (goal.iteration - goal.restart_iteration) // policy.stuck_threshold
    if goal.is_blocked:
        where = _where_blocked(goal)
        if goal.paused_until and now < goal.paused_until:
            until = goal.paused_until
            return _SAYS.verdict(Level.WARNING, Cause.PAUSED, changes_at=until, where=where)
        if goal.has_halted or is_idle or rounds >= 1:
            return _SAYS.verdict(Level.STALE, Cause.BLOCKED, since=since, where=where)
        return _SAYS.verdict(Level.WARNING, Cause.BLOCKED, changes_at=idle_at, where=where)
    if is_idle:
        limit = format_duration(policy.idle_threshold)
        return _SAYS.verdict(Level.STALE, Cause.IDLE, since=since, limit=limit)
    verdict = _judge_progress(goal, rounds, idle_at)
    # One that is stuck was told to wait for its advice.
    return verdict if verdict.escalate else _unless_quiet(verdict, goal, policy, now)


def _unless_quiet(verdict: Verdict, goal: GoalState, policy: GoalPolicy, now: datetime) -> Verdict:
    if not (goal.running_at and (since := goal.heard_at)):
        return verdict
    limit = longest_silence(goal.times, policy)
    quiet_at = max(since, goal.paused_until or since) + limit
    if now <= quiet_at:
        return replace(verdict, changes_at=earliest(verdict.changes_at, quiet_at))
    if goal.is_cut_off:
        return _SAYS_OF_CUT_OFF.verdict(
            Level.WARNING, Cause.UNKNOWN, since=since, changes_at=verdict.changes_at
        )
    facts = {"limit": format_duration(limit), "standing": _standing(goal)}
    return _SAYS.verdict(
        Level.STALE, Cause.QUIET, since=since, changes_at=verdict.changes_at, **facts
    )


def _judge_gauged(goal: GoalState, policy: GoalPolicy, now: datetime) -> Verdict:
    gauge, since, says = Gauge(goal.gauge), goal.heard_at, _SAYS_OF_GAUGED.verdict
    standing = _standing(goal)
    if since is None:
        return says(Level.WARNING, Cause.UNKNOWN, since=None, changes_at=None, standing=standing)
    if goal.has_halted:
        return _SAYS.verdict(Level.STALE, Cause.BLOCKED, since=since, where=_where_blocked(goal))
    is_old = (goal.first_seen_at or now) - since > EXPERIMENTS_OVER
    if gauge is Gauge.EXPERIMENTS and (is_old or not goal.running_at):
        return Verdict()
    if goal.running_at is None:
        if now <= since + policy.idle_threshold:
            return Verdict(changes_at=since + policy.idle_threshold)
        limit = format_duration(policy.idle_threshold)
        return says(Level.STALE, Cause.IDLE, since=since, limit=limit, standing=standing)
    patience = longest_silence(goal.times, policy)
    count = goal.iteration - max(goal.progress_iteration, goal.restart_iteration)
    if gauge is Gauge.ITEMS:
        moved_at = latest(goal.last_iteration_at, goal.restarted_at) or since
        is_stuck = goal.running_at - moved_at > patience
    else:
        is_stuck = count >= stuck_after(goal, policy)
    verdict = Verdict()
    if is_stuck:
        lack = _LACKS[gauge].format(count=count, limit=format_duration(patience), standing=standing)
        verdict = says(Level.STALE, Cause.STUCK, lack=lack)
    return _unless_quiet(verdict, goal, policy, now)


def stuck_after(goal: GoalState, policy: GoalPolicy) -> int:
    is_experiment = goal.gauge == Gauge.EXPERIMENTS
    return policy.experiment_threshold if is_experiment else policy.stuck_threshold


def _standing(goal: GoalState) -> str:
    if goal.current is None or goal.gauge in ("", Gauge.CHANGES):
        return f", at iteration {goal.iteration}"
    value = format_measure(goal.current)
    return f"; the best is {value}" if goal.gauge == Gauge.EXPERIMENTS else f", with {value} open"


def _where_blocked(goal: GoalState) -> str:
    words = " ".join((goal.checkpoint or goal.blockers).split()).rstrip(".")
    words = words if len(words) <= _LONGEST_OBSTACLE else f"{words[:_LONGEST_OBSTACLE]}…"
    return f"at iteration {goal.iteration}" + (f": {words}" if words else "")


def _judge_progress(goal: GoalState, rounds: int, idle_at: datetime | None) -> Verdict:
    """`rounds` is how many times the goal has gone through the threshold's iterations."""
    pattern = goal.pattern
    trail, count = describe_values(goal.values, goal.target), counted(goal.iteration, "iteration")

    def warning(cause: Cause, result: str = "") -> Verdict:
        facts = {"count": count, "trail": trail, "result": repr(result)}
        return _SAYS.verdict(Level.WARNING, cause, since=None, changes_at=idle_at, **facts)

    if goal.is_improving:
        is_late = rounds >= 1 and not goal.is_on_target
        return warning(Cause.CONVERGING) if is_late else Verdict(changes_at=idle_at)
    if rounds < 1 or _is_excused(goal, rounds):
        return warning(pattern) if pattern else Verdict(changes_at=idle_at)
    unknown = [result for result in goal.results[-RECENT:] if not meaning_of(result)]
    if unknown and rounds < 2 and not goal.is_measured and not goal.is_off_target:
        return warning(Cause.UNKNOWN, unknown[-1])
    evidence = (f" ({pattern}: {trail})" if pattern else "") + _remark(goal)
    return _SAYS.verdict(
        Level.STALE, Cause.STUCK, changes_at=idle_at, count=count, evidence=evidence
    )


def _has_succeeded(goal: GoalState) -> bool:
    return any(meaning_of(result) in SUCCESSES for result in goal.results[-RECENT:])


def _is_excused(goal: GoalState, rounds: int) -> bool:
    """Where the results and the measurement disagree, the better one is believed for a while."""
    if _has_succeeded(goal):
        return rounds < 2 or not goal.is_off_target
    return rounds < 2 and goal.is_on_target and not goal.pattern


def _remark(goal: GoalState) -> str:
    if _has_succeeded(goal):
        return "; the loop reports success, but the measurement is still not met"
    if goal.is_on_target and not goal.pattern:
        return "; the value has reached its target, but the loop does not end"
    if not goal.results:
        return "; no results are recorded, so the iteration alone decides"
    return ""
