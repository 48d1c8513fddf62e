"""Turns a project's new alerts into deliveries."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from django.db import connection, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from stalework.alerts.audience import Listener, listeners, wanted_by_any
from stalework.alerts.timing import next_summary
from stalework.models import Alert, Delivery, Escalation, Project
from stalework.models.alerts import AlertQuerySet
from stalework.models.escalations import BACKLOG
from stalework.rules.verdict import Severity

Addressed = tuple[Delivery, QuerySet[Alert]]
"""A delivery that is not saved yet, and its alerts."""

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
    to_people = _store(_to_people(project, waiting, audience, now))
    to_channels = _store(_to_channels(project, unannounced, now))
    unannounced.update(announced_at=now)
    alerts_of(to_people).update(addressed_at=now)
    _schedule_reminders(project, alerts_of([*to_people, *to_channels]), now)


def _to_people(
    project: Project, alerts: QuerySet[Alert], audience: Sequence[Listener], now: datetime
) -> Iterator[Addressed]:
    hour = project.policy.alerts.summary_hour
    for listener in audience:
        user, wanted = listener.user, alerts.filter(listener.wants())
        # A backlog is one message, which goes when its most urgent item would.
        is_backlog_urgent = wanted.filter(_OF_BACKLOG).exclude(_CAN_WAIT).exists()
        can_wait = _CAN_WAIT & ~_OF_BACKLOG if is_backlog_urgent else _CAN_WAIT
        if (urgent := wanted.exclude(can_wait)).exists():
            yield Delivery(project=project, user=user, at=now, due_at=now), urgent
        if (low := wanted.filter(can_wait)).exists():
            due_at = next_summary(now, hour=hour, time_zone=user.time_zone)
            kind = Delivery.Kind.SUMMARY
            yield Delivery(project=project, user=user, kind=kind, at=now, due_at=due_at), low


def _to_channels(project: Project, alerts: QuerySet[Alert], now: datetime) -> Iterator[Addressed]:
    for channel in project.channels.all():
        wanted = alerts.filter(severity__lte=channel.least_severity)
        if (wanted := wanted.exclude(kind=Alert.Kind.ASSIGNED)).exists():
            yield Delivery(project=project, channel=channel, at=now, due_at=now), wanted


def _store(addressed: Iterable[Addressed]) -> list[Delivery]:
    """The database links the alerts by itself, since thousands may go to each of many people."""
    links, stored = Delivery.alerts.through._meta.db_table, []
    for delivery, alerts in addressed:
        delivery.save()
        keys, parameters = alerts.values("id").query.sql_with_params()
        with connection.cursor() as cursor:
            cursor.execute(
                f"INSERT INTO {links} (delivery_id, alert_id) SELECT %s, id FROM ({keys}) AS alert",
                [delivery.pk, *parameters],
            )
        stored.append(delivery)
    return stored


def alerts_of(deliveries: Sequence[Delivery]) -> AlertQuerySet:
    links = Delivery.alerts.through.objects.filter(delivery__in=deliveries)
    return Alert.objects.filter(pk__in=links.values("alert"))


def _schedule_reminders(project: Project, alerts: QuerySet[Alert], now: datetime) -> None:
    told = Escalation.objects.filter(pk__in=alerts.values("escalation"), carried_until=None)
    told.mark_told(project.policy.alerts, now)
