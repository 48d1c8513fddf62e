"""The inbox: everything that needs a decision, in one ranked list."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any
from urllib.parse import urlencode

from django.db.models import Q, QuerySet, prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_safe

from dashboard.views.access import fetch, visible_projects
from dashboard.views.escalations.causes import offer_causes
from dashboard.views.escalations.forms import SNOOZES, UNRESOLVED, InboxFilter
from dashboard.views.escalations.recap import recap_for
from dashboard.views.escalations.rows import ShownRow, panel_url
from dashboard.views.escalations.selection import group_url
from dashboard.views.escalations.views import controls_context, reviewers_of
from dashboard.views.lists import ListPage, Page, ProjectFilterSet, matching, paginate, read_page
from dashboard.views.panels import render_panel
from stalework.models import Bead, Escalation, Project
from stalework.models.escalations import UNDER_WAY
from stalework.queries import insights
from stalework.queries.escalations import (
    ORDERS,
    Listed,
    held_in,
    latest_unescalated,
    load_rows,
    rank,
    set_projects,
    under_way_summary,
    unescalated_beads,
)
from stalework.queries.prepared import ids, prepared
from stalework.queries.projects.health import outlook_of, total_counts

TREND_DAYS = 14
DECISION_DAYS = 7
DECISIONS_READ = 200
UNESCALATED_SHOWN = 25
HEADINGS = {
    UNDER_WAY: "Under way",
    "acknowledged": "Acknowledged",
    "snoozed": "Snoozed",
    "resolved": "Resolved",
    UNRESOLVED: "Everything unresolved",
}
NARROWING = ("q", "kind", "cause", "severity", "mine")
_reviewers = prepared(reviewers_of)


class EscalationList(ListPage):
    filterset_class = InboxFilter
    sorts = ORDERS
    defaults = {"state": Escalation.State.OPEN.value}
    page_size = 40
    is_grouped = True

    @property
    def state(self) -> str:
        return self.request.GET.get("state") or Escalation.State.OPEN

    @property
    def narrowing(self) -> dict[str, str]:
        return {name: value for name in NARROWING if (value := self.request.GET.get(name))}

    def get_queryset(self) -> QuerySet[Escalation]:
        rows = Escalation.objects.all()
        return rows.with_standing() if self.state == UNRESOLVED else rows

    @cached_property
    def under_way(self) -> dict[str, Any]:
        return under_way_summary(self.projects, timezone.now())

    def get_filterset(self) -> ProjectFilterSet:
        filterset = super().get_filterset()
        filterset.data["state"] = self.state
        return filterset

    def get_sort(self) -> str:
        usual = "latest" if self.state == Escalation.State.RESOLVED else "rank"
        return super().get_sort() or usual

    def get_page(self, rows: QuerySet[Escalation], sort: str) -> Page[ShownRow]:
        if rows.query.is_empty():
            return paginate(self.request, [])
        grouped = self.is_grouped and self.state != Escalation.State.RESOLVED
        now = timezone.now()
        listed = Listed(rows, [], now)
        if self.is_grouped and self.state == Escalation.State.OPEN and not self.narrowing:
            listed = Listed(None, ids(self.projects), now if self.under_way["size"] else None)
        ranked = partial(rank, listed, self.ordering(sort), grouped=grouped)
        page = read_page(self.request, ranked, self.page_size)
        loaded = load_rows(page.rows, listed, visible_projects(self.request), now)
        shown = [ShownRow(row, self.narrowing) for row in loaded]
        return Page(shown, page.number, page.size, page.has_next)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        if self.state == Escalation.State.OPEN:
            offer_causes(context["filter"])
        return context | {
            "opened": None,
            "shows_state": self.state == UNRESOLVED,
            "people": _reviewers([*context["deciding"] & {*ids(self.projects)}]),
            "snoozes": SNOOZES,
        }


class Inbox(EscalationList):
    template_name = "escalations/inbox.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        projects, slug = self.projects, self.request.GET.get("project")
        is_main_list = (
            self.state in (Escalation.State.OPEN, UNRESOLVED)
            and context["page"].number == 1
            and context["filter"].is_valid()
        )
        context |= _tiles(projects) | {
            "heading": HEADINGS.get(self.state, "Needs a decision"),
            "in_project": f"?{urlencode({'project': slug})}" if slug else "",
        }
        if is_main_list:
            context |= self.get_unescalated(projects, context["filter"], context["page"])
            context |= {"under_way": self.under_way, "recap": recap_for(self.request)}
        if is_main_list and not (context["page"].rows or self.narrowing):
            context |= {"outlook": outlook_of(projects, now=timezone.now())}
        if "pk" in kwargs:
            opened = fetch(self.request, Escalation.objects.all(), kwargs["pk"])
            context |= {"opened": opened, "opened_url": panel_url(opened)}
        return context | {"explains_emptiness": "outlook" in context}

    def get_unescalated(
        self, projects: Sequence[Project], filters: InboxFilter, page: Page[ShownRow]
    ) -> dict[str, Any]:
        """They have no escalation, so only a search, the kind and the cause can apply to them."""
        asked = filters.form.cleaned_data
        if asked["mine"] or asked["severity"] or asked["kind"] not in ("", Bead.kind):
            return {}
        listed = {(each.row.lead.project_id, each.incident.key) for each in page if each.incident}
        conditions, incidents = [Q(cause=asked["cause"])] if asked["cause"] else [], []
        for project in () if asked["q"] or asked["cause"] else projects:
            for each in project.incidents:
                conditions.append(~(held_in(each) & Q(project=project)))
                if each.unescalated and (project.pk, each.key) not in listed:
                    url = group_url("", project=project.slug, bundle=each.key)
                    incidents.append((project, each, url))
        if conditions or asked["q"]:
            fields = ("title", "key", "assignee", "reason", "labels")
            beads = matching(unescalated_beads(projects), asked["q"], fields)
            found = list(beads.filter(*conditions)[: UNESCALATED_SHOWN + 1])
        else:
            # An empty inbox asks the beads themselves, since counts can be a moment behind.
            some = [each for each in projects if each.counts.get("unescalated", 1) or not page.rows]
            found = latest_unescalated(ids(some), UNESCALATED_SHOWN + 1)
        prefetch_related_objects([bead for bead in found if bead.run_id], "run")
        set_projects(found, projects)
        return {
            "unescalated": found[:UNESCALATED_SHOWN],
            "unescalated_incidents": incidents,
            "more_unescalated": len(found) > UNESCALATED_SHOWN,
        }


def _tiles(projects: Sequence[Project]) -> dict[str, Any]:
    days = insights.last_days(timezone.now(), TREND_DAYS)
    decisions = insights.decision_times(projects, days[-DECISION_DAYS:], most=DECISIONS_READ)
    return {
        "counts": total_counts(projects),
        "is_judged": any(project.counts for project in projects),
        "trends": insights.stalled_by_day(projects, days),
        "consultations_waiting": insights.consultations_waiting(projects),
        "decisions": decisions,
        "decision_trend": [wait.total_seconds() for wait in decisions.by_day if wait is not None],
    }


@require_safe
def staffing(request: HttpRequest, pk: int) -> HttpResponse:
    """The panel of an escalation that is about its project, and so has no item."""
    escalation = fetch(request, Escalation.objects.all(), pk)
    context = controls_context(request, escalation)
    return render_panel(request, "escalations/staffing.html", context, title=escalation.title)
