"""What every write to a goal has in common."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from stalework.models import Goal
from stalework.services import history
from stalework.services.consultations.upkeep import after_review
from stalework.services.goals.verdicts import review_goals
from stalework.services.schedule import request_patrol


def update_goal(goal: Goal, fields: Mapping[str, Any]) -> None:
    for name, value in fields.items():
        setattr(goal, name, value)
    goal.save(update_fields=list(fields))


def reviewed(goal: Goal, *, now: datetime, by: object = None, resolution: str = "") -> Goal:
    """Judge it now. Only the patrol climbs the ladder."""
    review_goals([goal], now=now, by=by, resolution=resolution)
    after_review(goal.project, [goal], now=now)
    history.touch(goal.project_id)
    request_patrol(goal.project_id, now=now)
    return Goal.objects.get(pk=goal.pk)
