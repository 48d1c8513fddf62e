"""The list of projects, and each one's overview and history."""

import shlex
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from dashboard.views.access import fetch_project, user_of, visible_projects
from dashboard.views.lists import paginate
from dashboard.views.posting import form_page, posted, refusals, status_of
from dashboard.views.projects.connect_agent import agent_setup
from dashboard.views.projects.forms import BranchForm, DeleteForm, PathForm, ProjectForm
from dashboard.views.projects.tabs import render_tab
from stalework.models import Project, Role
from stalework.queries.projects.summaries import summarize
from stalework.repository.formats import all_formats
from stalework.services.people import accounts, tokens
from stalework.services.projects import settings as project_settings
from stalework.services.sources.sync import is_read_here


@require_safe
def listing(request: HttpRequest) -> HttpResponse:
    page = paginate(request, visible_projects(request))
    context = {
        "page": page,
        "summaries": summarize(page.rows, now=timezone.now()),
        "can_create": user_of(request).is_staff,
    }
    return render(request, "projects/list.html", context)


@form_page
def create(request: HttpRequest) -> HttpResponse:
    user, now = user_of(request), timezone.now()
    if not user.is_staff:
        raise PermissionDenied("Only a superuser or a project's admin can create a project.")
    form = ProjectForm(posted(request))
    if form.is_valid():
        with refusals(form), transaction.atomic():
            project = project_settings.create_project(**form.cleaned_data, by=user, now=now)
            accounts.set_role(project, user=user, role=Role.ADMIN, by=user, now=now)
            return redirect("project", project.slug)
    return render(request, "projects/create.html", {"form": form}, status=status_of(form))


@require_safe
def overview(request: HttpRequest, slug: str) -> HttpResponse:
    return _overview(request, fetch_project(request, slug))


@never_cache
@require_POST
def connect(request: HttpRequest, slug: str) -> HttpResponse:
    """Make a token, and show the command with the token in it."""
    project = fetch_project(request, slug, Role.ADMIN)
    _, secret = tokens.create_token(
        project, name="sync", role=Role.AGENT, by=user_of(request), now=timezone.now()
    )
    return _overview(request, project, command=sync_command(project, secret), has_secret=True)


@require_POST
def set_path(request: HttpRequest, slug: str) -> HttpResponse:
    project, user = fetch_project(request, slug, Role.ADMIN), user_of(request)
    if not user.is_superuser:
        raise PermissionDenied("Only a superuser can register a folder on the server.")
    form = PathForm(request.POST)
    if form.is_valid():
        with refusals(form):
            project_settings.set_path(project, **form.cleaned_data, by=user, now=timezone.now())
            messages.success(request, "Saved. The next patrol starts in a moment.")
            return redirect("project", slug)
    return _overview(request, project, path_form=form)


@require_POST
def set_branch(request: HttpRequest, slug: str) -> HttpResponse:
    project = fetch_project(request, slug, Role.ADMIN)
    form = BranchForm(request.POST)
    if form.is_valid():
        with refusals(form):
            branch = form.cleaned_data["branch"]
            project_settings.set_branch(
                project, branch=branch, by=user_of(request), now=timezone.now()
            )
            messages.success(request, "The branch is saved.")
            return redirect("project", slug)
    return _overview(request, project, branch_form=form)


@form_page
def delete(request: HttpRequest, slug: str) -> HttpResponse:
    project = fetch_project(request, slug, Role.ADMIN)
    form = DeleteForm(posted(request), project=project)
    if form.is_valid():
        project_settings.delete_project(project)
        messages.success(request, f"The project {slug} is deleted.")
        return redirect("projects")
    pending = project.changes.pending().count()
    return render_tab(request, project, "projects/delete.html", form=form, pending=pending)


@require_safe
def history(request: HttpRequest, slug: str) -> HttpResponse:
    project = fetch_project(request, slug)
    own_only = request.GET.get("about") == "project"
    events = project.events.filter(kind="") if own_only else project.events.all()
    page = paginate(request, events.order_by("-pk"))
    return render_tab(request, project, "projects/history.html", page=page, own_only=own_only)


def sync_command(project: Project, secret: str = "YOUR_TOKEN") -> str:
    return (
        f"export STALEWORK_URL={shlex.quote(settings.STALEWORK_BASE_URL)}\n"
        f"export STALEWORK_TOKEN={secret}\n"
        f"stalework sync --project {shlex.quote(project.slug)} --watch"
    )


def _overview(request: HttpRequest, project: Project, **shown: Any) -> HttpResponse:
    [summary] = summarize([project], now=timezone.now())
    repository = project.sources.repositories().first()
    listed = {each.source.key for each in summary.sources}
    context = {
        "summary": summary,
        "sought": [each for name, each in all_formats().items() if name not in listed],
        "repository": repository,
        "is_read_here": is_read_here(project),
        "has_audience": project.memberships.following().exists(),
        "command": sync_command(project),
        **agent_setup(project),
        "path_form": PathForm(initial={"path": project.path, "write": project.write_back}),
        "branch_form": BranchForm(initial={"branch": repository.branch if repository else ""}),
    }
    return render_tab(request, project, "projects/overview.html", **context | shown)
