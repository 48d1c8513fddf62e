"""The outbox: `compose` addresses alerts, and `deliver` sends what is due.

A delivery is recorded only after it succeeded. A process that is killed in between sends the
message again, since a duplicate is better than a loss.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from stalework import locks
from stalework.alerts.addressing import alerts_of, compose, readdress
from stalework.alerts.audience import still_wanted
from stalework.alerts.channels.transport import Destination, SendError
from stalework.alerts.digest import build_digest
from stalework.alerts.dispatch import send_all
from stalework.alerts.timing import CLOCK_SLACK, FIRST_RETRY, LONGEST_DAY, retry_delay
from stalework.models import Alert, Delivery, Project, User
from stalework.models.alerts import AlertQuerySet

__all__ = ["compose", "deliver", "gathering", "has_due", "ready", "send_now"]

NOT_NEEDED = "Not needed any more: it was dealt with, or the recipient no longer takes it."


def has_due(now: datetime) -> bool:
    return ready(now).exists()


def ready(now: datetime) -> QuerySet[Delivery]:
    """What is due, and can go now."""
    return _sendable().filter(_is_due(now)).exclude(user__in=_resting(now))


def gathering(now: datetime) -> QuerySet[Delivery]:
    """What is due, and waits for its recipient's next email."""
    return _sendable().filter(_is_due(now), user__in=_resting(now))


def deliver(*, now: datetime, wait: bool = False) -> int:
    """Send one message to each person or channel that has something due. Returns how many went."""
    with locks.exclusive("outbox", wait=wait) as held:
        return send_now(_due(now), now=now) if held else 0


def send_now(deliveries: Sequence[Delivery], *, now: datetime) -> int:
    """Send these deliveries, which nobody else is sending, and record how each one went."""
    began = timezone.now()
    bundles: dict[Destination, list[Delivery]] = defaultdict(list)
    for delivery in deliveries:
        bundles[delivery.destination].append(delivery)
    digests = {}
    for destination, bundle in bundles.items():
        alerts = _still_to_say(destination, bundle)
        if needed := _drop_needless(bundle, alerts):
            digest = build_digest(needed, alerts & alerts_of(needed), now=now)
            # Its last alert may have been dealt with this instant. The next round drops it.
            if digest.sections or digest.is_test:
                bundles[destination], digests[destination] = needed, digest
    sent = 0
    for destination, error in send_all(digests):
        _record_try(bundles[destination], error, now + (timezone.now() - began))
        sent += error is None
    return sent


def _sendable() -> QuerySet[Delivery]:
    pending = Delivery.objects.filter(state=Delivery.State.PENDING)
    return pending if settings.STALEWORK_EMAIL_CONFIGURED else pending.exclude(channel=None)


def _is_due(now: datetime) -> Q:
    """Also what was made or tried in the future, so that a clock that was set back holds no mail.

    A summary that has not been tried keeps its hour, unless that is more than a day away.
    """
    future = now + CLOCK_SLACK
    return (
        Q(due_at__lte=now)
        | Q(due_at__gt=future + LONGEST_DAY)
        | Q(tried_at__gt=future)
        | (Q(at__gt=future) & ~Q(kind=Delivery.Kind.SUMMARY))
    )


def _resting(now: datetime) -> QuerySet[Delivery, int]:
    """The people who have just been mailed, or whose mail has just failed.

    Without the latter, each alert of a burst would be a try, and double the wait for the next.
    """
    interval = timedelta(seconds=settings.STALEWORK_EMAIL_INTERVAL)
    sent = Q(state=Delivery.State.SENT, due_at__gt=now - interval)
    failed = Q(state=Delivery.State.PENDING, due_at__gt=now, tried_at__gt=now - FIRST_RETRY)
    recent = Delivery.objects.filter(sent | failed if interval else failed, channel=None)
    recent = recent.filter(tried_at__lte=now + CLOCK_SLACK).exclude(kind=Delivery.Kind.TEST)
    return recent.values_list("user", flat=True)


def _due(now: datetime) -> list[Delivery]:
    """What is due, and with it what failed earlier on its way to the same place."""
    candidates = _sendable().filter(_is_due(now) | Q(tries__gt=0)).annotate(is_due=_is_due(now))
    candidates = candidates.exclude(user__in=_resting(now))
    found = list(candidates.select_related("user", "channel", "project").order_by("pk"))
    owed = {each.destination for each in found if each.is_due}
    return [each for each in found if each.destination in owed]


def _still_to_say(destination: Destination, bundle: Sequence[Delivery]) -> AlertQuerySet:
    alerts = Alert.objects.worth_saying()
    if isinstance(destination, User):
        return alerts.filter(still_wanted(destination, {each.project_id for each in bundle}))
    return alerts


def _drop_needless(bundle: Sequence[Delivery], alerts: AlertQuerySet) -> list[Delivery]:
    """Return the others. One that passed for sent with them would never find a new recipient."""
    rows = Delivery.objects.filter(pk__in=[each.pk for each in bundle])
    links = Delivery.alerts.through.objects.filter(delivery=OuterRef("pk"))
    has_news = Exists(links.filter(Exists(alerts.filter(pk=OuterRef("alert")))))
    needed = set(rows.filter(has_news | Q(kind=Delivery.Kind.TEST)).values_list("pk", flat=True))
    if needless := [each for each in bundle if each.pk not in needed]:
        _record(needless, state=Delivery.State.DROPPED, error=NOT_NEEDED)
    return [each for each in bundle if each.pk in needed]


def _record_try(bundle: Sequence[Delivery], error: SendError | None, now: datetime) -> None:
    tries = max(each.tries for each in bundle) + 1
    outcome: dict[str, object]
    if error is None:
        outcome = {"state": Delivery.State.SENT, "sent_at": now, "due_at": now}
    elif error.for_good or all(each.kind == Delivery.Kind.TEST for each in bundle):
        outcome = {"state": Delivery.State.REFUSED, "error": str(error), "due_at": now}
    else:
        outcome = {"error": str(error), "due_at": now + retry_delay(tries)}
    _record(bundle, tries=F("tries") + 1, tried_at=now, **outcome)


@transaction.atomic
def _record(bundle: Sequence[Delivery], **fields: object) -> None:
    for project_id in sorted({each.project_id for each in bundle}):
        Project.objects.filter(pk=project_id).touch()
    Delivery.objects.filter(pk__in=[each.pk for each in bundle]).update(**fields)
    is_lost = fields.get("state") in (Delivery.State.DROPPED, Delivery.State.REFUSED)
    if is_lost and bundle[0].user_id:
        readdress(bundle)
