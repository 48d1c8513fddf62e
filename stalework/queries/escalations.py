"""The inbox's ranked rows, in which an incident, a backlog or a holder's beads count as one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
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
from stalework.models.escalations import BACKLOG
from stalework.rules.causes import Cause
from stalework.rules.incidents import Incident
from stalework.rules.proposals import Suggestion
from stalework.rules.verdict import Severity

ORDERS = {
    "rank": ("place", "-held_up", "since", "newest"),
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
PROPOSAL_ORDER = (Suggestion.CLOSE, Suggestion.RESOLVE, Suggestion.RELEASE, Suggestion.REASSIGN)
"""Finished work first. What has no proposal comes after them all."""

_SUMMARY = ("newest", "size", "worst", "held_up", "since")
_OF_ONE = {
    "newest": F("pk"),
    "size": Value(1),
    "worst": F("severity"),
    "held_up": F("holds_up"),
    "since": F("stalled_since"),
    "name": F("title"),
    "place": F("severity") * 2 + 1,
    "iterations": Case(
        When(Q(resolved_at__isnull=False) | Q(cause__in=TIMED_CAUSES), then=TIMED),
        When(gap__stale_count__gt=0, then="gap__stale_count"),
        When(goal__iteration__gt=0, then="goal__iteration"),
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
    "size": Count("pk"),
    "worst": Min("severity"),
    "held_up": Sum("holds_up"),
    "since": Min("stalled_since"),
    "name": Min(Cast("holder", TextField())),
    "place": Min("severity") * 2 + 1,
    "iterations": Value(TIMED),
}
_OF_BUNDLE = _OF_HOLDER | {
    "name": Min(Cast("bundle", TextField())),
    # An incident leads the rows of its severity. A backlog, which has waited long, comes last.
    "place": Min(
        Case(
            When(bundle=BACKLOG, then=len(Severity) * 2),
            default=F("severity") * 2,
            output_field=IntegerField(),
        )
    ),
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
    columns = list(dict.fromkeys([*_SUMMARY, *(field.removeprefix("-") for field in order)]))

    def summed(rows: QuerySet[Any, Any], how: dict[str, Any]) -> QuerySet[Any, Any]:
        return rows.annotate(**{name: how[name] for name in columns}).values(*columns)

    if not grouped:
        return summed(escalations, _OF_ONE).order_by(*order)
    apart, shared = escalations.filter(bundle=""), _shared_by_group(escalations)
    holdings = summed(apart.filter(holder__gt="").values(*shared, "holder"), _OF_HOLDER)
    bundles = summed(escalations.filter(bundle__gt="").values(*shared), _OF_BUNDLE)
    singles = summed(apart.filter(holder=""), _OF_ONE)
    return singles.union(holdings, bundles, all=True).order_by(*order)


def _shared_by_group(escalations: QuerySet[Escalation]) -> tuple[str, ...]:
    """A list that mixes those under way with others is read `with_standing`, which parts them."""
    shared = ("project", "state", "bundle")
    return (*shared, "standing") if "standing" in escalations.query.annotations else shared


def load_rows(
    summaries: Sequence[dict[str, Any]],
    escalations: QuerySet[Escalation],
    projects: Sequence[Project],
) -> list[Row]:
    groups = [summary["newest"] for summary in summaries if summary["size"] > 1]
    members = _first_members(groups, escalations)
    leads = {summary["newest"]: summary["newest"] for summary in summaries}
    leads |= {newest: first[0] for newest, first in members.items()}
    loaded = (
        Escalation.objects.with_standing()
        .with_carrier()
        .select_related("gap__spec", "goal", "assigned_to", "run")
        .prefetch_related(
            Prefetch("gap__attempts", Attempt.objects.only("gap")),
            Prefetch("goal__iterations", Iteration.objects.only("goal", "value")),
        )
        .in_bulk(leads.values())
    )
    set_projects(loaded.values(), projects)
    # A group that was resolved between the two queries has no lead.
    found = [(each, lead) for each in summaries if (lead := loaded.get(leads[each["newest"]]))]
    proposed = _proposals([lead for each, lead in found if each["size"] > 1], escalations)
    rows = []
    for summary, lead in found:
        _, asked, *subjects = members.get(summary["newest"], (lead.pk, 0, lead.subject))
        rows.append(
            Row(
                lead=lead,
                subjects=list(filter(None, subjects)),
                asked=asked,
                proposals=proposed.get(lead.pk, Counter(filter(None, [lead.suggestion]))),
                **{name: summary[name] for name in _SUMMARY},
            )
        )
    return rows


def set_projects(rows: Iterable[Escalation | Bead], projects: Sequence[Project]) -> None:
    """Saves reading again the projects that a page has."""
    known = {project.pk: project for project in projects}
    for row in rows:
        row.project = known[row.project_id]


def _first_members(groups: Sequence[int], escalations: QuerySet[Escalation]) -> dict[int, Any]:
    """For each holder: its lead's key, its latest question, then the ids of its first beads."""
    if not groups:
        return {}
    shared = {name: OuterRef(name) for name in (*_shared_by_group(escalations), "holder")}
    members = escalations.filter(**shared).order_by(*Escalation.RANK)
    newest = Escalation.objects.filter(pk__in=groups, bundle="").with_standing()
    found = newest.values_list(
        "pk",
        Subquery(members.values("pk")[:1]),
        Subquery(members.order_by("-question_number").values("question_number")[:1]),
        *(Subquery(members.values("subject")[place : place + 1]) for place in range(NAMED)),
    )
    return {row[0]: row[1:] for row in found}


def _proposals(
    leads: Sequence[Escalation], escalations: QuerySet[Escalation]
) -> dict[int, Counter[str]]:
    """For the lead of each group."""
    shared = _shared_by_group(escalations)
    counts: dict[tuple[object, ...], Counter[str]] = defaultdict(Counter)
    theirs = Q(bundle__in={lead.bundle for lead in leads} - {""})
    theirs |= Q(bundle="", holder__in={lead.holder for lead in leads if not lead.bundle})
    proposed = escalations.filter(theirs, suggestion__gt="")
    for each in proposed.values(*shared, "holder", "suggestion").annotate(size=Count("pk")):
        group = (*(each[name] for name in shared), each["bundle"] or each["holder"])
        counts[group][each["suggestion"]] += each["size"]
    return {
        lead.pk: counts[(*map(lead.serializable_value, shared), lead.bundle or lead.holder)]
        for lead in leads
    }


def held_in(incident: Incident, name: str = "assignee") -> Q:
    """The beads of its agents and runs. With `holder`, their escalations."""
    return Q(run__in=incident.runs) | Q(run=None, **{f"{name}__in": incident.agents})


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
