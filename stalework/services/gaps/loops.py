"""Stopping and resuming a spec's loop."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import msgspec
from django.db import transaction

from stalework.models import Change, Spec
from stalework.queries.gaps.edits import spec_edit
from stalework.repository.edits import ResumeLoop, StopLoop
from stalework.services import history
from stalework.services.changes.queue import queue_change
from stalework.services.gaps.verdicts import review_gaps
from stalework.services.refusals import ConflictError, lock_unchanged


class _Switches(msgspec.Struct):
    stopped_at: datetime | None = None
    resumed_at: datetime | None = None
    ran_on_at: datetime | None = None


@transaction.atomic
def stop_loop(
    spec: Spec,
    *,
    by: object,
    now: datetime,
    gaps: Sequence[str] = (),
    seen_version: int | None = None,
) -> Change | None:
    """Terminate the loop because of `gaps`, or else its stale ones. Repeating it does nothing."""
    spec = lock_unchanged(spec, seen_version)
    if spec.stopped_at and not spec.ran_on_at:
        return None
    stale = spec.gaps.stale().present().order_by("key")
    keys = tuple(gaps or stale.values_list("key", flat=True))
    text = f"To edit the spec by hand: {', '.join(keys)}" if keys else ""
    history.record(spec, "loop terminated", text, by=by, now=now)
    edit = spec_edit(StopLoop, spec, by=by, now=now, gaps=keys, iteration=spec.iteration)
    return _switch(spec, _Switches(stopped_at=now), edit)


@transaction.atomic
def resume_loop(
    spec: Spec, *, by: object, now: datetime, seen_version: int | None = None
) -> Change | None:
    """Let a terminated loop go on, whoever terminated it."""
    spec = lock_unchanged(spec, seen_version)
    if not spec.is_told_to_stop:
        raise ConflictError(f"The loop of {spec} is not terminated, so there is nothing to resume.")
    history.record(spec, "loop resumed", by=by, now=now)
    edit = spec_edit(ResumeLoop, spec, by=by, now=now, iteration=spec.iteration)
    return _switch(spec, _Switches(resumed_at=now), edit)


def restore_loop(spec: Spec, undo: dict[str, Any], now: datetime) -> None:
    _set(spec, msgspec.convert(undo, _Switches), now)


def _switch(spec: Spec, switches: _Switches, edit: StopLoop | ResumeLoop) -> Change | None:
    """There is no change to deliver when the spec is in a repository with no place for it."""
    undo = msgspec.to_builtins(_Switches(spec.stopped_at, spec.resumed_at, spec.ran_on_at))
    _set(spec, switches, edit.at)
    if spec.source_id and not (spec.index_path and spec.has_loop):
        return None
    return queue_change(spec, edit, now=edit.at, undo=undo)


def _set(spec: Spec, switches: _Switches, now: datetime) -> None:
    spec.stopped_at, spec.resumed_at = switches.stopped_at, switches.resumed_at
    was_running_on, spec.ran_on_at = spec.ran_on_at, switches.ran_on_at
    spec.version += 1
    spec.save(update_fields=[*_Switches.__struct_fields__, "version"])
    if was_running_on != spec.ran_on_at:
        review_gaps(list(spec.gaps.open()), now=now)
