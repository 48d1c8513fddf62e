"""Reading a consultation, answering it, and deciding about its advice."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from dashboard.views.access import fetch, may_decide, user_of
from dashboard.views.consultations.forms import AnswerForm, SeenForm
from dashboard.views.panels import is_htmx, render_panel
from dashboard.views.posting import refusals, reporting
from stalework.models import Consultation, Role
from stalework.services import consultations

DONE = {
    "retry": "The consultation is queued again.",
    "pass": "Passed to a person. The project's reviewers get an email.",
    "cancel": "The consultation is cancelled.",
    "approve": "The advice is now the goal's guidance.",
    "dismiss": "The advice is dismissed.",
}


@require_safe
def show(request: HttpRequest, pk: int) -> HttpResponse:
    consultation = fetch(request, Consultation.objects.all(), pk)
    if is_htmx(request) and request.GET.get("while") == consultation.state:
        # The panel is polling, and is left as it is until there is news.
        return HttpResponse(status=204)
    return _panel(
        request, consultation, AnswerForm(initial={"version": consultation.topic.version})
    )


@require_POST
def answer(request: HttpRequest, pk: int) -> HttpResponse:
    consultation = fetch(request, Consultation.objects.all(), pk, Role.REVIEWER)
    if (form := AnswerForm(request.POST)).is_valid():
        with refusals(form):
            consultation = consultations.answer_consultation(
                consultation,
                advice=form.advice(),
                seen_version=form.cleaned_data["version"],
                by=user_of(request),
                now=timezone.now(),
            )
            if consultation.use == Consultation.Use.GIVEN:
                messages.success(request, "Your advice is now the goal's guidance.")
                return redirect("goal", consultation.goal_id)
            messages.success(request, "Your advice is saved.")
            return redirect("consultation", pk)
        consultation = Consultation.objects.get(pk=pk)
        form.move_to(consultation.topic.version)
    return _panel(request, consultation, form, status=422)


@require_POST
def decide(request: HttpRequest, pk: int) -> HttpResponse:
    consultation = fetch(request, Consultation.objects.all(), pk, Role.REVIEWER)
    form = SeenForm(request.POST)
    if (action := request.POST.get("action", "")) not in DONE or not form.is_valid():
        raise Http404("There is no such decision.")
    with reporting(request, DONE[action]):
        consultations.DECISIONS[action](
            consultation,
            seen_version=form.cleaned_data["version"],
            by=user_of(request),
            now=timezone.now(),
        )
    return redirect("consultation", pk)


def _panel(
    request: HttpRequest, consultation: Consultation, form: AnswerForm, status: int = 200
) -> HttpResponse:
    is_advice = consultation.purpose == Consultation.Purpose.ADVICE
    can_decide = is_advice and may_decide(request, consultation)
    goal = consultation.goal
    context = {
        "consultation": consultation,
        "item": consultation.topic,
        "advice": consultation.advice,
        "can_decide": can_decide,
        "can_answer": can_decide and consultation.state in Consultation.NEEDS_PERSON,
        "newer_guidance": goal.guidance if goal and consultation.superseded else None,
        "form": form,
    }
    template = "consultations/panel.html"
    return render_panel(request, template, context, title=str(consultation), status=status)
