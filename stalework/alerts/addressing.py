"""Turns a project's new alerts into deliveries."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from stalework.alerts.audience import Listener, listeners, wanted_by_any
from stalework.alerts.timing import next_summary
from stalework.models import Alert, Delivery, Escalation, Project
from stalework.models.alerts import AlertQuerySet
from stalework.models.escalations import BACKLOG
from stalework.rules.verdict import Severity

BATCH = 2000
Addressed = tuple[Delivery, list[int]]
"""A delivery that is not saved yet, and the ids of its alerts."""

_CAN_WAIT = Q(severity=Severity.LOW) & ~Q(kind=Alert.Kind.ASSIGNED) & Q(decided_by="")
_OF_BACKLOG = Q(escalation__bundle=BACKLOG)


def compose(project: Project, *, now: datetime) -> None:
    """Address what is new. An alert that has no recipient stays until it has one."""
    waiting = Alert.objects.filter(project=project, addressed_at=None)
    if not waiting.exists():
        return
    audience = listeners(project.pk)
    if waiting.filter(Q(announced_at=None) | wanted_by_any(audience)).exists():
        _address(project, waiting, audience, now)


def readdress(lost: Sequence[Delivery]) -> None:
    """Let the alerts of these deliveries wait for a recipient again, if nobody else has them."""
    standing = (Delivery.State.PENDING, Delivery.State.SENT)
    to_others = Delivery.objects.filter(alerts=OuterRef("pk"), channel=None, state__in=standing)
    same_item = Q(escalation=OuterRef("escalation")) | Q(consultation=OuterRef("consultation"))
    later = Alert.objects.filter(same_item, pk__gt=OuterRef("pk"))
    stranded = Alert.objects.worth_saying().filter(
        ~Exists(to_others), ~Exists(later), deliveries__in=lost
    )
    stranded.update(addressed_at=None)


@transaction.atomic
def _address(
    project: Project, waiting: AlertQuerySet, audience: Sequence[Listener], now: datetime
) -> None:
    # The update also locks the project, so no alert is added or addressed by others meanwhile.
    Project.objects.filter(pk=project.pk).touch()
    waiting.exclude(pk__in=waiting.worth_saying()).update(addressed_at=now)
    unannounced = waiting.filter(announced_at=None)
    to_people = list(_to_people(project, waiting, audience, now))
    to_channels = list(_to_channels(project, unannounced, now))
    _store([*to_people, *to_channels])
    unannounced.update(announced_at=now)
    for batch in _batches(to_people):
        batch.update(addressed_at=now)
    for batch in _batches([*to_people, *to_channels]):
        _schedule_reminders(project, batch, now)


def _to_people(
    project: Project, alerts: QuerySet[Alert], audience: Sequence[Listener], now: datetime
) -> Iterator[Addressed]:
    hour = project.policy.alerts.summary_hour
    for listener in audience:
        user, wanted = listener.user, alerts.filter(listener.wants())
        # A backlog is one message, which goes when its most urgent item would.
        is_backlog_urgent = wanted.filter(_OF_BACKLOG).exclude(_CAN_WAIT).exists()
        can_wait = _CAN_WAIT & ~_OF_BACKLOG if is_backlog_urgent else _CAN_WAIT
        if urgent := _ids(wanted.exclude(can_wait)):
            yield Delivery(project=project, user=user, at=now, due_at=now), urgent
        if low := _ids(wanted.filter(can_wait)):
            due_at = next_summary(now, hour=hour, time_zone=user.time_zone)
            kind = Delivery.Kind.SUMMARY
            yield Delivery(project=project, user=user, kind=kind, at=now, due_at=due_at), low


def _to_channels(project: Project, alerts: QuerySet[Alert], now: datetime) -> Iterator[Addressed]:
    for channel in project.channels.all():
        wanted = alerts.filter(severity__lte=channel.least_severity)
        if ids := _ids(wanted.exclude(kind=Alert.Kind.ASSIGNED)):
            yield Delivery(project=project, channel=channel, at=now, due_at=now), ids


def _store(addressed: Sequence[Addressed]) -> None:
    Delivery.objects.bulk_create(delivery for delivery, _ in addressed)
    link = Delivery.alerts.through
    link.objects.bulk_create(
        (link(delivery_id=delivery.pk, alert_id=pk) for delivery, ids in addressed for pk in ids),
        batch_size=BATCH,
    )


def _schedule_reminders(project: Project, alerts: QuerySet[Alert], now: datetime) -> None:
    told = Escalation.objects.filter(pk__in=alerts.values("escalation"), carried_until=None)
    told = told.filter(state=Escalation.State.OPEN)
    told.update(timed_from=now)
    told.retime(project.policy.alerts)


def _ids(alerts: QuerySet[Alert]) -> list[int]:
    return list(alerts.values_list("pk", flat=True))


def _batches(addressed: Iterable[Addressed]) -> Iterator[QuerySet[Alert]]:
    unique = sorted({pk for _, ids in addressed for pk in ids})
    for start in range(0, len(unique), BATCH):
        yield Alert.objects.filter(pk__in=unique[start : start + BATCH])
