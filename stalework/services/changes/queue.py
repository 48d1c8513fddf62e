"""Stores changes, and records how each one ends."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import msgspec

from stalework.models import (
    Bead,
    Change,
    Gap,
    Goal,
    Spec,
)
from stalework.models.watched import about
from stalework.repository.edits import Edit
from stalework.rows import draft
from stalework.services import history
from stalework.services.batches import assign, save_rows

State = Change.State
PROGRESS = ("state", "reason", "reverted", "failing", "offered_at", "written_at", "settled_at")


def draft_change(
    item: Gap | Goal | Bead | Spec,
    edit: Edit,
    *,
    now: datetime,
    automatic: bool = False,
    undo: dict[str, Any] | None = None,
) -> Change:
    """A change that is not saved yet. An item without a source has nobody else to wait for."""
    edit = msgspec.structs.replace(edit, format=item.source.key if item.source else "")
    payload = msgspec.json.decode(msgspec.json.encode(edit))
    return draft(
        Change,
        **about(item),
        action=payload["kind"],
        payload=payload,
        undo=undo or {},
        automatic=automatic,
        by=edit.by,
        at=now,
        state=State.PENDING if item.source_id else State.APPLIED,
        settled_at=None if item.source_id else now,
    )


def queue_change(
    item: Gap | Goal | Spec,
    edit: Edit,
    *,
    now: datetime,
    automatic: bool = False,
    undo: dict[str, Any] | None = None,
) -> Change:
    """Store an edit for the item's source. A newer automatic one replaces an older."""
    change = draft_change(item, edit, now=now, automatic=automatic, undo=undo)
    if automatic:
        older = item.change_set.pending().filter(automatic=True, action=change.action)
        older.update(state=State.CANCELLED, reason="A newer change replaced it", settled_at=now)
    change.save()
    history.touch(item.project_id)
    return change


def settle(
    change: Change, state: State, reason: str, *, by: object = history.PATROL, now: datetime
) -> None:
    settle_all([change], state, reason, by=by, now=now)


def settle_all(
    changes: Sequence[Change],
    state: State,
    reason: str,
    *,
    by: object = history.PATROL,
    now: datetime,
) -> None:
    events = []
    for change in changes:
        assign(change, state=state, reason=reason, failing=False, settled_at=now)
        item, text = change.item or change.project, f"{change}: {reason}" if reason else str(change)
        events.append(history.event(item, f"change {state}", text, by=by, now=now))
    save_rows(changes, PROGRESS)
    history.record_all(events)


def settle_overtaken(change: Change, *, now: datetime) -> None:
    change.offered_at = change.offered_at or now
    settle(change, State.APPLIED, "It was written before it could be cancelled", now=now)
