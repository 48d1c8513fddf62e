"""What people, and the passing of time, do to an escalation."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.db import transaction

from stalework.models import (
    WATCHED,
    Alert,
    Escalation,
    Project,
    Role,
    User,
)
from stalework.rules.causes import Cause
from stalework.rules.durations import format_duration
from stalework.rules.policy import AlertPolicy
from stalework.services.batches import AT_ONCE, batch_transaction, batches
from stalework.services.escalations.ledger import NO_CARRIER, Ledger
from stalework.services.projects.counts import recount
from stalework.services.refusals import ConflictError, RefusedError, lock_project
from stalework.services.schedule import request_patrol

State = Escalation.State
Seen = Mapping[int, int] | None
"""By primary key, the version of each escalation that the person was looking at."""


def acknowledge(
    escalations: Sequence[Escalation], *, by: object, now: datetime, seen_versions: Seen = None
) -> None:
    with _handling(escalations, by, now, seen_versions) as (ledger, current):
        for each in current:
            if each.state != State.ACKNOWLEDGED:
                lapses_at = now + each.project.policy.alerts.lapse_after
                _put_off(ledger, each, State.ACKNOWLEDGED, until=lapses_at)


def snooze(
    escalations: Sequence[Escalation],
    *,
    duration: timedelta,
    by: object,
    now: datetime,
    seen_versions: Seen = None,
) -> None:
    if duration <= timedelta(0):
        raise RefusedError("A snooze must be longer than zero.", field="for")
    with _handling(escalations, by, now, seen_versions) as (ledger, current):
        for each in current:
            text = f"For {format_duration(duration)}"
            _put_off(ledger, each, State.SNOOZED, text, until=now + duration)


def reopen(
    escalations: Sequence[Escalation], *, by: object, now: datetime, seen_versions: Seen = None
) -> None:
    """Put it back in the inbox. Whoever does so has seen it, so none is mailed."""
    with _handling(escalations, by, now, seen_versions) as (ledger, current):
        for each in current:
            if each.state != State.OPEN or each.carried_until:
                each.state, each.reminders, each.timed_from = State.OPEN, 0, now
                due_at = each.next_reminder(each.project.policy.alerts, now)
                ledger.move(each, "reopened", due_at=due_at, **NO_CARRIER)


def assign(
    escalations: Sequence[Escalation],
    *,
    to: User | None,
    by: object,
    now: datetime,
    seen_versions: Seen = None,
) -> None:
    if to:
        allowed = set(Project.objects.visible_to(to, Role.REVIEWER).values_list("pk", flat=True))
        if not to.is_active or any(each.project_id not in allowed for each in escalations):
            raise RefusedError(f"{to} is not a reviewer or an admin of this project.", field="to")
    with _handling(escalations, by, now, seen_versions) as (ledger, current):
        for each in current:
            ledger.move(each, "assigned", f"To {to or 'nobody'}", assigned_to=to)
            if to and to != by:
                ledger.alert(each, Alert.Kind.ASSIGNED)


@transaction.atomic
def comment(escalations: Sequence[Escalation], *, text: str, by: object, now: datetime) -> None:
    if not text.strip():
        raise RefusedError("Write a comment first.", field="text")
    ledger = Ledger(now, by)
    for each in escalations:
        ledger.note(each, "commented", text.strip())
    ledger.save()


def follow_up(project: Project, *, now: datetime) -> int:
    """Send the reminders that are due, and end lapsed acknowledgements and snoozes."""
    due = project.escalations.unresolved().filter(due_at__lte=now)
    due = due.exclude(cause=Cause.PAUSED)
    if on_hold := list(project.sources.on_hold()):
        for model in WATCHED:
            due = due.exclude(**{f"{model.kind}__source__in": on_hold})
    keys = list(due.values_list("pk", flat=True))
    for batch in batches(keys, AT_ONCE):
        with batch_transaction(project.pk):
            ledger = Ledger(now)
            for each in due.filter(pk__in=batch):
                _follow_up(ledger, each, project.policy.alerts)
            ledger.save()
    return len(keys)


def _follow_up(ledger: Ledger, escalation: Escalation, policy: AlertPolicy) -> None:
    if escalation.state == State.OPEN:
        # Its version stays, since nothing that a person decides about has changed.
        escalation.due_at = escalation.timed_from = None
        ledger.changed[escalation.pk] = escalation
        if escalation.next_reminder(policy, ledger.now):
            escalation.reminders += 1
            ledger.note(escalation, "reminded")
            is_last = escalation.reminders >= policy.max_reminders
            ledger.alert(escalation, Alert.Kind.LAST_REMINDER if is_last else Alert.Kind.REMINDER)
    elif escalation.state == State.SNOOZED:
        ledger.reopen(escalation, "The snooze ended, and it is still stalled")
    else:
        ledger.reopen(escalation, "The acknowledgement lapsed, and it is still stalled")


def _put_off(
    ledger: Ledger, escalation: Escalation, state: State, text: str = "", *, until: datetime
) -> None:
    """A person's choice lifts a decision's deadline. If the decision fails, they still hear."""
    times = {"due_at": until, "timed_from": ledger.now, "carried_until": None}
    ledger.move(escalation, state.value, text, state=state, **times)


def _check_unchanged(escalations: Sequence[Escalation], seen_versions: Mapping[int, int]) -> None:
    for each in escalations:
        if seen_versions.get(each.pk, each.version) != each.version:
            standing = "under way" if each.under_way else each.state
            raise ConflictError(
                f"{each.subject} changed after you saw it, so nothing was saved. Open it again. "
                f"It is {standing}: {each.full_reason}"
            )


@contextmanager
def _handling(
    escalations: Sequence[Escalation], by: object, now: datetime, seen_versions: Seen
) -> Iterator[tuple[Ledger, list[Escalation]]]:
    """One transaction over those that are still unresolved, as they are now."""
    with transaction.atomic():
        for project_id in sorted({each.project_id for each in escalations}):
            lock_project(project_id)
        unresolved = Escalation.objects.unresolved().prefetch_related("project")
        current = list(unresolved.in_bulk([each.pk for each in escalations]).values())
        if escalations and not current:
            raise ConflictError("It has been resolved in the meantime, so nothing was changed.")
        _check_unchanged(current, seen_versions or {})
        ledger = Ledger(now, by)
        yield ledger, current
        ledger.save()
        for project in {each.project for each in current}:
            recount(project, now=now)
            if ledger.alerts:
                request_patrol(project.pk, now=now)
