"""What monitoring systems ask for."""

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from stalework.models import Project
from stalework.queries.metrics import MEANINGS, readings
from stalework.queries.projects.health import health_of
from stalework.services.people.tokens import find_token

TEXT = "text/plain; charset=utf-8"
PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8"
NO_DATABASE = "The database cannot be reached."


@login_not_required
@require_safe
@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    """Anyone may ask, so the answer names no project."""
    try:
        trouble = _patrol_trouble()
    except Error:
        trouble = NO_DATABASE
    return _unavailable(trouble) if trouble else HttpResponse("ok\n", TEXT)


def _unavailable(reason: str) -> HttpResponse:
    response = HttpResponse(f"{reason}\n", TEXT, status=503)
    # The monitor reports it. Django would also log each one as an error of this request.
    response._has_been_logged = True  # type: ignore[attr-defined]
    return response


def _patrol_trouble() -> str:
    now = timezone.now()
    doubts = health_of(list(Project.objects.all()), now=now).patrol_doubts
    for project in (doubt.project for doubt in doubts):
        is_new = now < project.created_at + project.policy.patrol.interval
        if project.patrol_error:
            return "A patrol failed. The dashboard shows why."
        if project.patrolled_at or not is_new:
            return "Patrols have stopped. Check that the workers are running."
    return ""


@login_not_required
@require_safe
@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    try:
        if (projects := _projects_of_token(request)) is not None:
            return HttpResponse(_exposition(projects), PROMETHEUS_TEXT)
    except Error:
        return _unavailable(NO_DATABASE)
    message = "Send a token as `Authorization: Bearer TOKEN`.\n"
    return HttpResponse(message, TEXT, status=401, headers={"WWW-Authenticate": "Bearer"})


def _exposition(projects: list[Project]) -> str:
    lines = {
        name: [f"# HELP stalework_{name} {meaning}\n", f"# TYPE stalework_{name} gauge\n"]
        for name, meaning in MEANINGS.items()
    }
    for name, labels, value in readings(projects, now=timezone.now()):
        # Every label is a slug or a fixed word, so none needs escaping.
        pairs = ",".join(f'{label}="{text}"' for label, text in labels.items())
        lines[name].append(f"stalework_{name}{{{pairs}}} {value}\n")
    return "".join(map("".join, lines.values()))


def _projects_of_token(request: HttpRequest) -> list[Project] | None:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not (secret := secret.strip()):
        return None
    if constant_time_compare(secret, settings.STALEWORK_METRICS_TOKEN):
        return list(Project.objects.all())
    token = find_token(secret)
    return [token.project] if token else None
