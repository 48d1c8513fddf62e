"""Answers that go into the side panel, or stand alone as a page."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.cache import patch_vary_headers

_ANY = 10**15


@cache
def _pattern(route: str, *stand_in: int) -> str:
    return reverse(route, args=stand_in)


def address(route: str, pk: int | None = None) -> str:
    """Many times quicker than `reverse`, which each row of a list would call."""
    if pk is None:
        return _pattern(route)
    return _pattern(route, _ANY).replace(str(_ANY), str(pk))


def is_htmx(request: HttpRequest) -> bool:
    return bool(getattr(request, "htmx", False))


def render_panel(
    request: HttpRequest,
    template: str,
    context: Mapping[str, Any],
    *,
    title: str = "",
    status: int = 200,
) -> HttpResponse:
    """The panel's content alone for HTMX, and a whole page around it for anyone else."""
    if is_htmx(request):
        response = render(request, template, context, status=status)
    else:
        page = {**context, "panel_template": template, "panel_title": title}
        response = render(request, "panel_page.html", page, status=status)
    patch_vary_headers(response, ["HX-Request"])
    return response
