"""Whether alerts are reaching people."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from stalework.models import Alert, Delivery, Project
from stalework.models.alerts import WORTH_SAYING
from stalework.queries.prepared import Ids, ids, prepared, totals
from stalework.rules.verdict import Severity

OVERDUE_AFTER = timedelta(minutes=4)
"""On top of the time for which an email is gathered."""
REFUSAL_SHOWN_FOR = timedelta(days=1)
_TROUBLES = {
    "failing_mail": "Mail is failing; alerts not sent yet",
    "failing": "An alert channel is failing",
    "refused": "An alert was refused",
    "overdue": "Alerts not sent: they are overdue",
}


@dataclass(frozen=True)
class MailHealth:
    ok: bool
    text: str


def mail_health(projects: Iterable[Project]) -> MailHealth:
    """The worst that can be said about the alerts of these projects."""
    now = timezone.now()
    overdue_at = now - OVERDUE_AFTER - timedelta(seconds=settings.STALEWORK_EMAIL_INTERVAL)
    keys = ids(projects)
    found = Counter(*_deliveries(keys, now, overdue_at, now - REFUSAL_SHOWN_FOR))
    if not settings.STALEWORK_EMAIL_CONFIGURED:
        text = "Alerts not sent: no mail server" if found["mail"] else "No mail server is set up"
        is_failing = found["failing"] > found["failing_mail"] or found["refused"]
        return MailHealth(False, f"{text}, and a channel is failing" if is_failing else text)
    for trouble, text in _TROUBLES.items():
        if found[trouble]:
            return MailHealth(False, text)
    if _without_recipient(keys):
        return MailHealth(False, "Alerts not sent: no recipient")
    return MailHealth(True, "Sending alerts" if found["under_way"] else "All alerts delivered")


@prepared
def _deliveries(
    projects: Ids, now: datetime, overdue_at: datetime, refused_since: datetime
) -> QuerySet[Delivery, dict[str, int]]:
    pending, by_mail = Q(state=Delivery.State.PENDING), Q(channel=None)
    refused = Q(state=Delivery.State.REFUSED, due_at__gt=refused_since)
    return totals(
        Delivery.objects.filter(pending | refused, project__in=projects),
        mail=Count("pk", filter=pending & by_mail),
        failing_mail=Count("pk", filter=pending & by_mail & Q(tries__gt=0)),
        failing=Count("pk", filter=pending & Q(tries__gt=0)),
        refused=Count("pk", filter=refused & ~Q(kind=Delivery.Kind.TEST)),
        overdue=Count("pk", filter=pending & Q(due_at__lt=overdue_at)),
        under_way=Count("pk", filter=pending & Q(due_at__lte=now)),
    )


@prepared
def _without_recipient(projects: Ids) -> QuerySet[Alert, tuple[int]]:
    return Alert.objects.filter(
        WORTH_SAYING,
        project__in=projects,
        addressed_at=None,
        announced_at__isnull=False,
        severity__lt=Severity.LOW,
    ).values_list("pk")[:1]


def delivery_log(project: Project) -> QuerySet[Delivery]:
    """The newest first, each with the number of its alerts as `size`."""
    alerts = Alert.objects.filter(deliveries=OuterRef("pk")).values("project")
    size = Subquery(alerts.annotate(size=Count("pk")).values("size"))
    return project.deliveries.select_related("user", "channel").annotate(size=size).order_by("-pk")
