"""What surrounds every signed-in page: navigation, counts and health."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from hashlib import blake2b
from typing import Any

from django.http import HttpRequest
from django.utils import timezone

from dashboard.views.access import user_of, visible_projects
from dashboard.views.panels import address
from stalework.models import Machine, Project, Role
from stalework.queries.alerts import MailHealth, mail_health
from stalework.queries.projects.health import Health, health_of, total_counts
from stalework.rules.causes import Cause

SECTIONS = (
    # The route, its label, its count, and the other routes that belong to it.
    ("inbox", "Inbox", "inbox", ("escalation", "backlog", "recap")),
    ("gaps", "Gaps", "stale_gaps", ("gap", "spec")),
    ("goals", "Goals", "stale_goals", ("goal", "goals-decide")),
    ("beads", "Beads", "stale_beads", ("bead", "reassign", "abandoned-beads")),
    ("agents", "Agents", "", ("agent", "run")),
    ("known-gaps", "Known gaps", "", ()),
    ("consultations", "Consultations", "", ("consult",)),
    ("insights", "Insights", "", ()),
    ("projects", "Projects", "", ("project", "source")),
)
LONGEST_TRUST = timedelta(minutes=5)
"""A page is drawn again this often, for whatever changes without moving a revision."""


@dataclass(frozen=True)
class Section:
    url: str
    label: str
    count: int
    is_current: bool


def revision_stamp(request: HttpRequest) -> str:
    """Differs whenever one of the user's projects has something new to show. One small query."""
    projects = Project.objects.visible_to(user_of(request))
    seen = list(projects.values_list("pk", "revision", "patrolled_at", "patrol_error"))
    return _stamp([*seen, *_steps(request, [each[0] for each in seen])])


def _shows_steps(request: HttpRequest) -> bool:
    match = request.resolver_match
    return "steps" in request.GET or ((match and match.url_name) or "").startswith(("agent", "run"))


def _steps(request: HttpRequest, projects: list[int]) -> list[int]:
    """Moves with every tool call, which a project's revision does not."""
    if not _shows_steps(request):
        return []
    machines = Machine.objects.filter(project__in=projects).order_by("pk")
    return list(machines.values_list("last_number", flat=True))


def _stamp(projects: list[Any]) -> str:
    return blake2b(repr(projects).encode(), digest_size=8).hexdigest()


class Frame:
    """Each part is read when a template first asks, so that a panel pays for none of them."""

    def __init__(self, request: HttpRequest) -> None:
        self.request = request

    @cached_property
    def projects(self) -> list[Project]:
        return visible_projects(self.request)

    @cached_property
    def health(self) -> Health:
        return health_of(self.projects, now=timezone.now())

    @cached_property
    def mail(self) -> MailHealth:
        return mail_health(self.projects)

    @property
    def is_demo(self) -> bool:
        return any(project.is_demo for project in self.projects)

    @property
    def is_admin(self) -> bool:
        user = user_of(self.request)
        return user.is_superuser or bool(visible_projects(self.request, Role.ADMIN))

    @property
    def stamp(self) -> str:
        seen = [
            (each.pk, each.revision, each.patrolled_at, each.patrol_error) for each in self.projects
        ]
        return _stamp([*seen, *_steps(self.request, [each.pk for each in self.projects])])

    @property
    def shows_steps(self) -> bool:
        return _shows_steps(self.request)

    @property
    def trusted_until(self) -> int:
        """When the page goes out of date by itself: a patrol that has stopped writes nothing."""
        limit = timezone.now() + LONGEST_TRUST
        return int(min(self.health.changes_at or limit, limit).timestamp()) + 1

    @property
    def sections(self) -> list[Section]:
        counts = total_counts(self.projects)
        match = self.request.resolver_match
        here = (match.url_name or "") if match else ""
        return [
            Section(address(route), label, counts[count], here.startswith((route, *others)))
            for route, label, count, others in SECTIONS
        ]


def frame(request: HttpRequest) -> dict[str, Any]:
    # The members alone: a template would call the class.
    return {"frame": Frame(request), "Cause": Cause.__members__}
