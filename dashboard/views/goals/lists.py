"""The table of goals."""

from typing import Any

from django.db.models import Exists, OuterRef, Prefetch, QuerySet

from dashboard.views.goals.forms import GoalFilter
from dashboard.views.lists import WORST_FIRST, ListPage
from stalework.models import Consultation, Goal, Iteration

TREND_POINTS = 12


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
        waiting = Consultation.objects.needing_person().filter(goal=OuterRef("pk"))
        rows: QuerySet[Goal] = (
            Goal.objects.select_related("project")
            .defer("five_whys", "snippets", "blockers")
            .annotate(urgency=WORST_FIRST, needs_person=Exists(waiting))
            .prefetch_related(latest)
        )
        return rows

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        for goal in context["page"]:
            goal.trend = [each.value for each in reversed(goal.latest)]
        return context
