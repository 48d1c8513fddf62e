"""Specs, gaps, goals and beads that a person enters by hand. No source owns their facts."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction

from stalework.models import Attempt, Bead, Gap, Goal, Iteration, Spec
from stalework.services.beads.relations import outdate_relations
from stalework.services.escalations.review import review
from stalework.services.history import record
from stalework.services.kinds import kind_of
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
    names = [*changed, *{f"{part._meta.model_name}s" for part in (*parts, *dropped)}]
    if item.pk is None:
        lock_project(item.project_id)
        item.save()
        record(item, "entered", by=by, now=now)
    elif names:
        _edit(item, changed, seen_version)
        record(item, "edited", f"Changed {', '.join(names).replace('_', ' ')}", by=by, now=now)
    else:
        return
    for part in dropped:
        part.delete()
    for part in parts:
        part.at = part.at or now
        part.save()
    item.refresh_from_db()
    kind_of(item.kind).entered(item, names, now)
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
        review(kind_of(item.kind).judge, [item], now=now, resolution=f"Deleted by {by}")  # type: ignore[arg-type]
    if isinstance(item, Bead):
        outdate_relations(item.project_id)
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
