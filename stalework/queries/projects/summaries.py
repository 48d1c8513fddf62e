"""How each project and each of its sources is doing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Exists, OuterRef

from stalework.models import Bead, Gap, Goal, Project, Source
from stalework.queries.projects.health import health_of
from stalework.queries.sources import SourceHealth, judge_sources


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


def summarize(projects: Sequence[Project], *, now: datetime) -> list[ProjectSummary]:
    health = health_of(projects, now=now)
    trouble = {doubt.project.pk: doubt.text for doubt in health.patrol_doubts}
    sources: dict[int, list[SourceHealth]] = defaultdict(list)
    for each in judge_sources(Source.objects.filter(project__in=projects), now=now):
        if not each.source.is_unused:
            sources[each.source.project_id].append(each)
    gaps, goals, beads = (
        Exists(model.objects.present().filter(project=OuterRef("pk")))
        for model in (Gap, Goal, Bead)
    )
    in_use = Project.objects.filter(gaps | goals | beads, pk__in=[each.pk for each in projects])
    with_items = set(in_use.values_list("pk", flat=True))
    return [
        ProjectSummary(
            project,
            sources[project.pk],
            trouble.get(project.pk, ""),
            has_items=project.pk in with_items,
        )
        for project in projects
    ]
