"""The table of consultations."""

from typing import Any

from django.db.models import Count, Q, QuerySet, Sum

from dashboard.views.consultations.forms import ConsultationFilter
from dashboard.views.lists import ListPage
from stalework.models import Consultation
from stalework.models.consultations import needs_person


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
            waiting=Count("pk", filter=needs_person()),
            judged=Count("pk", filter=Q(outcome__in=judged)),
            helped=Count("pk", filter=Q(outcome__in=Consultation.HELPED)),
            sent=Sum("prompt_tokens", default=0),
            received=Sum("reply_tokens", default=0),
        )
        return context
