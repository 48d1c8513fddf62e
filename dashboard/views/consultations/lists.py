"""The table of consultations."""

from typing import Any

from django.db.models import Count, QuerySet, Sum

from dashboard.views.consultations.forms import ConsultationFilter
from dashboard.views.lists import ListPage
from stalework.models import Consultation
from stalework.models.consultations import needs_person
from stalework.queries.insights import advice_record


class ConsultationList(ListPage):
    template_name = "consultations/list.html"
    filterset_class = ConsultationFilter
    sorts = {"asked": ("requested_at",), "state": ("state",), "outcome": ("outcome",)}
    default_sort = "-asked"
    defaults = {"purpose": Consultation.Purpose.ADVICE}

    def get_queryset(self) -> QuerySet[Consultation]:
        rows = Consultation.objects.select_related("project", "goal", "gap", "run__agent")
        return rows.defer("prompt", "reply", "advice")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        filterset = context["filter"]
        rows = filterset.qs if filterset.is_valid() else Consultation.objects.none()
        context["advice"] = advice_record(rows)
        context["totals"] = rows.aggregate(
            waiting=Count("pk", filter=needs_person()),
            sent=Sum("prompt_tokens", default=0),
            received=Sum("reply_tokens", default=0),
        )
        return context
