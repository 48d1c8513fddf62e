"""The inbox's ranked rows, in which one holder's beads count as one."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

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
    Subquery,
    Sum,
    TextField,
    Value,
    When,
)
from django.db.models.functions import Cast

from stalework.models import Attempt, Bead, Escalation, Iteration, Project, Run
from stalework.rules.causes import Cause

ORDERS = {
    "rank": ("worst", "-held_up", "since", "newest"),
    "age": ("-iterations", "since", "newest"),
    "item": ("name", "newest"),
    "latest": ("-newest",),
}
TIMED_CAUSES = (Cause.IDLE, Cause.AGE, Cause.UNDELIVERED)
"""With these a gap or a goal has stalled for a time, and otherwise for a number of iterations."""
TIMED = 2**31 - 1
"""In place of their iterations, this sorts the rows that show a time ahead of the others."""
NAMED = 3
"""How many of a group's beads its row names."""


@dataclass(frozen=True)
class Row:
    lead: Escalation
    """The escalation, or the most urgent one of the group."""
    subjects: list[str]
    newest: int
    size: int
    worst: int
    held_up: int
    since: datetime
    name: str = ""
    iterations: int = 0
    asked: int = 0
    """The number of the holder's latest question."""

    @property
    def is_group(self) -> bool:
        return self.size > 1

    @property
    def unnamed(self) -> int:
        return self.size - len(self.subjects)


def rank(
    escalations: QuerySet[Escalation], order: Sequence[str], *, grouped: bool = True
) -> QuerySet[Any, Any]:
    """A summary of each row. It reads the index alone, so only a page's rows are ever loaded."""
    singles = (escalations.filter(holder="") if grouped else escalations).annotate(
        newest=F("pk"),
        size=Value(1),
        worst=F("severity"),
        held_up=F("holds_up"),
        since=F("stalled_since"),
        name=F("title"),
    )
    columns = ["newest", "size", "worst", "held_up", "since"]
    if any(field.endswith("name") for field in order):
        columns.append("name")
    if any(field.endswith("iterations") for field in order):
        columns.append("iterations")
        is_timed = Q(resolved_at__isnull=False) | Q(cause__in=TIMED_CAUSES)
        iterations = Case(
            When(is_timed, then=TIMED),
            When(gap__stale_count__gt=0, then="gap__stale_count"),
            When(goal__iteration__gt=0, then="goal__iteration"),
            default=TIMED,
            output_field=IntegerField(),
        )
        singles = singles.annotate(iterations=iterations)
    if not grouped:
        return singles.values(*columns).order_by(*order)
    groups = (
        escalations.filter(holder__gt="")
        .values(*_shared_by_group(escalations))
        .annotate(
            newest=Max("pk"),
            size=Count("pk"),
            worst=Min("severity"),
            held_up=Sum("holds_up"),
            since=Min("stalled_since"),
            name=Min(Cast("holder", TextField())),
            iterations=Min(Value(TIMED)),
        )
    )
    return singles.values(*columns).union(groups.values(*columns), all=True).order_by(*order)


def _shared_by_group(escalations: QuerySet[Escalation]) -> tuple[str, ...]:
    """A list that mixes those under way with others is read `with_standing`, which parts them."""
    shared = ("project", "state", "holder")
    return (*shared, "standing") if "standing" in escalations.query.annotations else shared


def load_rows(summaries: Sequence[dict[str, Any]], escalations: QuerySet[Escalation]) -> list[Row]:
    groups = [summary["newest"] for summary in summaries if summary["size"] > 1]
    members = _first_members(groups, escalations)
    leads = {summary["newest"]: summary["newest"] for summary in summaries}
    leads |= {newest: first[0] for newest, first in members.items()}
    loaded = (
        Escalation.objects.with_standing()
        .with_carrier()
        .select_related("gap__spec", "goal", "assigned_to", "run")
        .prefetch_related(
            "project",
            Prefetch("gap__attempts", Attempt.objects.only("gap")),
            Prefetch("goal__iterations", Iteration.objects.only("goal", "value")),
        )
        .in_bulk(leads.values())
    )
    rows = []
    for summary in summaries:
        # A group that was resolved between the two queries has no lead.
        if lead := loaded.get(leads[summary["newest"]]):
            _, asked, *subjects = members.get(summary["newest"], (lead.pk, 0, lead.subject))
            named = list(filter(None, subjects))
            rows.append(Row(lead=lead, subjects=named, asked=asked, **summary))
    return rows


def _first_members(groups: Sequence[int], escalations: QuerySet[Escalation]) -> dict[int, Any]:
    """For each group: its lead's key, its latest question, then the ids of its first beads."""
    if not groups:
        return {}
    shared = {name: OuterRef(name) for name in _shared_by_group(escalations)}
    members = escalations.filter(**shared).order_by(*Escalation.RANK)
    newest = Escalation.objects.filter(pk__in=groups).with_standing()
    found = newest.values_list(
        "pk",
        Subquery(members.values("pk")[:1]),
        Subquery(members.order_by("-question_number").values("question_number")[:1]),
        *(Subquery(members.values("subject")[place : place + 1]) for place in range(NAMED)),
    )
    return {row[0]: row[1:] for row in found}


def unescalated_beads(projects: Sequence[Project]) -> QuerySet[Bead]:
    """Stale, but still in the patrol's hands."""
    escalated = Escalation.objects.unresolved().filter(bead=OuterRef("pk"))
    carried = Escalation.objects.unresolved().filter(kind=Run.kind, run=OuterRef("run"))
    stale = Bead.objects.stale().filter(~Exists(escalated), ~Exists(carried), project__in=projects)
    return stale.order_by("-stalled_since")


def under_way_summary(projects: Sequence[Project]) -> dict[str, Any]:
    """How many decisions are under way, and the first of their deadlines."""
    going = Escalation.objects.under_way().filter(project__in=projects)
    return going.aggregate(size=Count("pk"), until=Min("carried_until"))
