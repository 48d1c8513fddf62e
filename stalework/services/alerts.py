"""Where alerts go: a project's channels, and each person's choices."""

from collections.abc import Mapping
from datetime import datetime

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from stalework.alerts import outbox
from stalework.alerts.channels import TRANSPORTS, webhook
from stalework.alerts.channels.transport import Destination
from stalework.alerts.timing import next_summary
from stalework.models import Channel, Delivery, Membership, Project, Role, User
from stalework.services import history
from stalework.services.people.accounts import set_role
from stalework.services.refusals import RefusedError, lock_project

NO_MAIL_SERVER = "No mail server is set up. Set STALEWORK_EMAIL_URL and restart Stalework."


def add_channel(
    project: Project,
    *,
    kind: str,
    name: str,
    address: str,
    least_severity: int,
    by: object,
    now: datetime,
) -> Channel:
    """The server will call this address, so callers leave it to superusers."""
    transport = TRANSPORTS[kind]
    try:
        transport.check(address)
    except ValueError as error:
        raise RefusedError(str(error), field="address") from error
    secret = webhook.new_secret() if transport.SIGNED else ""
    with transaction.atomic():
        lock_project(project.pk)
        if same := project.channels.filter(kind=kind, address=address).first():
            message = f"The channel {same} already sends there. Remove it to add it anew."
            raise RefusedError(message, field="address")
        history.record(project, "channel added", name, by=by, now=now)
        return project.channels.create(
            kind=kind, name=name, address=address, secret=secret, least_severity=least_severity
        )


@transaction.atomic
def remove_channel(channel: Channel, *, by: object, now: datetime) -> None:
    history.record(channel.project, "channel removed", channel.name, by=by, now=now)
    channel.delete()


def send_test(destination: Destination, *, project: Project, now: datetime) -> None:
    """Try once, at once, and log it under `project`. Raises RefusedError if it did not arrive."""
    if isinstance(destination, User) and not settings.STALEWORK_EMAIL_CONFIGURED:
        raise RefusedError(NO_MAIL_SERVER)
    # Never pending, so that no worker sends it too.
    delivery = Delivery.objects.create(
        project=project,
        user=destination if isinstance(destination, User) else None,
        channel=destination if isinstance(destination, Channel) else None,
        kind=Delivery.Kind.TEST,
        state=Delivery.State.DROPPED,
        at=now,
        due_at=now,
    )
    if not outbox.send_now([delivery], now=now):
        delivery.refresh_from_db()
        raise RefusedError(f"The test did not reach {destination}. {delivery.error}")
    # The way is clear, so what failed earlier need not wait out its back-off.
    destination.delivery_set.filter(state=Delivery.State.PENDING, tries__gt=0).update(due_at=now)


@transaction.atomic
def choose_alerts(
    user: User,
    *,
    least_severities: Mapping[int, int | None],
    time_zone: str,
    daily_summary: bool,
    now: datetime,
) -> None:
    """`least_severities` is by project id. None switches that project's alerts off.

    A superuser joins the projects that they choose to follow.
    """
    user.time_zone, user.daily_summary = time_zone, daily_summary
    user.save(update_fields=["time_zone", "daily_summary"])
    for project_id, least in sorted(least_severities.items()):
        membership = user.memberships.filter(project=project_id)
        if least is None:
            _stop_following(membership, now)
            continue
        if user.is_superuser and not membership.exists():
            project = Project.objects.get(pk=project_id)
            set_role(project, user=user, role=Role.ADMIN, by=user, now=now)
        membership.update(alerts=True, unsubscribed=False, least_severity=least)
    _move_summaries(user, now)


def _move_summaries(user: User, now: datetime) -> None:
    waiting = user.delivery_set.filter(
        kind=Delivery.Kind.SUMMARY, state=Delivery.State.PENDING, tries=0, due_at__gt=now
    )
    for project in Project.objects.filter(pk__in=waiting.values("project")):
        hour = project.policy.alerts.summary_hour
        due_at = next_summary(now, hour=hour, time_zone=user.time_zone)
        waiting.filter(project=project).update(due_at=due_at)


@transaction.atomic
def unsubscribe(user: User, *, now: datetime) -> None:
    """Switch off every project's alerts."""
    _stop_following(user.memberships.all(), now)


def _stop_following(memberships: QuerySet[Membership], now: datetime) -> None:
    """The history says so, lest admins count on this person."""
    following = memberships.filter(alerts=True)
    for membership in following.select_related("project", "user").order_by("project"):
        history.record(membership.project, "unsubscribed", by=membership.user, now=now)
    memberships.update(alerts=False, unsubscribed=True)
