"""What every page's request and answer pass through."""

from collections.abc import Callable
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from django.conf import settings
from django.contrib.messages import get_messages
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django_htmx.http import trigger_client_event

from dashboard.views.panels import is_htmx

Handler = Callable[[HttpRequest], HttpResponse]
LONGEST_TOAST = 300
MOST_TOASTS = 3
"""Toasts travel in a header, and proxies refuse long ones."""


def in_place_answers(get_response: Handler) -> Handler:
    """Keep the sign-in page out of panels, and send messages along as toasts."""

    def answer(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if not is_htmx(request):
            return response
        if response.get("Location", "").startswith(f"{settings.LOGIN_URL}?"):
            return HttpResponse(status=401)
        if any(header in response for header in ("Location", "HX-Redirect", "HX-Refresh")):
            return response
        if waiting := list(get_messages(request)):
            toasts = [
                {"level": message.level_tag, "text": str(message)[:LONGEST_TOAST]}
                for message in waiting[-MOST_TOASTS:]
            ]
            trigger_client_event(response, "toasts", {"toasts": toasts})
        return response

    return answer


def own_time_zone(get_response: Handler) -> Handler:
    def answer(request: HttpRequest) -> HttpResponse:
        try:
            zone = ZoneInfo(getattr(request.user, "time_zone", "UTC"))
        except (ZoneInfoNotFoundError, ValueError):
            zone = ZoneInfo("UTC")
        with timezone.override(zone):
            return get_response(request)

    return answer
