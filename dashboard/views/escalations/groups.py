"""The panel of a row that stands for many: a holder's beads, or an incident."""

from collections import Counter
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.db.models import Case, Count, Max, QuerySet, Sum, When
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from dashboard.views.access import fetch_project, has_role, user_of, visible_projects
from dashboard.views.escalations.kinds import words_for
from dashboard.views.escalations.offers import RECOVERING, offers_for
from dashboard.views.escalations.selection import group_members, group_url, narrowed
from dashboard.views.escalations.views import controls_context
from dashboard.views.lists import paginate
from dashboard.views.panels import render_panel
from stalework.models import Agent, Escalation, Project, Role, Run
from stalework.rules.incidents import Incident
from stalework.rules.run_states import State
from stalework.rules.verdict import counted
from stalework.services.runs.mail import reply_to_run

GO_ON = "What paused you should be over now. Go on with your work."


@require_safe
def group(request: HttpRequest) -> HttpResponse:
    name = request.GET.get("group", "")
    asked = QueryDict(name)
    project = next((p for p in visible_projects(request) if p.slug == asked.get("project")), None)
    incident = project.incident(asked.get("bundle", "")) if project else None
    if "state" not in asked and "bundle" in asked:
        name = narrowed(name, state=Escalation.State.OPEN)
    context = _of_members(request, name, is_incident=bool(incident))
    if not (project and incident):
        return render_panel(request, "escalations/group.html", context, title="A group of beads")
    agents = dict(project.agents.filter(name__in=incident.agents).values_list("name", "pk"))
    context |= {
        "project": project,
        "incident": incident,
        "can_decide": has_role(request, project.pk, Role.REVIEWER),
        "paused": _paused(project, incident).count(),
        "stops": [(stop, agents.get(stop.name)) for stop in incident.stops],
    }
    return render_panel(request, "escalations/incident.html", context, title=incident.title)


def _of_members(request: HttpRequest, name: str, *, is_incident: bool) -> dict[str, Any]:
    members = group_members(request, name)
    # What an incident's button would leave is what a person has to read.
    first = [Case(When(suggestion__in=RECOVERING, then=1), default=0)] if is_incident else []
    ranked = members.select_related("project", "assigned_to").order_by(*first, *Escalation.RANK)
    context: dict[str, Any] = {"group": name, "page": paginate(request, ranked)}
    if not (lead := ranked.first()):
        return context
    context |= controls_context(request, lead)
    context |= members.aggregate(size=Count("pk"), held_up=Sum("holds_up"), newest=Max("pk"))
    proposed = members.exclude(suggestion="").values_list("suggestion").annotate(Count("pk"))
    name = narrowed(name, newest=context["newest"])
    offers = offers_for(name, Counter(dict(proposed)), is_incident=is_incident)
    return context | {
        "group": name,
        "lead": lead,
        "offers": [] if context["going"] else offers,
        "wording": words_for(lead).wording,
        "agent": Agent.objects.filter(project=lead.project, name=lead.holder).first(),
    }


def _paused(project: Project, incident: Incident) -> QuerySet[Run]:
    return project.runs.filter(pk__in=incident.runs, state=State.PAUSED)


@require_POST
def wake(request: HttpRequest, slug: str, key: str) -> HttpResponse:
    """Tell an incident's paused runs to go on."""
    project = fetch_project(request, slug, Role.REVIEWER)
    incident, by, now = project.incident(key), user_of(request), timezone.now()
    with transaction.atomic():
        paused = _paused(project, incident) if incident else ()
        sent = [reply_to_run(run, text=GO_ON, by=by, now=now) for run in paused]
    if not sent:
        messages.error(request, "None of its runs is paused any more, so nothing was sent.")
    elif stuck := [each for each in sent if each.error]:
        unheard = f"{len(stuck)} of {counted(len(sent), 'run')} cannot be told yet"
        messages.warning(request, f"{unheard}. {stuck[0].error}")
    else:
        messages.success(request, f"Told {counted(len(sent), 'run')} to go on.")
    return redirect(group_url("", project=slug, bundle=key))
