"""Requesting a consultation about one item, or about each of a selection of gaps."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from dashboard.views.access import fetch, user_of
from dashboard.views.consultations.forms import PromptsForm, RequestForm
from dashboard.views.gaps.selection import selected_gaps, versions_seen
from dashboard.views.panels import is_htmx, render_panel
from dashboard.views.posting import form_page, posted, refusals, status_of
from stalework.consult.condensing import estimate_tokens
from stalework.models import Consultation, Gap, Goal, Role
from stalework.queries.consultations import choose_consultant, prompt_for
from stalework.rules.verdict import counted
from stalework.services.consultations import request_consultation
from stalework.services.refusals import RefusedError


@form_page
def consult_gaps(request: HttpRequest) -> HttpResponse:
    gaps, now = selected_gaps(request), timezone.now()
    form = PromptsForm(posted(request), gaps=gaps)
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
    template = "consultations/request_many.html" if gaps else "gaps/selection.html"
    status = 422 if form.is_bound else 200
    return render_panel(request, template, context, title="Request consultations", status=status)


@transaction.atomic
def _request_all(request: HttpRequest, gaps: list[Gap], form: PromptsForm) -> None:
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


@form_page
def consult_goal(request: HttpRequest, pk: int) -> HttpResponse:
    return _request(request, fetch(request, Goal.objects.all(), pk, Role.REVIEWER))


@form_page
def consult_gap(request: HttpRequest, pk: int) -> HttpResponse:
    return _request(request, fetch(request, Gap.objects.all(), pk, Role.REVIEWER))


def _request(request: HttpRequest, item: Goal | Gap) -> HttpResponse:
    now = timezone.now()
    if request.method != "POST":
        form = RequestForm(initial={"prompt": prompt_for(item), "version": item.version})
    else:
        if (form := RequestForm(request.POST)).is_valid():
            with refusals(form):
                consultation = request_consultation(
                    item,
                    prompt=form.cleaned_data["prompt"],
                    ask_person=request.POST.get("ask") != "model",
                    seen_version=form.cleaned_data["version"],
                    by=user_of(request),
                    now=now,
                )
                messages.success(request, "Consultation requested.")
                return redirect("consultation", consultation.pk)
            item.refresh_from_db()
            form.move_to(item.version)
    context = {
        "item": item,
        "form": form,
        "choice": choose_consultant(item.project, now),
        "waiting": item.consultations.filter(state=Consultation.State.WAITING).last(),
        "tokens": estimate_tokens(form["prompt"].value() or ""),
    }
    template, status = "consultations/request.html", status_of(form)
    return render_panel(request, template, context, title="Request consultation", status=status)
