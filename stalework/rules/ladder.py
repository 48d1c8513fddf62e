"""What a stuck goal gets next: a consultation, time to use one, or re-discovery."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from stalework.rules.causes import Cause
from stalework.rules.goals import ENDED_STATUSES, GoalState, stuck_after
from stalework.rules.measures import Gauge
from stalework.rules.policy import GoalPolicy
from stalework.rules.verdict import Verdict, counted


@dataclass(frozen=True)
class Step:
    action: Literal["consult", "wait", "rediscover"]
    reason: str


def next_step(
    goal: GoalState,
    verdict: Verdict,
    consulted_at: Sequence[int],
    policy: GoalPolicy,
    *,
    force: bool = False,
) -> Step:
    """`consulted_at` has the iteration at which each piece of advice was given."""
    if goal.status in ENDED_STATUSES:
        return Step("wait", f"The goal is {goal.status.replace('_', ' ')}")
    if force:
        return Step("consult", "A consultation was forced")
    if verdict.cause != Cause.STUCK:
        return Step("wait", _why_not_stuck(goal, verdict, policy))
    climbed = [n for n in consulted_at if not goal.restart_iteration or n > goal.restart_iteration]
    climbed = [n for n in climbed if n >= goal.progress_iteration]
    if climbed and goal.iteration < (ready := max(climbed) + policy.consultation_wait):
        reason = f"Consulted at iteration {max(climbed)}; the next step comes at iteration {ready}"
        return Step("wait", reason)
    if len(climbed) >= policy.max_consultations:
        reason = (
            f"Still stuck at iteration {goal.iteration} after "
            f"{counted(len(climbed), 'consultation')}; a person has to decide on re-discovery"
        )
        return Step("rediscover", reason)
    return Step("consult", verdict.reason)


def _why_not_stuck(goal: GoalState, verdict: Verdict, policy: GoalPolicy) -> str:
    threshold = goal.restart_iteration + policy.stuck_threshold
    if verdict.cause in (Cause.IDLE, Cause.QUIET):
        return f"{verdict.reason}, so it goes to a person and no model is consulted"
    if verdict.cause in (Cause.BLOCKED, Cause.PAUSED):
        return "The loop is blocked, which is for a person, so no model is consulted"
    if goal.gauge == Gauge.ITEMS:
        return "Not stuck: a list goes by the time since an item was last done"
    if goal.gauge:
        start = max(goal.progress_iteration, goal.restart_iteration)
        return f"Not stuck: with no progress, it will be at {start + stuck_after(goal, policy)}"
    if goal.iteration < threshold:
        return f"Not stuck: it is at iteration {goal.iteration}, and the threshold is {threshold}"
    if verdict.cause in (Cause.CONVERGING, Cause.UNKNOWN):
        return f"Not stuck. {verdict.reason}"
    if goal.is_on_target:
        return "Not stuck: its value has reached the target"
    return "Not stuck: one of its last three results is a success"
