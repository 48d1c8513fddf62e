"""Consultations about a selection of gaps, each with a prompt of its own."""

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods

from dashboard.views.gaps.selection import selected_gaps, versions_seen
from dashboard.views.goals.forms import Prose
from dashboard.views.panels import is_htmx, refusals, render_panel
from stalework.models import Gap
from stalework.queries.consultations import choose_consultant, prompt_for
from stalework.rules.verdict import counted
from stalework.services.consultations import request_consultation
from stalework.services.refusals import RefusedError


@require_http_methods(["GET", "HEAD", "POST"])
def consult(request: HttpRequest) -> HttpResponse:
    gaps, now = selected_gaps(request), timezone.now()
    form = forms.Form(request.POST if request.method == "POST" else None)
    for gap in gaps:
        form.fields[f"prompt_{gap.pk}"] = Prose(
            f"Prompt for {gap.key} in {gap.spec}", rows=6, required=True, initial=prompt_for(gap)
        )
    if gaps and form.is_valid():
        with refusals(form):
            _request_all(request, gaps, form)
            done = f"{counted(len(gaps), 'consultation')} requested"
            messages.success(request, f"{done}.")
            if not is_htmx(request):
                return redirect("consultations")
            results = [(gap, None) for gap in gaps]
            return render(request, "gaps/decided.html", {"done": done, "results": results})
    projects = {gap.project for gap in gaps}
    context = {
        "gaps": gaps,
        "form": form,
        "has_model": any(choose_consultant(project, now).is_model for project in projects),
    }
    template = "gaps/consult.html" if gaps else "gaps/selection.html"
    status = 422 if form.is_bound else 200
    return render_panel(request, template, context, title="Request consultations", status=status)


@transaction.atomic
def _request_all(request: HttpRequest, gaps: list[Gap], form: forms.Form) -> None:
    seen = versions_seen(request)
    for gap in sorted(gaps, key=lambda gap: gap.project_id):
        try:
            request_consultation(
                gap,
                prompt=form.cleaned_data[f"prompt_{gap.pk}"],
                ask_person=request.POST.get("ask") != "model",
                seen_version=seen.get(gap.pk),
                by=request.user,
                now=timezone.now(),
            )
        except RefusedError as refusal:
            raise RefusedError(f"{gap.key}: {refusal}") from refusal
