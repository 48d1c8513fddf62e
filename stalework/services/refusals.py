"""Why a service did nothing. The message is written for the person who asked."""

from typing import TypeVar, cast

from django.db.models import Q

from stalework.models import Bead, Escalation, Gap, Goal, Project, Spec
from stalework.services.history import PATROL

Versioned = TypeVar("Versioned", bound=Gap | Goal | Bead | Spec | Escalation)

_MOVED_UNASKED = ("gone", "reassigned", "released", "reopened", "replaced", "reworded")
"""The patrol's actions that move a version."""
_FOLLOWING = ("advice received", "commented")


class RefusedError(Exception):
    """The request cannot be met. `field` names the input at fault, if one is."""

    def __init__(self, message: str, *, field: str = "") -> None:
        super().__init__(message)
        self.field = field


class ConflictError(RefusedError):
    """Someone else got there first."""


def lock_project(project_id: int) -> None:
    """Make this transaction the project's only writer, as SQLite's single writer does anyway."""
    list(Project.objects.select_for_update(no_key=True).filter(pk=project_id).values_list("pk"))


def lock_unchanged(item: Versioned, seen_version: int | None) -> Versioned:
    """The item as it is now, unless it was decided after the caller saw it."""
    lock_project(item.project_id)
    current = type(item).objects.get(pk=item.pk)
    require_version(current, seen_version)
    return cast(Versioned, current)


def require_version(item: Gap | Goal | Bead | Spec | Escalation, seen_version: int | None) -> None:
    if seen_version is None or item.version == seen_version:
        return
    events = item.events if isinstance(item, Escalation) else item.event_set.filter(escalation=None)
    # Whatever followed from a decision, such as writing it, is not what the caller ran into.
    causes = events.filter(~Q(by=PATROL) | Q(action__in=_MOVED_UNASKED))
    last = causes.exclude(action__in=_FOLLOWING).order_by("pk").last()
    last = last or events.order_by("pk").last()
    what = f" The latest: {last.action} by {last.by}." if last else ""
    if last and last.action == "reworded":
        what = " Its question was reworded."
    raise ConflictError(f"This changed after you opened it, so nothing was saved.{what}")
