"""Why a service did nothing. The message is written for the person who asked."""

from typing import TypeVar, cast

from stalework.models import Bead, Escalation, Gap, Goal, Project, Spec

Versioned = TypeVar("Versioned", bound=Gap | Goal | Bead | Spec | Escalation)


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
    if seen_version is not None and current.version != seen_version:
        history = current.events if isinstance(current, Escalation) else current.event_set
        last = history.order_by("pk").last()
        what = f" The latest: {last.action} by {last.by}." if last else ""
        raise ConflictError(f"This changed after you opened it, so nothing was saved.{what}")
    return cast(Versioned, current)
