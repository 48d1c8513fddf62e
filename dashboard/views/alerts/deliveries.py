"""The buttons of the delivery log."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST

from dashboard.views.access import fetch, user_of
from stalework.models import Delivery, Role
from stalework.rules.verdict import counted
from stalework.services import deliveries


@require_POST
def send_again(request: HttpRequest, pk: int) -> HttpResponse:
    delivery = fetch(request, Delivery.objects.all(), pk, Role.ADMIN)
    count = deliveries.send_again(delivery, by=user_of(request), now=timezone.now())
    return _back_to_log(request, delivery, count, "Queued")


@require_POST
def dismiss(request: HttpRequest, pk: int) -> HttpResponse:
    delivery = fetch(request, Delivery.objects.all(), pk, Role.ADMIN)
    count = deliveries.dismiss(delivery, by=user_of(request), now=timezone.now())
    return _back_to_log(request, delivery, count, "Dismissed")


def _back_to_log(request: HttpRequest, delivery: Delivery, count: int, done: str) -> HttpResponse:
    if count:
        refused = counted(count, "refused message")
        messages.success(request, f"{done} {refused} to {delivery.destination}.")
    else:
        messages.info(request, "That is dealt with. The log shows where the message stands.")
    return redirect("project-alerts", delivery.project.slug)
