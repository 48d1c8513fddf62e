"""One decision about several goals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from stalework.models import Goal
from stalework.services.goals.decisions import DECISIONS
from stalework.services.refusals import RefusedError

MOST_GOALS = 200


@dataclass(frozen=True)
class GoalResult:
    goal: Goal
    state: str = "applied"
    reason: str = ""


def decide_goals(
    goals: Sequence[Goal],
    *,
    action: str,
    note: str,
    by: object,
    now: datetime,
    seen_versions: Mapping[int, int],
) -> list[GoalResult]:
    """Each is decided apart, so one that is refused holds up no other."""
    if action == "defer" and not note.strip():
        raise RefusedError("Say why the goals are deferred.", field="note")
    results = []
    for goal in dict.fromkeys(goals):
        seen = seen_versions.get(goal.pk)
        try:
            DECISIONS[action](goal, note=note, seen_version=seen, by=by, now=now)
        except RefusedError as refusal:
            results.append(GoalResult(goal, "refused", str(refusal)))
        else:
            results.append(GoalResult(goal))
    return results
