"""A decision about beads: a confirmation first, and then a result for each bead."""

from django.core.exceptions import BadRequest, PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.utils import timezone

from dashboard.views.access import (
    fetch,
    permitted,
    selected,
    submitted,
    submitted_ids,
    user_of,
    visible_projects,
)
from dashboard.views.beads.forms import BeadFilter
from dashboard.views.escalations.selection import selected_escalations
from dashboard.views.panels import render_panel
from dashboard.views.posting import form_page, posted
from stalework.bead_actions import ACTIONS, actions_for
from stalework.forms import BeadActionForm, choose, seen_versions, summarize
from stalework.models import Agent, Bead, Role
from stalework.services.refusals import RefusedError


@form_page
def act(request: HttpRequest) -> HttpResponse:
    action = submitted(request).get("action", "reassign")
    status = 422 if request.method == "POST" else 200
    if action not in ACTIONS:
        raise BadRequest(f"The action is one of {', '.join(ACTIONS)}.")
    try:
        beads = choose(_selection(request))
    except RefusedError as refusal:
        context = {"refusal": refusal, "title": ACTIONS[action].of("beads")}
        return render_panel(request, "beads/refusal.html", context, title="Beads", status=status)
    form = BeadActionForm(posted(request), action=action, beads=beads, now=timezone.now())
    if results := form.apply(by=user_of(request)):
        outcome = {"form": form, "results": results, "summary": summarize(results)}
        return render_panel(request, "beads/results.html", outcome, title=form.title)
    asked = {"form": form, "actions": actions_for(beads)}
    return render_panel(request, "beads/confirm.html", asked, title=form.title, status=status)


def _selection(request: HttpRequest) -> QuerySet[Bead]:
    """What was confirmed; else one agent's beads, a filter's, or those that were ticked."""
    given = submitted(request)
    if seen := given.get("seen"):
        confirmed = list(seen_versions(seen))
        return permitted(request, Bead.objects.filter(pk__in=confirmed), Role.REVIEWER)
    if ids := submitted_ids(request, "agent"):
        agent = fetch(request, Agent.objects.select_related("project"), ids[0], Role.REVIEWER)
        return Bead.objects.in_progress(agent.project).filter(assignee=agent.name)
    if "matching" in given:
        return _matching(request, QueryDict(given.get("matching", "")))
    if "bead" in given:
        return selected(request, Bead.objects.all(), "bead", Role.REVIEWER)
    return Bead.objects.filter(pk__in=selected_escalations(request, Role.REVIEWER).values("bead"))


def _matching(request: HttpRequest, filters: QueryDict) -> QuerySet[Bead]:
    """The unfinished beads that match, in the projects where the user decides."""
    if not (projects := visible_projects(request, Role.REVIEWER)):
        raise PermissionDenied("This needs the reviewer role. Ask an admin of the project for it.")
    rows = Bead.objects.present().unfinished().filter(project__in=projects, is_work=True)
    found = BeadFilter(filters, queryset=rows, request=request)
    if not found.is_valid():
        raise RefusedError("The filter is not valid. Correct it on the list, and try again.")
    beads: QuerySet[Bead] = found.qs
    return beads
