"""What people, and the passing of time, do to an escalation."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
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
from stalework.rows import read_rows
from stalework.rules.causes import Cause
from stalework.rules.durations import format_duration
from stalework.rules.policy import AlertPolicy
from stalework.rules.verdict import counted
from stalework.services.batches import AT_ONCE, batch_transaction, batches
from stalework.services.escalations.ledger import NO_CARRIER, Ledger
from stalework.services.projects.counts import recount
from stalework.services.refusals import ConflictError, RefusedError
from stalework.services.schedule import request_patrol

State = Escalation.State
Seen = Mapping[int, int] | None
"""By primary key, the version of each escalation that the person was looking at."""


def acknowledge(
    escalations: Sequence[Escalation], *, by: object, now: datetime, seen_versions: Seen = None
) -> None:
    def step(ledger: Ledger, each: Escalation) -> None:
        if each.state != State.ACKNOWLEDGED:
            lapses_at = now + each.project.policy.alerts.lapse_after
            _put_off(ledger, each, State.ACKNOWLEDGED, until=lapses_at)

    _handle(escalations, step, by, now, seen_versions)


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

    def step(ledger: Ledger, each: Escalation) -> None:
        text = f"For {format_duration(duration)}"
        _put_off(ledger, each, State.SNOOZED, text, until=now + duration)

    _handle(escalations, step, by, now, seen_versions)


def reopen(
    escalations: Sequence[Escalation], *, by: object, now: datetime, seen_versions: Seen = None
) -> None:
    """Put it back in the inbox. Whoever does so has seen it, so none is mailed."""

    def step(ledger: Ledger, each: Escalation) -> None:
        if each.state != State.OPEN or each.carried_until:
            each.state, each.reminders, each.timed_from = State.OPEN, 0, now
            due_at = each.next_reminder(each.project.policy.alerts, now)
            ledger.move(each, "reopened", due_at=due_at, **NO_CARRIER)

    _handle(escalations, step, by, now, seen_versions)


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

    def step(ledger: Ledger, each: Escalation) -> None:
        ledger.move(each, "assigned", f"To {to or 'nobody'}", assigned_to=to)
        if to and to != by:
            ledger.alert(each, Alert.Kind.ASSIGNED)

    _handle(escalations, step, by, now, seen_versions)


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


def _check_unchanged(
    escalations: Sequence[Escalation], seen_versions: Mapping[int, int]
) -> dict[int, int]:
    """The versions of those that are unresolved."""
    versions: dict[int, int] = {}
    for batch in batches(each.pk for each in escalations):
        rows = Escalation.objects.unresolved().filter(pk__in=batch)
        versions.update(rows.values_list("pk", "version"))
    if not versions:
        raise ConflictError("It has been resolved in the meantime, so nothing was changed.")
    for pk, version in versions.items():
        if seen_versions.get(pk, version) != version:
            each = Escalation.objects.get(pk=pk)
            standing = "under way" if each.under_way else each.state
            raise ConflictError(
                f"{each.subject} changed after you saw it, so nothing was saved. Open it again. "
                f"It is {standing}: {each.full_reason}"
            )
    return versions


def _handle(
    escalations: Sequence[Escalation],
    step: Callable[[Ledger, Escalation], None],
    by: object,
    now: datetime,
    seen_versions: Seen,
) -> None:
    """Take the step for those that are still unresolved, as they are now.

    The first transaction checks them all. One that changes before its batch comes is passed over.
    """
    keys, unresolved = defaultdict(list), Escalation.objects.unresolved()
    for each in dict.fromkeys(escalations):
        keys[each.project_id].append(each.pk)
    versions: dict[int, int] = {}
    passed_over = 0
    for project in Project.objects.filter(pk__in=keys).order_by("pk"):
        for batch in batches(keys[project.pk], AT_ONCE):
            with batch_transaction(project.pk):
                versions = versions or _check_unchanged(escalations, seen_versions or {})
                ledger = Ledger(now, by)
                for each in read_rows(unresolved.filter(pk__in=batch)):
                    each.project = project
                    if each.version == versions.get(each.pk):
                        step(ledger, each)
                    else:
                        passed_over += 1
                ledger.save()
                recount(project, now=now)
                if ledger.alerts:
                    request_patrol(project.pk, now=now)
    if passed_over:
        left = counted(passed_over, "escalation")
        raise ConflictError(f"It was saved, except for {left} that changed meanwhile. Look again.")
