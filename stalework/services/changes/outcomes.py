"""Hands pending changes to a checkout, and takes its word on each."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from stalework.models import Change, Escalation, Event, Project
from stalework.repository.edits import Outcome, PendingEdit
from stalework.rules.causes import Cause
from stalework.services import history
from stalework.services.batches import AT_ONCE, assign, batch_transaction, batches, save_rows
from stalework.services.changes.queue import PROGRESS, settle, settle_all, settle_overtaken
from stalework.services.escalations.under_way import bring_back
from stalework.services.kinds import KINDS, kind_of
from stalework.services.projects.counts import recount
from stalework.services.schedule import request_patrol

State = Change.State


@dataclass
class _Taken:
    """The usual outcomes, gathered to be saved together."""

    applied: list[Change] = field(default_factory=list)
    waiting: set[Change] = field(default_factory=set)
    events: list[Event] = field(default_factory=list)


def pending_orders(project: Project) -> list[PendingEdit]:
    pending = project.changes.pending().order_by("pk")
    return [PendingEdit(change=change.pk, edit=change.edit) for change in pending]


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
    for batch in batches(outcomes, AT_ONCE):
        with batch_transaction(project.pk):
            _record(project, batch, now, lasting, believed, unmerged)


def _record(
    project: Project,
    outcomes: Sequence[Outcome],
    now: datetime,
    lasting: bool,
    believed: bool,
    unmerged: str,
) -> None:
    changes = project.changes.select_related("bead").in_bulk([each.change for each in outcomes])
    applied, taken = defaultdict(list), _Taken()
    before = {pk: (each.state, each.failing) for pk, each in changes.items()}
    for outcome in outcomes:
        change = changes.get(outcome.change)
        if change is None:
            continue
        kind = kind_of(change.kind)
        if unmerged and outcome.result == "present" and kind.needs_merging(change):
            change.written_at = change.written_at or now
            outcome = Outcome(change=change.pk, result="waiting", reason=unmerged, only_looked=True)
        # A tracker is the same for every checkout, so what it says is final.
        final = not kind.in_files
        if _take(project, change, outcome, now, lasting or final, believed or final, taken):
            applied[kind].append(change)
    settle_all(taken.applied, State.APPLIED, "", now=now)
    if taken.waiting:
        save_rows([*taken.waiting], PROGRESS)
        history.record_all(taken.events)
        history.touch(project.pk)
    for kind, theirs in applied.items():
        if kind.applied:
            kind.applied(project, theirs, now)
            request_patrol(project.pk, now=now)
    # One that is applied may have been overdue. A bead's hand-over has seen to its own.
    moved = [
        each
        for pk, each in changes.items()
        if before[pk] != (each.state, each.failing)
        and (before[pk][1] or each.state != State.APPLIED or _is_escalated(each))
    ]
    if moved:
        after_failing_or_mending(project, moved, now)


def after_failing_or_mending(project: Project, changes: Sequence[Change], now: datetime) -> None:
    """Show it at once. The next patrol would come to the same by itself."""
    for kind in KINDS:
        if kind.failed_or_mended and (theirs := [c for c in changes if c.kind in kind.names]):
            kind.failed_or_mended(project, theirs, now)
    bring_back(project, now=now)
    recount(project, now=now)


def _is_escalated(change: Change) -> bool:
    if not change.gap_id:
        return False
    return (
        Escalation.objects.unresolved().filter(cause=Cause.UNDELIVERED, gap=change.gap_id).exists()
    )


def _take(
    project: Project,
    change: Change,
    outcome: Outcome,
    now: datetime,
    lasting: bool,
    believed: bool,
    taken: _Taken,
) -> bool:
    """Record one outcome, and say whether it applied the change."""
    result = outcome.result
    overtook_cancel = change.state == State.CANCELLED and result == "written"
    if change.state != State.PENDING and not overtook_cancel:
        return False
    change.offered_at = change.offered_at or now
    if overtook_cancel:
        settle_overtaken(change, now=now)
    elif result == "present" or (result == "written" and lasting):
        change.state = State.APPLIED
        taken.applied.append(change)
    elif result == "refused" and believed:
        settle(change, State.REFUSED, outcome.reason, now=now)
        kind_of(change.kind).refused(change, now)
    else:
        _keep_waiting(project, change, outcome, now, believed, taken)
    return change.state == State.APPLIED


def _keep_waiting(
    project: Project, change: Change, outcome: Outcome, now: datetime, believed: bool, taken: _Taken
) -> None:
    reason, failing = outcome.reason, False
    if outcome.result == "written":
        change.written_at, reason = now, "Written; waiting for a later sync to read it back"
    elif project.write_back and believed and not outcome.only_looked:
        failing = True
    elif project.write_back and change.failing and not change.written_at:
        return  # This checkout says nothing about the one in which writing fails.
    if failing and not change.failing:
        item, text = change.item or project, f"{change}: {reason}"
        taken.events.append(history.event(item, "change failing", text, now=now))
    is_news = assign(change, reason=reason, failing=failing)
    if is_news or now in (change.offered_at, change.written_at):
        taken.waiting.add(change)
