"""The life of a change: pending, then applied, refused or cancelled."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import msgspec
from django.db import transaction
from django.db.models import F, Max, Q
from django.db.models.fields.json import KT

from stalework.models import Bead, Change, Gap, Goal, Project, Spec
from stalework.models.watched import about
from stalework.queries.agents.roster import Roster
from stalework.repository.edits import PRECISION, Edit, Outcome, PendingEdit
from stalework.services import history
from stalework.services.batches import assign, save_rows
from stalework.services.beads.handover import call_off, hand_over
from stalework.services.escalations.decisions import raise_again
from stalework.services.refusals import ConflictError, RefusedError, lock_project
from stalework.services.schedule import request_patrol

State = Change.State
_PROGRESS = ("state", "reason", "offered_at", "written_at", "settled_at")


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
    return Change(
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


@transaction.atomic
def cancel_change(change: Change, *, by: object, now: datetime) -> Change:
    """Take back a decision that has not reached its source."""
    from stalework.services.gaps.decisions import (
        undo_decision,  # It queues its changes through this module.
    )

    lock_project(change.project_id)
    change.refresh_from_db()
    if change.state != State.PENDING:
        raise ConflictError(f"This change is already {change.state}, so it cannot be cancelled.")
    if change.written_at:
        raise ConflictError("This change has been written to a checkout, so it is too late.")
    _settle(change, State.CANCELLED, f"Cancelled by {by}", by=by, now=now)
    if change.bead:
        call_off(change.bead, retry=False, now=now)
        raise_again(change.bead, why="Its reassignment was cancelled", now=now)
    elif (change.gap or change.spec) and not change.automatic:
        undo_decision(change, now=now)
    return change


@transaction.atomic
def retry_change(change: Change, *, by: object, now: datetime) -> Change:
    """Offer a refused edit again, once its file has been put right."""
    lock_project(change.project_id)
    change.refresh_from_db()
    if change.state != State.REFUSED:
        raise ConflictError(f"This change is {change.state}; only a refused one can be retried.")
    if change.kind == Bead.kind:
        raise RefusedError("Look at the bead as it is now, and reassign it again if it needs it.")
    if change.item is None:
        raise RefusedError(f"The {change.kind} {change.subject} has been deleted since.")
    later = change.item.change_set.filter(pk__gt=change.pk, automatic=change.automatic)
    if later.exclude(state__in=(State.CANCELLED, State.REFUSED)).exists():
        raise RefusedError("A later decision has taken its place.")
    assign(change, state=State.PENDING, reason="", offered_at=None, settled_at=None)
    change.save(update_fields=_PROGRESS)
    history.record(change.item, "change retried", str(change), by=by, now=now)
    return change


def pending_orders(project: Project) -> list[PendingEdit]:
    pending = project.changes.pending().order_by("pk")
    return [PendingEdit(change=change.pk, edit=change.edit) for change in pending]


@transaction.atomic
def withdraw_unfounded(project: Project, *, now: datetime, only: int | None = None) -> None:
    """Cancel the automatic reassignments that the evidence no longer supports."""
    pending = project.changes.pending().filter(automatic=True, bead__isnull=False)
    lock_project(project.pk)
    changes = list((pending.filter(pk=only) if only else pending).select_related("bead"))
    if not changes:
        return
    roster = Roster(project, (change.payload["seen_assignee"] for change in changes), now)
    for change in changes:
        bead = change.bead
        # Once the holder differs, the tracker says whether that was this change or another's.
        if bead and bead.assignee == change.payload["seen_assignee"]:
            bead.pending_assignee = None
            if not (plan := roster.plan(bead)).reassign:
                why = plan.verdict.reason or "The bead is no longer stale"
                _settle(change, State.CANCELLED, f"Called off. {why}", now=now)
                call_off(bead, retry=True, now=now)


@transaction.atomic
def notice_overtaken(project: Project, *, now: datetime) -> None:
    """Find reassignments that reached bd and were cancelled before word of that got here.

    Without this, a holder that came back would go on with a bead that is no longer its own.
    """
    lock_project(project.pk)
    overtaken = project.changes.filter(
        Q(bead__reassigned_at=None) | Q(bead__reassigned_at__lt=F("at")),
        ~Q(bead__assignee=KT("payload__seen_assignee")),
        state=State.CANCELLED,
        bead__assignee=KT("payload__assignee"),
        bead__updated_at__lte=F("settled_at") + PRECISION,
    )
    latest = overtaken.values("bead").annotate(latest=Max("pk")).values_list("latest", flat=True)
    if written := [Outcome(change=pk, result="written") for pk in latest]:
        record_outcomes(project, written, now=now, lasting=True)


@transaction.atomic
def record_outcomes(
    project: Project,
    outcomes: Sequence[Outcome],
    *,
    now: datetime,
    lasting: bool,
    believed: bool = True,
    unmerged: str = "",
) -> None:
    """Settle changes by what a checkout reported.

    A file written in a checkout that is not `lasting` may be thrown away, so its change stays
    pending until a later sync finds it. One that is not `believed` cannot refuse a file's change.
    A branch may never be merged, so a decision found there waits, with `unmerged` as its reason.
    """
    lock_project(project.pk)
    changes = project.changes.select_related("bead").in_bulk([each.change for each in outcomes])
    moved = []
    for outcome in outcomes:
        change = changes.get(outcome.change)
        if change is None:
            continue
        if unmerged and outcome.result == "present" and _needs_merging(change):
            change.written_at = change.written_at or now
            outcome = Outcome(change=change.pk, result="waiting", reason=unmerged)
        if _take(change, outcome, now, lasting, believed) and change.bead:
            moved.append(change)
    if moved:
        hand_over(project, moved, now=now)
        request_patrol(project.pk, now=now)


def _needs_merging(change: Change) -> bool:
    """Decisions and advice in files. Flags and refined questions serve the loop where it runs."""
    return change.kind == Goal.kind or not (change.automatic or change.kind == Bead.kind)


def _take(change: Change, outcome: Outcome, now: datetime, lasting: bool, believed: bool) -> bool:
    """Record one outcome, and say whether it applied the change."""
    result, is_bead = outcome.result, change.kind == Bead.kind
    overtook_cancel = change.state == State.CANCELLED and result == "written"
    if change.state != State.PENDING and not overtook_cancel:
        return False
    change.offered_at = change.offered_at or now
    if overtook_cancel:
        _settle(change, State.APPLIED, "It was written before it could be cancelled", now=now)
    elif result == "present" or (result == "written" and (lasting or is_bead)):
        _settle(change, State.APPLIED, "", now=now)
    elif result == "refused" and (believed or is_bead):
        _settle(change, State.REFUSED, outcome.reason, now=now)
        if change.bead:
            call_off(change.bead, retry=False, now=now)
            raise_again(change.bead, why=f"Its reassignment failed: {outcome.reason}", now=now)
    else:
        reason = outcome.reason
        if result == "written":
            change.written_at, reason = now, "Written; waiting for a later sync to read it back"
        if assign(change, reason=reason) or now in (change.offered_at, change.written_at):
            save_rows([change], _PROGRESS)
            history.touch(change.project_id)
    return change.state == State.APPLIED


def _settle(
    change: Change, state: State, reason: str, *, by: object = history.PATROL, now: datetime
) -> None:
    assign(change, state=state, reason=reason, settled_at=now)
    change.save(update_fields=_PROGRESS)
    text = f"{change}: {reason}" if reason else str(change)
    history.record(change.item or change.project, f"change {state}", text, by=by, now=now)
