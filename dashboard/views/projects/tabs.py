"""The tabs of a project's page, to which several subjects add one."""

from pathlib import PurePath
from typing import Any

from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from dashboard.views.access import has_role
from dashboard.views.posting import status_of
from stalework.models import Project, Role


def role_needed(request: HttpRequest) -> str:
    """Every member may look, and only an admin may change."""
    return Role.ADMIN if request.method == "POST" else Role.VIEWER


def render_tab(
    request: HttpRequest, project: Project, template: str, **context: Any
) -> HttpResponse:
    forms = [value for value in context.values() if isinstance(value, BaseForm)]
    context.update(
        project=project,
        tab=PurePath(template).stem,
        can_edit=has_role(request, project.pk, Role.ADMIN),
    )
    return render(request, template, context, status=status_of(*forms))
