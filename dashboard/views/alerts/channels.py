"""A project's channels and its delivery log."""

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from dashboard.views.access import fetch, fetch_project, user_of
from dashboard.views.alerts.forms import LEAST_SEVERITIES, ChannelForm
from dashboard.views.lists import paginate
from dashboard.views.posting import refusals, reporting
from dashboard.views.projects.tabs import render_tab
from stalework.models import Channel, Project, Role
from stalework.queries.alerts import delivery_log, mail_health
from stalework.services import alerts


@require_safe
def project_alerts(request: HttpRequest, slug: str) -> HttpResponse:
    return _page(request, fetch_project(request, slug, Role.ADMIN), ChannelForm())


@require_POST
@never_cache
def add(request: HttpRequest, slug: str) -> HttpResponse:
    project, user = fetch_project(request, slug, Role.ADMIN), user_of(request)
    if not user.is_superuser:
        raise PermissionDenied("Only a superuser can give the server an address to call.")
    form = ChannelForm(request.POST)
    if form.is_valid():
        with refusals(form):
            added = alerts.add_channel(project, **form.cleaned_data, by=user, now=timezone.now())
            return _page(request, project, ChannelForm(), added)
    return _page(request, project, form)


@require_POST
def send_test(request: HttpRequest, pk: int) -> HttpResponse:
    channel = fetch(request, Channel.objects.all(), pk, Role.ADMIN)
    with reporting(request, f"The test reached {channel}."):
        alerts.send_test(channel, project=channel.project, now=timezone.now())
    return redirect("project-alerts", channel.project.slug)


@require_POST
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    channel = fetch(request, Channel.objects.all(), pk, Role.ADMIN)
    alerts.remove_channel(channel, by=user_of(request), now=timezone.now())
    messages.success(request, f"{channel} is removed.")
    return redirect("project-alerts", channel.project.slug)


def _page(
    request: HttpRequest, project: Project, form: ChannelForm, added: Channel | None = None
) -> HttpResponse:
    takes = dict(LEAST_SEVERITIES)
    context = {
        "form": form,
        "added": added,
        "channels": [
            (each, takes[each.least_severity]) for each in project.channels.order_by("pk")
        ],
        "followers": project.memberships.following().count(),
        "mail": mail_health([project]),
        "has_mail_server": settings.STALEWORK_EMAIL_CONFIGURED,
        "page": paginate(request, delivery_log(project)),
    }
    return render_tab(request, project, "alerts/alerts.html", **context)
