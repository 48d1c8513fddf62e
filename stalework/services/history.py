"""Adds to the history, and tells open pages that something happened."""

from collections.abc import Sequence
from datetime import datetime

from stalework.models import Agent, Bead, Escalation, Event, Gap, Goal, Project, Run, Source, Spec
from stalework.models.history import PATROL as PATROL
from stalework.models.watched import about
from stalework.rows import draft, insert_rows

Subject = Gap | Goal | Bead | Spec | Source | Agent | Run | Project
STALEWORK = "Stalework"
"""The sender of what a looping run is told."""


def event(
    item: Subject,
    action: str,
    text: str = "",
    *,
    by: object = PATROL,
    now: datetime,
    escalation: Escalation | None = None,
) -> Event:
    """An event that is not saved yet. `by` is a user, a token or a name."""
    return draft(
        Event, **about(item), action=action, text=text, by=str(by), at=now, escalation=escalation
    )


def record(
    item: Subject, action: str, text: str = "", *, by: object = PATROL, now: datetime
) -> None:
    record_all([event(item, action, text, by=by, now=now)])


def record_all(events: Sequence[Event]) -> None:
    insert_rows(events)
    for project_id in {each.project_id for each in events}:
        touch(project_id)


def touch(project_id: int) -> None:
    Project.objects.filter(pk=project_id).touch()
