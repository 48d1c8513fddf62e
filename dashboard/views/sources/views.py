"""The panel that says what is wrong with a source, and what to do about it."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from dashboard.views.access import fetch, may_decide, user_of
from dashboard.views.panels import render_panel
from dashboard.views.posting import reporting
from dashboard.views.projects.views import sync_command
from stalework.models import Role, Source
from stalework.queries.sources import source_health
from stalework.services.sources import sync

PROBLEMS_SHOWN = 100


@require_safe
def show(request: HttpRequest, pk: int) -> HttpResponse:
    source = fetch(request, Source.objects.select_related("project"), pk)
    context = {
        "source": source,
        "health": source_health(source, now=timezone.now()),
        "problems": source.problems[:PROBLEMS_SHOWN],
        "sync_command": sync_command(source.project),
        "has_shrunk": source.has_shrunk,
        "can_decide": may_decide(request, source),
    }
    return render_panel(request, "sources/panel.html", context, title=source.title)


@require_POST
def accept_loss(request: HttpRequest, pk: int) -> HttpResponse:
    source = fetch(request, Source.objects.all(), pk, Role.REVIEWER)
    with reporting(request, "The next sync will be taken as it is."):
        sync.accept_loss(source, by=user_of(request), now=timezone.now())
    return redirect("source", pk)
