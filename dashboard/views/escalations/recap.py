"""The panel of "Since you last looked", and the page's word that someone is looking."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from dashboard.views.access import user_of, visible_projects
from dashboard.views.panels import render_panel
from stalework.queries.recap import Recap, last_look
from stalework.services.people.looking import note_look


def recap_for(request: HttpRequest) -> Recap:
    slug, now = request.GET.get("project", ""), timezone.now()
    projects = [each for each in visible_projects(request) if slug in ("", each.slug)]
    return Recap(projects, last_look(user_of(request), now), now)


@require_safe
def recap(request: HttpRequest) -> HttpResponse:
    context = {"recap": recap_for(request)}
    return render_panel(request, "escalations/recap.html", context, title="Since you last looked")


@require_POST
def looked(request: HttpRequest) -> HttpResponse:
    """A POST, since a link that a mail scanner opens, or a tab that redraws, is not a look."""
    note_look(user_of(request), now=timezone.now())
    return HttpResponse(status=204) if "X-Live" in request.headers else redirect("inbox")
