"""A reviewer's decisions about gaps. A selection is decided whole, or not at all."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import Any

import msgspec
from django.db import transaction

from stalework.models import Attempt, Change, Gap, KnownGap, Spec
from stalework.models.carriers import HAND_EDIT
from stalework.queries.gaps.edits import STATUS_AFTER, gap_edit
from stalework.repository.edits import AcceptGap, AnswerGap, ReopenGap, ResolveGap
from stalework.rules.gaps import CLOSED_STATUSES, OPEN_STATUSES
from stalework.services import history
from stalework.services.changes.queue import queue_change
from stalework.services.escalations.under_way import set_under_way
from stalework.services.gaps import loops
from stalework.services.gaps.verdicts import review_gaps
from stalework.services.refusals import ConflictError, RefusedError, lock_unchanged, require_version

SeenVersions = Mapping[int, int] | None
"""By primary key, the version of each gap that the reviewer was looking at."""

LONGEST_TEXT = 4000


class _Decided(msgspec.Struct):
    """The fields of a gap that a decision sets, and that cancelling it puts back."""

    status: str
    decided_status: str
    decided_over: str
    decided_iteration: int | None
    restart_iteration: int | None
    restarted_at: datetime | None
    refined_count: int | None
    warned_at: datetime | None


@transaction.atomic
def answer_again(
    gaps: Sequence[Gap],
    *,
    answer: str,
    by: object,
    now: datetime,
    seen_versions: SeenVersions = None,
) -> list[Change]:
    """Record a new answer, and count each gap's iterations from here."""
    answer = _required(answer, "answer")
    gaps, queued = _lock_open(gaps, seen_versions), []
    for gap in gaps:
        attempt = Attempt.objects.create(
            gap=gap, iteration=gap.iteration, answer=answer, by=str(by), at=now
        )
        history.record(gap, "answered again", answer, by=by, now=now)
        edit = gap_edit(AnswerGap, gap, by=by, now=now, answer=answer)
        queued.append(_decide(gap, "answer", edit, attempt=attempt.pk))
    review_gaps(gaps, by=by, now=now, resolution="Answered again")
    return queued


@transaction.atomic
def accept_as_known(
    gaps: Sequence[Gap],
    *,
    reason: str,
    decision: str,
    by: object,
    now: datetime,
    review_on: date | None = None,
    seen_versions: SeenVersions = None,
) -> list[Change]:
    """Close each gap, enter it in the register, and queue its marker for the spec."""
    said = {"reason": _required(reason, "reason"), "decision": _required(decision, "decision")}
    _check_review_date(review_on, now)
    gaps, queued = _lock_open(gaps, seen_versions), []
    for gap in gaps:
        gap.acceptances.standing().update(reopened_at=now)
        accepted = KnownGap.objects.create(
            gap=gap, iteration=gap.iteration, by=str(by), at=now, review_on=review_on, **said
        )
        text = "Reason: {reason}\nDecision: {decision}".format(**said)
        history.record(gap, "accepted as known gap", text, by=by, now=now)
        edit = gap_edit(AcceptGap, gap, by=by, now=now, **said)
        queued.append(_decide(gap, "accept", edit, accepted=accepted.pk))
    review_gaps(gaps, by=by, now=now, resolution="Accepted as a known gap")
    return queued


@transaction.atomic
def resolve(
    gaps: Sequence[Gap], *, note: str, by: object, now: datetime, seen_versions: SeenVersions = None
) -> list[Change]:
    """Close gaps that were answered elsewhere."""
    note = _required(note, "note")
    gaps, queued = _lock_open(gaps, seen_versions), []
    for gap in gaps:
        history.record(gap, "marked resolved", note, by=by, now=now)
        queued.append(_decide(gap, "resolve", gap_edit(ResolveGap, gap, by=by, now=now, note=note)))
    review_gaps(gaps, by=by, now=now, resolution="Answered elsewhere")
    return queued


@transaction.atomic
def resolve_as_proposed(
    gaps: Sequence[Gap], *, by: object, now: datetime, seen_versions: SeenVersions = None
) -> list[Change]:
    """Close each gap with its own evidence as the note."""
    queued = []
    for gap in _lock_open(gaps, seen_versions):
        if not gap.proposal:
            raise ConflictError(f"Nothing is proposed for {gap.key} now, so nothing was saved.")
        queued += resolve([gap], note=gap.proposal.reason, by=by, now=now)
    return queued


@transaction.atomic
def edit_by_hand(
    gaps: Sequence[Gap],
    *,
    by: object,
    now: datetime,
    note: str = "",
    seen_versions: SeenVersions = None,
) -> list[Change]:
    """Stop the gaps' loops. The gaps stay as stale as they are until the spec settles them."""
    by_spec: dict[Spec, list[str]] = {}
    gaps = _lock_open(gaps, seen_versions)
    for gap in gaps:
        gap.version += 1
        gap.save(update_fields=["version"])
        history.record(gap, "taken to edit by hand", note, by=by, now=now)
        by_spec.setdefault(gap.spec, []).append(gap.key)
    stops = [loops.stop_loop(spec, gaps=keys, by=by, now=now) for spec, keys in by_spec.items()]
    set_under_way(HAND_EDIT, dict.fromkeys(gaps), by=by, now=now)
    return [change for change in stops if change]


@transaction.atomic
def reopen(
    gaps: Sequence[Gap],
    *,
    by: object,
    now: datetime,
    note: str = "",
    escalate: bool = False,
    seen_versions: SeenVersions = None,
) -> list[Change]:
    """Open known or resolved gaps again, with fresh clocks. `escalate` asks for a decision now."""
    gaps, queued = _lock(gaps, seen_versions), []
    for gap in gaps:
        if not gap.is_closed:
            raise ConflictError(f"{gap.key} is already open, so nothing was saved.")
        standing = gap.acceptances.standing()
        ended = standing.values_list("pk", flat=True).first()
        standing.update(reopened_at=now)
        history.record(gap, "reopened", note, by=by, now=now)
        edit = gap_edit(ReopenGap, gap, by=by, now=now, note=note)
        queued.append(_decide(gap, "reopen", edit, ended=ended))
        if escalate:
            gap.decided_status = Gap.Status.ESCALATED
            gap.save(update_fields=["decided_status"])
    review_gaps(gaps, now=now)
    return queued


@transaction.atomic
def set_review_date(
    gap: Gap, *, review_on: date | None, by: object, now: datetime, seen_version: int | None = None
) -> None:
    """Set or clear the day on which a known gap reopens."""
    _check_review_date(review_on, now)
    (gap,) = _lock([gap], None if seen_version is None else {gap.pk: seen_version})
    if not gap.acceptances.standing().update(review_on=review_on):
        raise ConflictError(f"{gap.key} is not a known gap now, so it has no review date.")
    history.record(gap, "review date set", str(review_on or "None"), by=by, now=now)


@transaction.atomic
def undo_decision(change: Change, now: datetime) -> None:
    """Put back what a decision changed, as part of cancelling its change."""
    if not change.undo or change.item is None:
        return
    item = lock_unchanged(change.item, None)
    later = item.change_set.decisions().filter(pk__gt=change.pk)
    states = set(later.values_list("state", flat=True))
    if Change.State.PENDING in states:
        raise ConflictError(f"A later decision about {item.key} rests on this. Cancel that first.")
    if states:
        return  # A later decision has taken its place, and stands.
    if isinstance(item, Spec):
        loops.restore_loop(item, change.undo, now)
    else:
        _restore(item, change.undo, now)


def _restore(gap: Gap, undo: dict[str, Any], now: datetime) -> None:
    gap.attempts.filter(pk=undo.get("attempt", 0)).delete()
    gap.acceptances.filter(pk=undo.get("accepted", 0)).delete()
    if not gap.acceptances.standing().exists():
        ended = gap.acceptances.filter(pk=undo.get("ended", 0))
        # With its date still past, the next patrol would reopen it again.
        ended.filter(review_on__lte=now.date()).update(review_on=None)
        ended.update(reopened_at=None)
    for name, value in msgspec.structs.asdict(msgspec.convert(undo, _Decided)).items():
        setattr(gap, name, value)
    _save(gap)
    review_gaps([gap], now=now)


def _decide(
    gap: Gap, action: str, edit: AnswerGap | AcceptGap | ResolveGap | ReopenGap, **rows: int | None
) -> Change:
    """Give the gap its new status and queue the edit. `rows` are those that cancelling undoes."""
    before = msgspec.to_builtins(msgspec.convert(gap, _Decided, from_attributes=True))
    gap.decided_over = _overruled(gap)
    gap.status = gap.decided_status = STATUS_AFTER[action].value
    gap.decided_iteration = gap.iteration
    if gap.status in OPEN_STATUSES:
        gap.restart_iteration, gap.restarted_at = gap.iteration, edit.at
        gap.refined_count = gap.warned_at = None
    _save(gap)
    return queue_change(gap, edit, now=edit.at, undo=before | rows)


def _overruled(gap: Gap) -> str:
    """The status that an out-of-date source could still show after this decision."""
    if gap.is_closed:
        return gap.status
    was_reopened = gap.decided_status in OPEN_STATUSES and gap.decided_over in CLOSED_STATUSES
    if was_reopened and gap.source_status in OPEN_STATUSES:
        return gap.decided_over
    return gap.source_status


def _save(gap: Gap) -> None:
    gap.version += 1
    gap.save(update_fields=[*_Decided.__struct_fields__, "version"])


def _lock(gaps: Sequence[Gap], seen_versions: SeenVersions) -> list[Gap]:
    """In one order for everyone, so that two selections cannot wait for each other."""
    locked = []
    for seen in sorted(set(gaps), key=lambda gap: (gap.project_id, gap.pk)):
        gap = lock_unchanged(seen, None)
        if gap.replaced_at:
            raise ConflictError(
                f"{gap.key} now stands for another question in {gap.spec}, so nothing was saved."
            )
        try:
            require_version(gap, (seen_versions or {}).get(gap.pk))
        except ConflictError as error:
            raise ConflictError(f"{gap.key}: {error}") from error
        if gap.gone_at:
            raise ConflictError(f"{gap.key} is no longer in {gap.spec}, so nothing was saved.")
        locked.append(gap)
    return locked


def _lock_open(gaps: Sequence[Gap], seen_versions: SeenVersions) -> list[Gap]:
    locked = _lock(gaps, seen_versions)
    for gap in locked:
        if gap.is_closed:
            state = "resolved" if gap.status == Gap.Status.RESOLVED else "a known gap"
            raise ConflictError(
                f"{gap.key} is already {state}, so nothing was saved. Reopen it to decide again."
            )
    return locked


def _required(text: str, field: str) -> str:
    if not text.strip():
        raise RefusedError(f"The {field} is missing. Write one, then try again.", field=field)
    if len(text) > LONGEST_TEXT:
        raise RefusedError(f"Shorten the {field} to {LONGEST_TEXT:,} characters.", field=field)
    return text.strip()


def _check_review_date(review_on: date | None, now: datetime) -> None:
    if review_on and review_on <= now.date():
        raise RefusedError("Choose a review date after today, or none.", field="review_on")
