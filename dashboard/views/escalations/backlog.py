"""The clean-up of a backlog: each of its items, sorted by what is proposed for it."""

from collections import Counter
from typing import Any
from urllib.parse import urlencode

from django.db.models import Count, Max, QuerySet

from dashboard.views.escalations.inbox import EscalationList
from dashboard.views.escalations.offers import Offer
from dashboard.views.escalations.selection import accept_url
from stalework.models import Escalation
from stalework.models.escalations import BACKLOG, UNDER_WAY
from stalework.queries.escalations import ORDERS
from stalework.rules.wording import describe_proposals


class Backlog(EscalationList):
    template_name = "escalations/backlog.html"
    sorts = {**ORDERS, "rank": ("proposed", "worst", "-held_up", "since", "newest")}
    is_grouped = False

    def get_queryset(self) -> QuerySet[Escalation]:
        return super().get_queryset().filter(bundle=BACKLOG)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        rows = context["filter"].qs if context["page"].rows else Escalation.objects.none()
        found = list(rows.values_list("suggestion").annotate(Count("pk"), Max("pk")).order_by())
        sizes = Counter({suggestion: size for suggestion, size, _ in found})
        place = {"project": self.request.GET.get("project", ""), "state": self.state}
        newest = max((pk for *_, pk in found), default=1)
        group = urlencode({**self.narrowing, **place, "bundle": BACKLOG, "newest": newest})
        may_accept = self.state not in (UNDER_WAY, Escalation.State.RESOLVED) and all(
            each.pk in context["deciding"] for each in self.projects
        )
        proposed = sizes.total() - sizes[""] if may_accept else 0
        sections: list[dict[str, Any]] = []
        for shown in context["page"]:
            suggestion = shown.row.lead.suggestion if context["sort"].endswith("rank") else None
            if not sections or sections[-1]["suggestion"] != suggestion:
                url = accept_url(group, suggestion) if suggestion and may_accept else ""
                size = sizes[suggestion]
                sections.append({"suggestion": suggestion, "size": size, "url": url, "rows": []})
            sections[-1]["rows"].append(shown)
        return context | {
            "sections": sections,
            "size": sizes.total(),
            "summary": describe_proposals(sizes),
            "offer": proposed and Offer(f"Accept all proposals ({proposed:,})", accept_url(group)),
            "explains_emptiness": not self.narrowing and self.state == Escalation.State.OPEN,
        }
