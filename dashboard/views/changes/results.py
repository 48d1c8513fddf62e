"""What has become of the changes to beads that one action asked for."""

from collections import Counter

from django import forms
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from dashboard.views.access import fetch, visible_projects
from dashboard.views.panels import is_htmx, render_panel
from stalework.models import Change
from stalework.rules.verdict import counted


class Extent(forms.Form):
    last = forms.IntegerField(min_value=1, max_value=10**18, required=False)
    refused = forms.IntegerField(min_value=0, max_value=10**6, required=False)
    """Those that were refused at once, and so have no change."""


@require_safe
def follow(request: HttpRequest, pk: int) -> HttpResponse:
    """The result panel asks for this again until nothing is pending."""
    first = fetch(request, Change.objects.filter(kind="bead"), pk)
    extent = Extent(request.GET)
    if not extent.is_valid():
        raise BadRequest("That is not the address of a result. Open the beads themselves.")
    together = Change.objects.filter(
        pk__range=(pk, extent.cleaned_data["last"] or pk), kind="bead", by=first.by, at=first.at
    )
    visible = together.filter(project__in=visible_projects(request))
    changes = sorted(
        visible.select_related("bead", "project").defer("bead__description").order_by("pk"),
        key=lambda each: not (each.failing or each.state == Change.State.REFUSED),
    )
    states = Counter(each.state for each in changes)
    states += Counter({Change.State.REFUSED.value: extent.cleaned_data["refused"] or 0})
    parts = ", ".join(f"{size} {state}" for state, size in sorted(states.items()))
    context = {
        "changes": changes,
        "summary": f"{counted(states.total(), 'bead')}: {parts}",
        "has_trouble": states[Change.State.REFUSED] or any(each.failing for each in changes),
        "follow_url": request.get_full_path() if states[Change.State.PENDING] else "",
    }
    if is_htmx(request):
        return render(request, "changes/followed.html", context | {"is_update": True})
    return render_panel(request, "changes/results.html", context, title="Changes to beads")
