"""The changes that have not reached the files: cancelling one, and offering one again."""

from collections.abc import Callable

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from dashboard.views.access import fetch
from dashboard.views.changes.forms import ChangeFilter
from dashboard.views.lists import ListPage
from dashboard.views.posting import reporting
from stalework.models import Change, Role
from stalework.queries.changes import undelivered_decisions
from stalework.services.changes.decisions import cancel_change, retry_change


@require_POST
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    return _act(request, pk, cancel_change, "The change was cancelled.")


@require_POST
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    return _act(request, pk, retry_change, "The change will be tried again.")


def _act(request: HttpRequest, pk: int, service: Callable[..., Change], done: str) -> HttpResponse:
    change = fetch(request, Change.objects.all(), pk, Role.REVIEWER)
    with reporting(request, done):
        service(change, by=request.user, now=timezone.now())
    back = request.POST.get("next", "")
    if back.startswith("/") and url_has_allowed_host_and_scheme(back, allowed_hosts=None):
        return redirect(back)
    return redirect(change.kind, change.item.pk) if change.item else redirect("inbox")


class ChangeList(ListPage):
    template_name = "changes/undelivered.html"
    filterset_class = ChangeFilter
    default_sort = "-state"
    sorts = {"state": ("state", "at"), "decided": ("at",)}

    def get_queryset(self) -> QuerySet[Change]:
        return undelivered_decisions().select_related("project", "gap__spec", "spec", "goal")
