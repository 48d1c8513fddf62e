"""A person's own alerts."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from dashboard.views.access import user_of, visible_projects
from dashboard.views.alerts.forms import ChoicesForm
from dashboard.views.posting import form_page, posted, reporting, status_of
from stalework.alerts.links import unsubscriber
from stalework.models import Role
from stalework.queries.alerts import mail_health
from stalework.services import alerts
from stalework.services.refusals import RefusedError


@form_page
def alert_settings(request: HttpRequest) -> HttpResponse:
    user, projects = user_of(request), visible_projects(request)
    form = ChoicesForm(posted(request), user=user, projects=projects)
    if form.is_valid():
        alerts.choose_alerts(
            user,
            least_severities=form.least_severities(),
            time_zone=form.chosen("time_zone"),
            daily_summary=form.chosen("daily_summary"),
            now=timezone.now(),
        )
        messages.success(request, "Your alerts are saved.")
        return redirect("alert-settings")
    context = {
        "form": form,
        "mail": mail_health(projects),
        "has_mail_server": settings.STALEWORK_EMAIL_CONFIGURED,
        "administered": visible_projects(request, Role.ADMIN),
    }
    return render(request, "alerts/settings.html", context, status=status_of(form))


@require_POST
def send_test(request: HttpRequest) -> HttpResponse:
    user, projects = user_of(request), visible_projects(request)
    with reporting(request, f"The mail server took a test for {user}."):
        if not projects:
            raise RefusedError("Alerts come from projects, and you are in none yet.")
        alerts.send_test(user, project=projects[0], now=timezone.now())
    return redirect("alert-settings")


@login_not_required
@csrf_exempt  # A mail program posts here without cookies. The signed link is the proof.
@form_page
def unsubscribe(request: HttpRequest, token: str) -> HttpResponse:
    if not (user := unsubscriber(token)):
        raise Http404
    if done := request.method == "POST":
        alerts.unsubscribe(user, now=timezone.now())
    return render(request, "alerts/unsubscribe.html", {"address": user.email, "done": done})
