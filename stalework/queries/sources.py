"""How each source is doing. Pages, the patrol and the commands all ask here."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

import msgspec
from django.db.models import QuerySet

from stalework.models import Project, Source
from stalework.repository.snapshot import Problem, Snapshot
from stalework.rules.verdict import counted

LATE, PAUSED, WARNING = "late", "paused", "warning"
"""What a source can be besides its own stored state."""

_HELD = "Its items are on hold. If that is right, say so on the project's page."


@dataclass(frozen=True)
class SourceHealth:
    """A source is never called current while the repository that holds it is in trouble."""

    source: Source
    repository: Source
    now: datetime

    @property
    def is_on_hold(self) -> bool:
        """Its items are left as they were. `SourceQuerySet.on_hold` asks the database the same."""
        return self.source.is_failing or self.repository.is_failing

    @property
    def is_late(self) -> bool:
        return self.source.is_late(self.now) or self.repository.is_late(self.now)

    @property
    def is_current(self) -> bool:
        """What it says of its items can be acted on."""
        return not (self.is_on_hold or self.is_late)

    @property
    def is_spoken_for(self) -> bool:
        """Its repository is in trouble, which is said once and not again for each part."""
        repository = self.repository
        return repository != self.source and (repository.is_failing or repository.is_late(self.now))

    @property
    def has_stopped(self) -> bool:
        """It is late on its own account, so someone has to start its sync again."""
        return self.source.is_late(self.now) and not self.is_spoken_for

    @property
    def state(self) -> str:
        if self.source.is_failing:
            return self.source.state
        if not self.is_current:
            return LATE if self.is_late else PAUSED
        return WARNING if self.source.problems else self.source.state

    @property
    def label(self) -> str:
        problems = counted(len(self.source.problems), "problem")
        labels = {LATE: "Stopped reporting", PAUSED: "On hold", WARNING: problems}
        return labels.get(self.state) or self.source.get_state_display()

    @property
    def caption(self) -> str:
        return f"{self.source.get_key_display()}: {self.label.lower()}"

    def trouble(self, project: Project) -> str:
        """A sentence on why its items cannot be trusted, if it has one of its own."""
        source = self.source
        name = f"The {source.label}{'' if source.is_repository else ' source'} of {project}"
        if self.is_spoken_for:
            return ""
        if source.is_failing:
            return f"{name} is {self.label.lower()}, so its items are on hold."
        if self.is_late:
            return f"{name} has stopped reporting."
        return f"{name} has {self.label}, so items may be missing." if source.problems else ""


def judge_sources(sources: Iterable[Source], *, now: datetime) -> list[SourceHealth]:
    """Give it all the sources of some projects. Each project's come back by kind."""
    parts = Source.Part.values
    ordered = sorted(sources, key=lambda each: (each.project_id, parts.index(each.part), each.pk))
    repositories = {source.project_id: source for source in ordered if source.is_repository}
    return [SourceHealth(each, repositories.get(each.project_id, each), now) for each in ordered]


def source_health(source: Source, *, now: datetime) -> SourceHealth:
    repository = Source.objects.repositories().filter(project=source.project_id).first()
    return SourceHealth(source, repository or source, now)


def standing_problems(project: Project, snapshot: Snapshot) -> list[Problem]:
    """What a snapshot does not show: bad lines that were not read again, clashes and losses."""
    problems, readings = [], snapshot.readings
    for source in project.sources.filter(key__in=readings).order_by("key"):
        stored = msgspec.convert(source.problems, list[Problem])
        is_unchanged = readings[source.key].state == "unchanged"
        problems += [problem for problem in stored if is_unchanged or problem.clash]
        if source.has_shrunk:
            message = f"{source.error.rstrip('.')}. {_HELD}"
            problems.append(Problem(path=source.origin or source.key, message=message))
    return problems


def projects_read_here() -> QuerySet[Project]:
    """Those with a path on this machine, and no clone elsewhere that pushes."""
    pushed = Source.objects.pushed().values("project")
    return Project.objects.exclude(path="").exclude(pk__in=pushed)
