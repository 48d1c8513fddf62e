"""Editing a project's thresholds, with a preview of what a new value would do."""

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_safe

from dashboard.views.access import fetch_project, has_role, user_of
from dashboard.views.posting import form_page, posted, refusals
from dashboard.views.projects.forms import ThresholdForm
from dashboard.views.projects.replays import replay_card
from dashboard.views.projects.tabs import render_tab, role_needed
from stalework.models import Role
from stalework.queries.projects.thresholds import preview_setting
from stalework.rules.policy import SETTINGS
from stalework.services.projects.settings import save_settings


@form_page
def edit(request: HttpRequest, slug: str) -> HttpResponse:
    project = fetch_project(request, slug, role_needed(request))
    editable = has_role(request, project.pk, Role.ADMIN)
    form = ThresholdForm(posted(request), project=project, editable=editable)
    if form.is_valid():
        with refusals(form):
            save_settings(project, form.overrides(), by=user_of(request), now=timezone.now())
            messages.success(request, "The settings are saved.")
            return redirect("project-settings", slug)
    return render_tab(
        request, project, "projects/settings.html", form=form, replay=replay_card(project)
    )


@require_safe
def preview(request: HttpRequest, slug: str) -> HttpResponse:
    project = fetch_project(request, slug)
    named = (key for key in (request.GET.get("key"), *request.GET) if key in SETTINGS)
    if not (key := next(named, None)):
        raise BadRequest("Give a value for one setting, as in ?patrol.stale_threshold=2h.")
    typed = ThresholdForm(request.GET, project=project, editable=True).typed(key)
    try:
        text = preview_setting(project, key=key, typed=typed, now=timezone.now())
    except ValueError as error:
        return render(request, "projects/preview.html", {"error": error}, status=422)
    return render(request, "projects/preview.html", {"text": text})
