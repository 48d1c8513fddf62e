"""Tells an open page whether it is out of date."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from dashboard.frame import revision_stamp


@require_safe
@never_cache
def pulse(request: HttpRequest) -> HttpResponse:
    """204 while the page that sent its stamp and deadline is still right, else the new frame."""
    try:
        is_trusted = timezone.now().timestamp() < int(request.GET.get("until", ""))
    except ValueError:
        is_trusted = False
    if is_trusted and request.GET.get("stamp") == revision_stamp(request):
        return HttpResponse(status=204)
    return render(request, "parts/frame.html")
