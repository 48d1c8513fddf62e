"""What follows when a person enters or edits a goal by hand."""

from collections.abc import Sequence
from datetime import datetime

from stalework.models import Goal
from stalework.services.goals.verdicts import review_goals


def after_entry(goal: Goal, changed: Sequence[str], now: datetime) -> None:
    if "iteration" in changed and "last_iteration_at" not in changed:
        goal.last_iteration_at = now
    if "iterations" in changed and (last := goal.iterations.last()):
        goal.iteration = max(goal.iteration, last.number)
        if "last_iteration_at" not in changed:
            goal.last_iteration_at = last.at
        if "current" not in changed and last.value is not None:
            goal.current = last.value
    goal.save(update_fields=["iteration", "last_iteration_at", "current"])
    review_goals([goal], now=now)
