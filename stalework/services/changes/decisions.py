"""What people do with a change that has not reached its source."""

from datetime import datetime

from django.db import transaction

from stalework.models import Change
from stalework.services import history
from stalework.services.batches import assign
from stalework.services.changes.outcomes import after_failing_or_mending
from stalework.services.changes.queue import PROGRESS, settle
from stalework.services.kinds import kind_of
from stalework.services.refusals import ConflictError, RefusedError, lock_project

State = Change.State


@transaction.atomic
def cancel_change(change: Change, *, by: object, now: datetime) -> Change:
    """Take back a decision that has not reached its source."""
    lock_project(change.project_id)
    change.refresh_from_db()
    if change.state != State.PENDING:
        raise ConflictError(f"This change is already {change.state}, so it cannot be cancelled.")
    if change.written_at:
        raise ConflictError("This change has been written to a checkout, so it is too late.")
    settle(change, State.CANCELLED, f"Cancelled by {by}", by=by, now=now)
    kind_of(change.kind).cancelled(change, now)
    after_failing_or_mending(change.project, [change], now)
    return change


@transaction.atomic
def retry_change(change: Change, *, by: object, now: datetime) -> Change:
    """Offer a refused edit again, once its file has been put right."""
    lock_project(change.project_id)
    change.refresh_from_db()
    if change.state != State.REFUSED:
        raise ConflictError(f"This change is {change.state}; only a refused one can be retried.")
    if why_not := kind_of(change.kind).why_no_retry:
        raise RefusedError(why_not)
    if change.item is None:
        raise RefusedError(f"The {change.kind} {change.subject} has been deleted since.")
    later = change.item.change_set.filter(pk__gt=change.pk, automatic=change.automatic)
    if later.exclude(state__in=(State.CANCELLED, State.REFUSED)).exists():
        raise RefusedError("A later decision has taken its place.")
    assign(change, state=State.PENDING, reason="", reverted=False, offered_at=None, settled_at=None)
    change.retried_at = now
    change.save(update_fields=[*PROGRESS, "retried_at"])
    history.record(change.item, "change retried", str(change), by=by, now=now)
    after_failing_or_mending(change.project, [change], now)
    return change
