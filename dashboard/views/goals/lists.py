"""The table of goals, and the table of consultations."""

from typing import Any

import django_filters
from django.db.models import Case, Count, Exists, OuterRef, Prefetch, Q, QuerySet, Sum, When

from dashboard.views.lists import ListPage, ProjectFilterSet
from stalework.models import Consultation, Goal, Iteration
from stalework.models.watched import LEVELS
from stalework.rules.goals import ACHIEVED_STATUSES
from stalework.rules.verdict import Level

TREND_POINTS = 12
PATTERNS = ("plateau", "oscillating", "regression", "converging")
NEEDS_PERSON = Q(purpose=Consultation.Purpose.ADVICE) & (
    Q(state__in=Consultation.NEEDS_PERSON) | Q(use=Consultation.Use.HELD)
)
_DEFERRED = Q(deferred_at__isnull=False) | Q(source_status="deferred")
_ACHIEVED = Q(source_status__in=ACHIEVED_STATUSES)
_STATUSES = {
    "open": Q(gone_at=None) & ~_DEFERRED & ~_ACHIEVED,
    "achieved": _ACHIEVED,
    "deferred": _DEFERRED,
    "gone": Q(gone_at__isnull=False),
}


class GoalFilter(ProjectFilterSet):
    search_fields = ("key", "summary")

    status = django_filters.ChoiceFilter(
        label="Status",
        choices=[(name, name.capitalize()) for name in _STATUSES],
        method="with_status",
        empty_label="Any status",
    )
    level = django_filters.ChoiceFilter(label="Level", choices=LEVELS, empty_label="Any level")
    pattern = django_filters.ChoiceFilter(
        label="Pattern",
        choices=[(name, name.capitalize()) for name in PATTERNS],
        empty_label="Any pattern",
    )

    def with_status(self, rows: QuerySet[Goal], name: str, status: str) -> QuerySet[Goal]:
        return rows.filter(_STATUSES[status])


class GoalList(ListPage):
    template_name = "goals/list.html"
    filterset_class = GoalFilter
    sorts = {
        "id": ("key",),
        "level": ("urgency", "stalled_since"),
        "iteration": ("iteration",),
        "activity": ("last_iteration_at",),
    }
    default_sort = "level"
    defaults = {"status": "open"}

    def get_queryset(self) -> QuerySet[Goal]:
        measured = Iteration.objects.filter(value__isnull=False).only("goal", "number", "value")
        latest = Prefetch("iterations", measured.order_by("-number")[:TREND_POINTS], "latest")
        urgency = Case(
            When(level=Level.STALE, then=0), When(level=Level.WARNING, then=1), default=2
        )
        waiting = Consultation.objects.filter(NEEDS_PERSON, goal=OuterRef("pk"))
        rows: QuerySet[Goal] = (
            Goal.objects.select_related("project")
            .defer("five_whys", "snippets", "blockers")
            .annotate(urgency=urgency, needs_person=Exists(waiting))
            .prefetch_related(latest)
        )
        return rows

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        for goal in context["page"]:
            goal.trend = [each.value for each in reversed(goal.latest)]
        return context


class ConsultationFilter(ProjectFilterSet):
    search_fields = ("goal__key", "goal__summary", "gap__key", "gap__question")

    state = django_filters.ChoiceFilter(
        label="State",
        choices=[("person", "Needs a person"), *Consultation.State.choices],
        method="in_state",
        empty_label="Any state",
    )
    outcome = django_filters.ChoiceFilter(
        label="Outcome", choices=Consultation.Outcome.choices, empty_label="Any outcome"
    )
    purpose = django_filters.ChoiceFilter(
        label="Purpose",
        choices=[(name, name.capitalize()) for name in Consultation.Purpose.values],
        empty_label="Any purpose",
    )

    def in_state(self, rows: QuerySet[Any], name: str, state: str) -> QuerySet[Any]:
        return rows.filter(NEEDS_PERSON if state == "person" else Q(state=state))


class ConsultationList(ListPage):
    template_name = "consultations/list.html"
    filterset_class = ConsultationFilter
    sorts = {"asked": ("requested_at",), "state": ("state",), "outcome": ("outcome",)}
    default_sort = "-asked"
    defaults = {"purpose": Consultation.Purpose.ADVICE}

    def get_queryset(self) -> QuerySet[Consultation]:
        rows = Consultation.objects.select_related("project", "goal", "gap")
        return rows.defer("prompt", "reply", "advice")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        filterset, outcome = context["filter"], Consultation.Outcome
        rows = filterset.qs if filterset.is_valid() else Consultation.objects.none()
        judged = (*Consultation.HELPED, outcome.UNCHANGED, outcome.FARTHER)
        context["totals"] = rows.aggregate(
            waiting=Count("pk", filter=NEEDS_PERSON),
            judged=Count("pk", filter=Q(outcome__in=judged)),
            helped=Count("pk", filter=Q(outcome__in=Consultation.HELPED)),
            sent=Sum("prompt_tokens", default=0),
            received=Sum("reply_tokens", default=0),
        )
        return context
