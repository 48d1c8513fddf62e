"""What the pages that both show and take a form have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render

from dashboard.views.access import has_role
from stalework.models import Project, Role
from stalework.services.refusals import RefusedError

PAGE_METHODS = ["GET", "HEAD", "POST"]


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def status_of(*forms: BaseForm) -> int:
    failed = any(form.errors for form in forms)
    return HTTPStatus.UNPROCESSABLE_ENTITY if failed else HTTPStatus.OK


def role_needed(request: HttpRequest) -> str:
    """Every member may look, and only an admin may change."""
    return Role.ADMIN if request.method == "POST" else Role.VIEWER


def render_tab(request: HttpRequest, project: Project, tab: str, **context: Any) -> HttpResponse:
    forms = [value for value in context.values() if isinstance(value, BaseForm)]
    context.update(project=project, tab=tab, can_edit=has_role(request, project.pk, Role.ADMIN))
    return render(request, f"projects/{tab}.html", context, status=status_of(*forms))


@contextmanager
def reporting(request: HttpRequest, success: str) -> Iterator[None]:
    """Say how a button's action went, where there is no form to carry an error."""
    try:
        yield
    except RefusedError as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, success)
