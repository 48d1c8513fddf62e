"""Who hears about what."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from operator import or_

from django.db.models import Exists, OuterRef, Q

from stalework.models import Alert, Delivery, Membership, Role, User
from stalework.rules.verdict import Severity

REMINDERS = (Alert.Kind.REMINDER, Alert.Kind.LAST_REMINDER)


@dataclass(frozen=True)
class Listener:
    """A person, as one project's alerts see them. A superuser may have no membership."""

    user: User
    membership: Membership | None

    def wants(self) -> Q:
        """The alerts that are for this person, less those that their mail server refused."""
        refused = Delivery.objects.filter(user=self.user, state=Delivery.State.REFUSED)
        return self._follows() & ~Q(Exists(refused.filter(alerts=OuterRef("pk"))))

    def _follows(self) -> Q:
        wanted = Q(kind__in=[Alert.Kind.ASSIGNED, *REMINDERS], escalation__assigned_to=self.user)
        wanted |= Q(decided_by=str(self.user))
        if not (membership := self.membership):
            return wanted
        if membership.role == Role.ADMIN:
            wanted |= Q(kind=Alert.Kind.LAST_REMINDER)
        if membership.alerts:
            least = Severity.LOW if self.user.daily_summary else Severity.HIGH
            followed = Q(severity__lte=min(least, membership.least_severity))
            wanted |= followed & ~Q(kind__in=self._not_for_followers(membership))
        return wanted

    @staticmethod
    def _not_for_followers(membership: Membership) -> list[str]:
        if membership.role == Role.VIEWER:
            return [Alert.Kind.ASSIGNED, Alert.Kind.CONSULTATION]
        return [Alert.Kind.ASSIGNED]


def listeners(project_id: int) -> list[Listener]:
    """Everyone who may be told about the project."""
    memberships = {each.user_id: each for each in Membership.objects.filter(project=project_id)}
    users = User.objects.filter(Q(pk__in=memberships) | Q(is_superuser=True), is_active=True)
    return [Listener(user, memberships.get(user.pk)) for user in users.order_by("pk")]


def wanted_by_any(audience: Iterable[Listener]) -> Q:
    return reduce(or_, (listener.wants() for listener in audience), Q(pk__in=[]))


def still_wanted(user: User, project_ids: Iterable[int]) -> Q:
    """The alerts to send now to someone who may have left or unsubscribed since."""
    memberships = {each.project_id: each for each in user.memberships.all()}
    # One condition for each way of following, since SQLite refuses one for each of 1,000 projects.
    alike = defaultdict(list)
    for pk in project_ids:
        if user.is_active and (user.is_superuser or pk in memberships):
            each = memberships.get(pk)
            alike[each and (each.role, each.alerts, each.least_severity)].append(pk)
    wanted = Q(pk__in=[])
    for keys in alike.values():
        wanted |= Q(project__in=keys) & Listener(user, memberships.get(keys[0])).wants()
    return wanted
