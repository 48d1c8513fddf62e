"""Figures drawn from stored history."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from math import ceil
from statistics import median
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Sum
from django.db.models.functions import Coalesce

from stalework.models import Bead, Change, Consultation, Escalation, Project, Tally
from stalework.queries.prepared import Ids, ids, prepared, totals

KINDS = ("gaps", "goals", "beads")
FINISHED_SAMPLE = 1_000
FEWEST_FINISHED = 5
"""Percentiles of fewer beads than this would say nothing."""


def last_days(now: datetime, days: int) -> list[date]:
    return [now.date() - timedelta(days=back) for back in reversed(range(days))]


def stalled_by_day(
    projects: Sequence[Project], days: Sequence[date]
) -> dict[str, list[int | None]]:
    """Each day's peak by kind, or None for a day on which no patrol ran."""
    by_day = {row[0]: row[1:] for row in _tallies(ids(projects), days[0])}
    return {
        kind: [by_day[day][place] if day in by_day else None for day in days]
        for place, kind in enumerate(KINDS)
    }


@prepared
def _tallies(projects: Ids, first: date) -> QuerySet[Tally, Any]:
    tallies = Tally.objects.filter(project__in=projects, day__gte=first)
    return tallies.values_list("day").annotate(*(Sum(kind) for kind in KINDS))


@dataclass(frozen=True)
class DecisionTimes:
    count: int
    median: timedelta | None
    by_day: list[timedelta | None]
    is_sample: bool
    """Only the latest `count` decisions were looked at."""


def decision_times(
    projects: Sequence[Project], days: Sequence[date], *, most: int
) -> DecisionTimes:
    """From an escalation to a person's first decision."""
    start = datetime.combine(days[0], datetime.min.time(), UTC)
    waits: dict[date, list[float]] = defaultdict(list)
    for opened_at, decided_at in _decided(ids(projects), start, most):
        waits[decided_at.date()].append((decided_at - opened_at).total_seconds())
    every = [wait for day in waits.values() for wait in day]
    by_day = [_median(waits[day]) for day in days]
    return DecisionTimes(len(every), _median(every), by_day, is_sample=len(every) == most)


@prepared
def _decided(projects: Ids, since: datetime, most: int) -> QuerySet[Escalation, Any]:
    decided = Escalation.objects.filter(project__in=projects, decided_at__gte=since)
    return decided.order_by("-decided_at").values_list("opened_at", "decided_at")[:most]


def _median(seconds: Sequence[float]) -> timedelta | None:
    return timedelta(seconds=median(seconds)) if seconds else None


@dataclass(frozen=True)
class Ageing:
    project: Project
    ages: list[timedelta]
    """Of each bead in progress, since it was started or else created."""
    finished: int
    p50: timedelta | None
    p85: timedelta | None

    @property
    def overdue(self) -> int:
        return sum(age > self.p85 for age in self.ages) if self.p85 is not None else 0


def with_work_in_progress(projects: Sequence[Project]) -> list[Project]:
    work = Bead.objects.in_progress(*projects).values_list("project")
    found = {pk for (pk,) in work.distinct()}
    return [project for project in projects if project.pk in found]


def ageings(projects: Sequence[Project], *, now: datetime) -> list[Ageing]:
    ages, took = defaultdict(list), defaultdict(list)
    began = Coalesce("started_at", "created_at", "updated_at")
    for pk, start in Bead.objects.in_progress(*projects).values_list("project", began):
        ages[pk].append(now - start)
    latest = Q(pk__in=[])
    for project in projects:
        closed = project.beads.filter(status="closed", is_work=True).order_by("-updated_at")
        latest |= Q(pk__in=closed.values("pk")[:FINISHED_SAMPLE])
    spans = ("project", Coalesce("started_at", "created_at"), "closed_at")
    for pk, start, end in Bead.objects.filter(latest).values_list(*spans):
        if start and end and end >= start:
            took[pk].append(end - start)
    return [_ageing(each, ages[each.pk], sorted(took[each.pk])) for each in projects]


def _ageing(project: Project, ages: list[timedelta], took: list[timedelta]) -> Ageing:
    if len(took) < FEWEST_FINISHED:
        return Ageing(project, ages, len(took), None, None)
    p50, p85 = (took[ceil(len(took) * percent / 100) - 1] for percent in (50, 85))
    return Ageing(project, ages, len(took), p50, p85)


def stalls_by_agent(projects: Sequence[Project], *, since: datetime) -> Counter[str]:
    """Beads that escalated in each holder's hands, or that the patrol took from a dead one."""
    escalated = Escalation.objects.filter(project__in=projects, kind="bead", opened_at__gte=since)
    stalls = Counter(dict(escalated.values_list("holder").annotate(Count("pk"))))
    also_escalated = Escalation.objects.filter(
        Q(resolved_at=None) | Q(resolved_at__gte=OuterRef("at")),
        bead=OuterRef("bead"),
        opened_at__lte=OuterRef("at"),
    )
    recovered = Change.objects.filter(
        ~Exists(also_escalated),
        project__in=projects,
        kind="bead",
        automatic=True,
        state=Change.State.APPLIED,
        at__gte=since,
    )
    stalls.update(
        payload["seen_assignee"] for payload in recovered.values_list("payload", flat=True)
    )
    return stalls


@dataclass(frozen=True)
class AdviceRecord:
    outcomes: Counter[str]

    @property
    def helped(self) -> int:
        return sum(self.outcomes[outcome] for outcome in Consultation.HELPED)

    @property
    def measured(self) -> int:
        in_vain = (Consultation.Outcome.UNCHANGED, Consultation.Outcome.FARTHER)
        return self.helped + sum(self.outcomes[outcome] for outcome in in_vain)


def advice_record(consultations: QuerySet[Consultation]) -> AdviceRecord:
    """What became of the advice, for every page that says how often it helped."""
    outcomes = consultations.exclude(outcome="").order_by().values_list("outcome")
    return AdviceRecord(Counter(dict(outcomes.annotate(Count("pk")))))


def consultations_waiting(projects: Sequence[Project]) -> int:
    return sum(each["size"] for each in _waiting(ids(projects)))


@prepared
def _waiting(projects: Ids) -> QuerySet[Consultation, dict[str, int]]:
    waiting = Consultation.objects.needing_person().filter(project__in=projects)
    return totals(waiting, size=Count("pk"))
