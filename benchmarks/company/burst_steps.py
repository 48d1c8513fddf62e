"""What `bursts` runs inside an installation. `first_patrol` also runs in 0.1.0."""

import pkgutil
import re
from datetime import timedelta

from django.core import mail
from django.test.utils import override_settings
from django.utils import timezone

from benchmarks.timing import seconds
from stalework import tasks
from stalework.alerts.outbox import deliver
from stalework.models import Alert, Bead, Membership, Project, User
from stalework.services.patrol import patrol


def _followed(slug: str, email: str, path: str = "") -> Project:
    project = Project.objects.create(slug=slug, name=slug, path=path)
    user = User.objects.get_or_create(email=email)[0]
    Membership.objects.create(project=project, user=user, role="admin")
    return project


def first_patrol(root: str, beads: int, sync: str) -> tuple[float, float]:
    """The seconds of the first sync, and of the patrol that pings, escalates and addresses."""
    project = _followed("app", "lead@example.com", root)
    sync_local = pkgutil.resolve_name(f"stalework.services.{sync}:sync_local")
    synced = seconds(lambda: sync_local(project, now=timezone.now()))
    taken = seconds(lambda: patrol(project, now=timezone.now()))
    if Alert.objects.filter(escalation__state="open", deliveries__isnull=False).count() != beads:
        raise RuntimeError("The patrol did not raise an alert for each bead")
    return synced, taken


def tokens() -> dict[str, str]:
    """By slug, for the large project and for one beside it."""
    from stalework.services.people.tokens import create_token

    Project.objects.create(slug="other", name="other")
    now = timezone.now()
    return {
        each.slug: create_token(each, name="load", role="reviewer", by="benchmark", now=now)[1]
        for each in Project.objects.all()
    }


def patrol_changes(state: str, changes: int) -> None:
    project = Project.objects.get(slug="app")
    patrol(project, now=timezone.now())
    if project.changes.filter(state=state, offered_at__isnull=False).count() != changes:
        raise RuntimeError(f"The patrol did not leave each change {state}")


@override_settings(
    EMAIL_BACKEND="django.core.mail.backends.locmem.EmailBackend", STALEWORK_EMAIL_CONFIGURED=True
)
def escalate_together(projects: int) -> dict[str, int]:
    """Each is patrolled and mailed for as a worker does it. The minute is not waited out."""
    teams = [_followed(f"team-{number}", "head@example.com") for number in range(projects)]
    idle = timezone.now() - timedelta(hours=2)
    Bead.objects.bulk_create(
        Bead(project=team, key="b-1", status="in_progress", priority=1, updated_at=idle)
        for team in teams
    )

    def received() -> list[str]:
        return [str(each.body) for each in mail.outbox if each.to == ["head@example.com"]]

    mail.outbox = []
    for team in teams:
        tasks.patrol(team.pk)
        tasks.deliver()
    at_once = len(received())
    deliver(now=timezone.now() + timedelta(minutes=1))
    named = set(re.findall(r"== (team-\d+) ==", "".join(received())))
    return {"at_once": at_once, "later": len(received()) - at_once, "named": len(named)}
