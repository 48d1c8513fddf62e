"""A goal as its loop knows it, and how the loop judges it while the server is away."""

from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from stalework.rules.goals import GoalState, judge_goal
from stalework.rules.ladder import next_step
from stalework.rules.measures import Measure
from stalework.rules.policy import GoalPolicy


class Tried(Struct, kw_only=True):
    number: int
    result: str
    value: Measure | None
    approach: str
    why: str
    at: datetime | None


class Ladder(Struct, kw_only=True):
    stuck_threshold: int
    consultation_wait: int
    max_consultations: int
    restart_iteration: int = 0
    advised_at: list[int] = []
    guided_until: int = 0


class Asked(Struct, kw_only=True):
    id: int
    state: str
    consultant: str
    error: str
    use: str
    advice: dict[str, Any] | None
    url: str

    @property
    def is_under_way(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def is_held(self) -> bool:
        return self.use == "held"


class Standing(Struct, kw_only=True):
    ladder: Ladder
    summary: str = ""
    status: str = ""
    is_stopped: bool = False
    target: Measure | None = None
    direction: str = ""
    iteration: int = 0
    iterations: list[Tried] = []
    cause: str = ""
    reason: str = ""
    action: str = "continue"
    action_reason: str = ""
    next_fix_guidance: dict[str, Any] | None = None
    consultation: Asked | None = None
    url: str = ""


def unheard_of(policy: GoalPolicy) -> Standing:
    ladder = Ladder(
        stuck_threshold=policy.stuck_threshold,
        consultation_wait=policy.consultation_wait,
        max_consultations=policy.max_consultations,
    )
    return Standing(ladder=ladder)


def foreseen(seen: Standing, facts: dict[str, Any], unsent: list[Tried], now: datetime) -> Standing:
    """What the server will say once it has these facts and iterations, by its own rules."""
    known = {name: facts[name] for name in ("summary", "target", "direction") if name in facts}
    goal = msgspec.structs.replace(
        seen, **known, iteration=seen.iteration + len(unsent), iterations=seen.iterations + unsent
    )
    if seen.status == "deferred" and not seen.is_stopped:
        return goal
    if seen.action == "stop":  # A new start lifts a Stop, and reopens a goal that had ended.
        goal.action = "continue"
    if not unsent:
        return goal
    ladder = seen.ladder
    policy = GoalPolicy(
        stuck_threshold=ladder.stuck_threshold,
        consultation_wait=ladder.consultation_wait,
        max_consultations=ladder.max_consultations,
    )
    state = GoalState.after(
        goal.iterations,
        iteration=goal.iteration,
        target=goal.target,
        direction=goal.direction,
        restart_iteration=seen.iteration if seen.status == "achieved" else ladder.restart_iteration,
    )
    verdict = judge_goal(state, policy, now)
    step = next_step(state, verdict, ladder.advised_at, policy)
    must_wait = step.action != "wait" and goal.iteration >= ladder.guided_until
    goal.cause, goal.reason = verdict.cause, verdict.reason
    goal.action, goal.action_reason = ("wait", step.reason) if must_wait else ("continue", "")
    return goal
