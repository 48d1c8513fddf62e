"""Specs, gaps, goals and beads that a person enters by hand. No source owns their facts."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction

from stalework.models import Attempt, Bead, Gap, Goal, Iteration, Project, Spec
from stalework.services.agents.mailbox import find_agents
from stalework.services.escalations.review import review
from stalework.services.history import record
from stalework.services.refusals import RefusedError, lock_project, lock_unchanged
from stalework.services.schedule import request_patrol

Entry = Spec | Gap | Goal | Bead
Part = Attempt | Iteration


@transaction.atomic
def enter(
    item: Entry,
    *,
    changed: Sequence[str] = (),
    parts: Sequence[Part] = (),
    dropped: Sequence[Part] = (),
    seen_version: int | None = None,
    by: object,
    now: datetime,
) -> None:
    """Save a new item, or the `changed` fields of an old one, and judge it.

    `parts` are the gap's attempts or the goal's iterations that are new or were edited.
    """
    if item.pk is None:
        lock_project(item.project_id)
        item.save()
        record(item, "entered", by=by, now=now)
    elif changed or parts or dropped:
        _edit(item, changed, seen_version)
        names = [*changed, *{f"{part._meta.model_name}s" for part in (*parts, *dropped)}]
        record(item, "edited", f"Changed {', '.join(names).replace('_', ' ')}", by=by, now=now)
    else:
        return
    for part in dropped:
        part.delete()
    for part in parts:
        part.at = part.at or now
        part.save()
    item.refresh_from_db()
    if isinstance(item, Spec):
        _follow_spec(item, changed, now)
    elif isinstance(item, Gap):
        _follow_gap(item, now)
    elif isinstance(item, Goal):
        _follow_goal(item, changed, bool(parts or dropped), now)
    else:
        _follow_bead(item, changed, now)
    request_patrol(item.project_id, now=now)


@transaction.atomic
def remove(item: Entry, *, by: object, now: datetime) -> None:
    """Delete an item. Its escalation is resolved first, and its history stays."""
    lock_project(item.project_id)
    _require_entered(item)
    if isinstance(item, Spec):
        for gap in item.gaps.all():
            remove(gap, by=by, now=now)
    else:
        item.gone_at = now
        item.save(update_fields=["gone_at"])
        review([item], now=now, resolution=f"Deleted by {by}")  # type: ignore[arg-type]
    if isinstance(item, Bead):
        _outdate_relations(item)
    record(item, "deleted", by=by, now=now)
    request_patrol(item.project_id, now=now)
    item.delete()


def _require_entered(item: Entry) -> None:
    if item.source_id is not None:
        raise RefusedError(f"{item} is read from the repository. Change it there.")


def _edit(item: Entry, changed: Sequence[str], seen_version: int | None) -> None:
    current = lock_unchanged(item, seen_version)
    _require_entered(current)
    item.version = current.version + 1
    fields = [*changed, "version"]
    if not isinstance(item, Gap):
        # Otherwise a report that repeats the last one would be skipped as unchanged.
        item.digest = ""
        fields.append("digest")
    item.save(update_fields=fields)


def _follow_spec(spec: Spec, changed: Sequence[str], now: datetime) -> None:
    if "iteration" in changed and "last_activity_at" not in changed:
        spec.last_activity_at = now
        spec.save(update_fields=["last_activity_at"])
    review(list(spec.gaps.select_related("spec")), now=now)


def _follow_gap(gap: Gap, now: datetime) -> None:
    if gap.first_iteration is None:
        gap.first_iteration = gap.iteration
        gap.save(update_fields=["first_iteration"])
    review([gap], now=now)


def _follow_goal(goal: Goal, changed: Sequence[str], iterated: bool, now: datetime) -> None:
    if "iteration" in changed and "last_iteration_at" not in changed:
        goal.last_iteration_at = now
    if iterated and (last := goal.iterations.last()):
        goal.iteration = max(goal.iteration, last.number)
        if "last_iteration_at" not in changed:
            goal.last_iteration_at = last.at
        if "current" not in changed and last.value is not None:
            goal.current = last.value
    goal.save(update_fields=["iteration", "last_iteration_at", "current"])
    review([goal], now=now)


def _follow_bead(bead: Bead, changed: Sequence[str], now: datetime) -> None:
    # Work that starts now must not inherit the time that it lay open.
    if "status" in changed and "updated_at" not in changed:
        bead.updated_at = now
        bead.save(update_fields=["updated_at"])
    find_agents(bead.project, [bead.assignee])
    _outdate_relations(bead)
    review([bead], now=now)


def _outdate_relations(bead: Bead) -> None:
    Project.objects.filter(pk=bead.project_id).update(relations_outdated=True)
