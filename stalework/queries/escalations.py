"""The inbox's ranked rows, in which an incident, a backlog or a holder's beads count as one."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

from django.db.models import (
    Case,
    Count,
    Exists,
    F,
    IntegerField,
    Max,
    Min,
    OuterRef,
    Prefetch,
    Q,
    QuerySet,
    Sum,
    TextField,
    Value,
    When,
)
from django.db.models.functions import Cast, Coalesce

from stalework.models import Attempt, Bead, Escalation, Iteration, Project, Run
from stalework.models.escalations import BACKLOG
from stalework.queries.prepared import Ids, ids, prepared, totals
from stalework.rules.causes import Cause
from stalework.rules.incidents import Incident
from stalework.rules.proposals import Suggestion
from stalework.rules.verdict import Severity

ORDERS = {
    "rank": ("urgency", "-weight", "since", "newest"),
    "age": ("-iterations", "since", "newest"),
    "item": ("name", "newest"),
    "latest": ("-newest",),
}
TIMED_CAUSES = (Cause.IDLE, Cause.AGE, Cause.UNDELIVERED, Cause.QUIET)
"""With these a gap or a goal has stalled for a time, and otherwise for a number of iterations."""
TIMED = 2**31 - 1
"""In place of their iterations, this sorts the rows that show a time ahead of the others."""
NAMED = 3
"""How many of a group's beads its row names."""
PROPOSAL_ORDER = (Suggestion.CLOSE, Suggestion.RELEASE, Suggestion.REASSIGN)
"""Finished work first. What has no proposal comes after them all."""

_links = attrgetter("gap_id", "goal_id", "run_id", "assigned_to_id", "carried_until")
"""A row with none of these shows only what its escalation holds."""
_SUMMARY = ("newest", "size", "worst", "held_up", "since")
_OF_ONE = {
    "newest": F("pk"),
    "in_project": F("project"),
    "size": Value(1),
    "worst": F("severity"),
    "held_up": F("holds_up"),
    "since": F("stalled_since"),
    "name": F("title"),
    "urgency": F("severity"),
    "weight": F("holds_up"),
    "iterations": Case(
        When(Q(resolved_at__isnull=False) | Q(cause__in=TIMED_CAUSES), then=TIMED),
        When(gap__stale_count__gt=0, then="gap__stale_count"),
        When(
            goal__iteration__gt=F("goal__progress_iteration"),
            then=F("goal__iteration") - F("goal__progress_iteration"),
        ),
        default=TIMED,
        output_field=IntegerField(),
    ),
    "proposed": Case(
        *(When(suggestion=each, then=place) for place, each in enumerate(PROPOSAL_ORDER)),
        default=len(PROPOSAL_ORDER),
    ),
}
_OF_HOLDER = {
    "newest": Max("pk"),
    "in_project": F("project"),
    "size": Count("pk"),
    "worst": Min("severity"),
    "held_up": Sum("holds_up"),
    "since": Min("stalled_since"),
    "name": Min(Cast("holder", TextField())),
    "urgency": Min("severity"),
    "weight": Sum("holds_up"),
    "iterations": Value(TIMED),
}
_OF_BUNDLE = _OF_HOLDER | {
    "name": Min(Cast("bundle", TextField())),
    # An incident leads the rows of its severity. A backlog, which has waited long, comes last.
    "urgency": Min("severity") + Case(When(bundle=BACKLOG, then=len(Severity)), default=0),
    "weight": Value(2**31 - 1),
}


@dataclass(frozen=True)
class Row:
    lead: Escalation
    """The escalation, the most urgent of a holder's, or the newest of a bundle."""
    subjects: list[str]
    size: int
    newest: int
    worst: int
    held_up: int
    since: datetime
    proposals: Counter[str]
    """How many of its escalations have each suggestion."""
    asked: int = 0
    """The number of the holder's latest question."""

    @cached_property
    def is_group(self) -> bool:
        return self.size > 1

    @property
    def unnamed(self) -> int:
        return self.size - len(self.subjects)


@dataclass
class _Group:
    lead: int
    subjects: list[str] = field(default_factory=list)
    proposals: Counter[str] = field(default_factory=Counter)
    asked: int = 0
    newest: int = 0


class Listed(NamedTuple):
    """The escalations of a list. Without `rows` they are all that are open, whose SQL is kept."""

    rows: QuerySet[Escalation] | None
    projects: Ids
    now: datetime | None
    """None if no decision is known to be under way, which spares asking about each."""

    def all(self) -> QuerySet[Escalation]:
        if self.rows is not None:
            return self.rows
        theirs = Escalation.objects.filter(project__in=self.projects)
        return theirs.open(self.now) if self.now else theirs.filter(state=Escalation.State.OPEN)


def rank(
    listed: Listed, order: Sequence[str], span: slice, *, grouped: bool = True
) -> list[dict[str, Any]]:
    """A summary of each row. It reads the index alone, so only a page's rows are ever loaded."""
    return _ranked(tuple(order), span.start, span.stop, grouped, *listed)


@prepared
def _ranked(
    order: Sequence[str], start: int, stop: int, grouped: bool, *listed: Any
) -> QuerySet[Any, Any]:
    escalations = Listed(*listed).all()
    columns = list(
        dict.fromkeys([*_SUMMARY, "in_project", *(name.removeprefix("-") for name in order)])
    )

    def summed(rows: QuerySet[Any, Any], how: dict[str, Any]) -> QuerySet[Any, Any]:
        found: QuerySet[Any, Any] = rows.annotate(**{name: how[name] for name in columns})
        return found.values(*columns)

    if not grouped:
        return summed(escalations, _OF_ONE).order_by(*order)[start:stop]
    apart, shared = escalations.filter(bundle=""), _shared_by_group(escalations)
    holdings = summed(apart.filter(holder__gt="").values(*shared, "holder"), _OF_HOLDER)
    bundles = summed(escalations.filter(bundle__gt="").values(*shared), _OF_BUNDLE)
    singles = summed(apart.filter(holder=""), _OF_ONE)
    return singles.union(holdings, bundles, all=True).order_by(*order)[start:stop]


def _shared_by_group(escalations: QuerySet[Escalation]) -> tuple[str, ...]:
    """A list that mixes those under way with others is read `with_standing`, which parts them."""
    shared = ("project", "state", "bundle")
    return (*shared, "standing") if "standing" in escalations.query.annotations else shared


def load_rows(
    summaries: Sequence[dict[str, Any]],
    listed: Listed,
    projects: Sequence[Project],
    now: datetime,
) -> list[Row]:
    grouped = [each for each in summaries if each["size"] > 1]
    theirs = listed._replace(projects=[*{each["in_project"] for each in grouped}])
    groups = _groups([each["newest"] for each in grouped], theirs)
    leads = {each["newest"]: each["newest"] for each in summaries}
    leads |= {newest: group.lead for newest, group in groups.items() if newest in leads}
    loaded = {each.pk: each for each in _plain([*leads.values()])}
    if linked := [pk for pk, each in loaded.items() if any(_links(each))]:
        loaded |= {each.pk: each for each in _with_links(linked, now)}
    set_projects(loaded.values(), projects)
    rows = []
    for summary in summaries:
        # A group that was resolved between the two queries has no lead.
        if lead := loaded.get(leads[summary["newest"]]):
            alone = _Group(lead.pk, [lead.subject], Counter(filter(None, [lead.suggestion])))
            group = groups.get(summary["newest"], alone)
            figures = {name: summary[name] for name in _SUMMARY}
            rows.append(
                Row(lead, group.subjects, proposals=group.proposals, asked=group.asked, **figures)
            )
    return rows


@prepared
def _plain(escalations: Ids) -> QuerySet[Escalation]:
    return Escalation.objects.filter(pk__in=escalations)


@prepared
def _with_links(escalations: Ids, now: datetime) -> QuerySet[Escalation]:
    return (
        Escalation.objects.filter(pk__in=escalations)
        .with_standing(now)
        .with_carrier()
        .select_related("gap__spec", "goal", "assigned_to", "run")
        .prefetch_related(
            Prefetch("gap__attempts", Attempt.objects.only("gap")),
            Prefetch("goal__iterations", Iteration.objects.only("goal", "value")),
        )
    )


def set_projects(rows: Iterable[Escalation | Bead], projects: Sequence[Project]) -> None:
    """Saves reading again the projects that a page has."""
    known = {project.pk: project for project in projects}
    for row in rows:
        row.project = known[row.project_id]


def _groups(newest: Ids, listed: Listed) -> dict[int, _Group]:
    """By the key of its newest member. A bundle may be huge, so its members are only counted."""
    if not newest:
        return {}
    found: dict[tuple[object, ...], _Group] = {}
    for pk, subject, asked, suggestion, *key in _held(newest, *listed):
        group = found.get(tuple(key)) or found.setdefault(tuple(key), _Group(pk))
        group.newest, group.asked = max(group.newest, pk), max(group.asked, asked)
        group.proposals[suggestion] += 1
        if len(group.subjects) < NAMED:
            group.subjects.append(subject)
    if {*newest} - {group.newest for group in found.values()}:
        for suggestion, *key, size, pk in _bundled(*listed):
            group = found.setdefault(tuple(key), _Group(pk))
            group.lead = group.newest = max(group.newest, pk)
            group.proposals[suggestion] = size
    for group in found.values():
        del group.proposals[""]
    return {group.newest: group for group in found.values()}


@prepared
def _held(newest: Ids, *listed: Any) -> QuerySet[Escalation, Any]:
    escalations = Listed(*listed).all()
    own = Escalation.objects.filter(pk__in=newest, bundle="")
    held = escalations.filter(bundle="", holder__in=own.values("holder"))
    shared = _shared_by_group(escalations)
    return held.order_by("project_id", "state", "holder", *Escalation.RANK).values_list(
        "pk", "subject", "question_number", "suggestion", *shared, "holder"
    )


@prepared
def _bundled(*listed: Any) -> QuerySet[Escalation, Any]:
    bundled = Listed(*listed).all().filter(bundle__gt="")
    alike = bundled.values_list("suggestion", *_shared_by_group(bundled))
    return alike.annotate(Count("pk"), Max("pk"))


def held_in(incident: Incident, name: str = "assignee") -> Q:
    """The beads of its agents and runs. With `holder`, their escalations."""
    return Q(run__in=incident.runs) | Q(run=None, **{f"{name}__in": incident.agents})


def unescalated_beads(projects: Sequence[Project] | Ids) -> QuerySet[Bead]:
    """Stale, but still in the patrol's hands."""
    escalated = Escalation.objects.unresolved().filter(bead=OuterRef("pk"))
    carried = Escalation.objects.unresolved().filter(kind=Run.kind, run=OuterRef("run"))
    stale = Bead.objects.stale().filter(~Exists(escalated), ~Exists(carried), project__in=projects)
    # Given an order that an index has, PostgreSQL would look up each bead's escalation by itself.
    return stale.order_by(Coalesce("stalled_since", "updated_at").desc())


def count_unescalated(project: Project) -> int:
    return sum(each["size"] for each in _unescalated([project.pk]))


@prepared
def _unescalated(projects: Ids) -> QuerySet[Bead, dict[str, int]]:
    return totals(unescalated_beads(projects), size=Count("pk"))


@prepared
def latest_unescalated(projects: Ids, most: int) -> QuerySet[Bead]:
    return unescalated_beads(projects)[:most]


def under_way_summary(projects: Sequence[Project], now: datetime) -> dict[str, Any]:
    """How many decisions are under way, and the first of their deadlines."""
    found = _any_carried(now) and _under_way(ids(projects), now)
    return found[0] if found else {"size": 0}


@prepared
def _any_carried(now: datetime) -> QuerySet[Escalation, Any]:
    """PostgreSQL takes longer to plan the full question than to answer the inbox's."""
    return Escalation.objects.filter(carried_until__gt=now).values("carried_until")[:1]


@prepared
def _under_way(projects: Ids, now: datetime) -> QuerySet[Escalation, dict[str, Any]]:
    going = Escalation.objects.under_way(now).filter(project__in=projects)
    return totals(going, size=Count("pk"), until=Min("carried_until"))
