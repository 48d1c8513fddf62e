"""How each project and each of its sources is doing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Exists, OuterRef

from stalework.models import Bead, Gap, Goal, Project, Source
from stalework.queries.projects.health import health_of
from stalework.rules.verdict import counted


@dataclass(frozen=True)
class SourceHealth:
    source: Source
    state: str
    label: str

    @property
    def caption(self) -> str:
        return f"{self.source.get_key_display()}: {self.label.lower()}"


@dataclass(frozen=True)
class ProjectSummary:
    project: Project
    sources: list[SourceHealth]
    patrol_trouble: str
    has_items: bool

    @property
    def is_known(self) -> bool:
        """Whether an empty inbox can be believed."""
        states = {each.state for each in self.found}
        is_current = states == {Source.State.CURRENT} if states else self.has_items
        return is_current and not self.patrol_trouble

    @property
    def found(self) -> list[SourceHealth]:
        """Those worth a mention in a list: the parts that exist, and whatever is in trouble."""
        return [
            each
            for each in self.sources
            if each.state != Source.State.ABSENT
            and (each.state, each.source.key) != (Source.State.CURRENT, Source.Part.REPOSITORY)
        ]


def source_health(source: Source, siblings: Sequence[Source], *, now: datetime) -> SourceHealth:
    """A source is never called current while the repository that holds it is in trouble."""
    repository = next((each for each in siblings if each.key == Source.Part.REPOSITORY), source)
    if source.is_failing:
        return SourceHealth(source, source.state, source.get_state_display())
    if source.is_late(now) or repository.is_late(now):
        return SourceHealth(source, "late", "Stopped reporting")
    if repository.is_failing:
        return SourceHealth(source, "paused", "On hold")
    if source.problems:
        return SourceHealth(source, "warning", counted(len(source.problems), "problem"))
    return SourceHealth(source, source.state, source.get_state_display())


def summarize(projects: Sequence[Project], *, now: datetime) -> list[ProjectSummary]:
    health = health_of(projects, now=now)
    trouble = {doubt.project.pk: doubt.text for doubt in health.patrol_doubts}
    sources: dict[int, list[Source]] = defaultdict(list)
    found = Source.objects.filter(project__in=projects)
    for source in sorted(found, key=lambda each: Source.Part.values.index(each.key)):
        sources[source.project_id].append(source)
    gaps, goals, beads = (
        Exists(model.objects.filter(project=OuterRef("pk"), gone_at=None))
        for model in (Gap, Goal, Bead)
    )
    in_use = Project.objects.filter(gaps | goals | beads, pk__in=[each.pk for each in projects])
    with_items = set(in_use.values_list("pk", flat=True))
    return [
        ProjectSummary(
            project,
            [source_health(each, sources[project.pk], now=now) for each in sources[project.pk]],
            trouble.get(project.pk, ""),
            has_items=project.pk in with_items,
        )
        for project in projects
    ]
