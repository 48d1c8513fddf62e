"""How far the pages can be trusted, and whether "nothing is stalled" is known."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import (
    Count,
    DateTimeField,
    Exists,
    ExpressionWrapper,
    F,
    Min,
    OuterRef,
    Q,
    QuerySet,
)

from stalework.models import WATCHED, Escalation, Project, Source
from stalework.models.changes import FAILING
from stalework.queries.prepared import Ids, ids, prepared
from stalework.queries.runs.staffing import Shortage, find_standstills
from stalework.queries.sources import SourceHealth, judge_sources
from stalework.rules.verdict import counted, earliest

SLACK = timedelta(minutes=1)
"""What a patrol may take beyond its interval, on a busy machine."""


@dataclass(frozen=True)
class Doubt:
    """One reason not to trust what a project's pages show."""

    project: Project
    text: str
    source: Source | None = None


@dataclass(frozen=True)
class Health:
    patrolled_at: datetime | None
    """The last patrol of the project that has waited longest."""
    patrol_doubts: list[Doubt]
    source_doubts: list[Doubt]
    write_doubts: list[Doubt]
    sources: int
    current_sources: int
    changes_at: datetime | None
    """When it turns worse if nothing happens."""

    @property
    def doubts(self) -> list[Doubt]:
        return self.patrol_doubts + self.source_doubts + self.write_doubts


def total_counts(projects: Sequence[Project]) -> Counter[str]:
    totals: dict[str, int] = defaultdict(int)
    for project in projects:
        for name, count in project.counts.items():
            totals[name] += count
    return Counter(totals)


def health_of(projects: Sequence[Project], *, now: datetime) -> Health:
    by_id = {project.pk: project for project in projects}
    summaries = _sources_by_project(ids(projects), now)
    sound = [(size, late_at) for _, size, late_at, troubles in summaries if not troubles]
    sources = _sources([pk for pk, _, _, troubles in summaries if troubles])
    judged = judge_sources(sources, now=now)
    doubts = [
        Doubt(by_id[each.source.project_id], text, each.source)
        for each in judged
        if (text := each.trouble(by_id[each.source.project_id]))
    ]
    found = _counted_sources(judged)
    deadlines = [
        *map(patrol_deadline, projects),
        *(late_at for _, late_at in sound),
        *(each.synced_at + each.period for each in sources if each.synced_at and each.period),
    ]
    current = sum(size for size, _ in sound)
    patrols = [None if clock_was_set_back(each, now) else each.patrolled_at for each in projects]
    return Health(
        patrolled_at=earliest(*patrols) if all(patrols) else None,
        patrol_doubts=[
            Doubt(project, text) for project in projects if (text := _patrol_trouble(project, now))
        ],
        source_doubts=doubts,
        write_doubts=[
            Doubt(each, f"Writing fails: {counted(size, 'change')} to {each} cannot be written.")
            for each in projects
            if (size := each.counts.get(FAILING))
        ],
        sources=current + len(found),
        current_sources=current + sum(each.is_current for each in found),
        changes_at=earliest(*(moment for moment in deadlines if moment and moment >= now)),
    )


@prepared
def _sources_by_project(projects: Ids, now: datetime) -> QuerySet[Source, Any]:
    """How many were found, when the first is late, and how many `SourceHealth` may doubt."""
    late_at = ExpressionWrapper(F("synced_at") + F("period"), DateTimeField())
    theirs = Source.objects.filter(project__in=projects).alias(late_at=late_at)
    is_found = ~Q(key=Source.Part.REPOSITORY) & ~Q(state=Source.State.ABSENT)
    is_troubled = Q(state__in=Source.FAILING) | Q(late_at__lte=now) | Q(problems__0__isnull=False)
    return theirs.values_list("project").annotate(
        size=Count("pk", filter=is_found),
        first_late_at=Min("late_at"),
        troubles=Count("pk", filter=is_troubled),
    )


@prepared
def _sources(projects: Ids) -> QuerySet[Source]:
    return Source.objects.filter(project__in=projects)


def _counted_sources(judged: Sequence[SourceHealth]) -> list[SourceHealth]:
    """Those that were found. A repository in trouble stands for the ones it never showed."""
    found = [
        each
        for each in judged
        if not each.source.is_repository and each.source.state != Source.State.ABSENT
    ]
    shown = {each.source.project_id for each in found}
    troubled = (each for each in judged if each.source.is_repository and not each.is_current)
    return found + [each for each in troubled if each.source.project_id not in shown]


def patrol_deadline(project: Project) -> datetime | None:
    """When the next patrol is overdue. One missed patrol is forgiven."""
    last = project.patrolled_at
    return last + 2 * project.policy.patrol.interval + SLACK if last else None


def clock_was_set_back(project: Project, now: datetime) -> bool:
    return bool(project.patrolled_at and project.patrolled_at > now + SLACK)


def _patrol_trouble(project: Project, now: datetime) -> str:
    if project.patrol_error:
        return f"The last patrol of {project} failed: {project.patrol_error}"
    if not (deadline := patrol_deadline(project)):
        return f"{project} has not been patrolled yet."
    if clock_was_set_back(project, now):
        return f"The clock was set back, and {project} has not been patrolled since."
    if now > deadline:
        return f"The patrol of {project} is overdue. Check that the workers are running."
    return ""


@dataclass(frozen=True)
class Outlook:
    """What an empty inbox means."""

    doubts: list[Doubt]
    unwatched: list[Project]
    """The projects in which there is nothing to watch."""
    is_watching: bool
    stale: bool
    """Something is stalled, though nobody may have to decide it now."""
    standstills: Sequence[Shortage] = ()

    @property
    def is_clear(self) -> bool:
        return self.is_watching and not (
            self.doubts or self.unwatched or self.stale or self.standstills
        )


def outlook_of(projects: Sequence[Project], *, now: datetime) -> Outlook:
    """Asks the items themselves, since the stored counts are only as new as the last review."""
    doubts = health_of(projects, now=now).doubts
    doubted = {doubt.project for doubt in doubts}
    watched: set[int] = set()
    waiting: set[int] = set()
    stale = Escalation.objects.unresolved().filter(project__in=projects).exists()
    for model in WATCHED:
        items = model.objects.present().filter(project=OuterRef("pk"))
        found = Project.objects.filter(pk__in=[project.pk for project in projects]).values_list(
            "pk",
            Exists(items),
            Exists(items.due(now)),
            Exists(items.stale()),
        )
        for project_id, has_items, has_due, has_stale in found:
            watched |= {project_id} if has_items else set()
            waiting |= {project_id} if has_due else set()
            stale = stale or has_stale
    doubts += [
        Doubt(project, f"Some items of {project} are waiting for the next patrol to judge them.")
        for project in projects
        if project.pk in waiting and project not in doubted
    ]
    unwatched = [project for project in projects if project.pk not in watched]
    standstills = find_standstills(projects, now)
    return Outlook(doubts, unwatched, bool(watched), stale, standstills)
