"""One run: what it is doing, and the ways to get it moving."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from dashboard.views.access import fetch, submitted_ids, user_of
from dashboard.views.agents.forms import ReplyForm
from dashboard.views.panels import render_panel
from dashboard.views.posting import refusals, reporting
from dashboard.views.runs.panel import decision_context, stretches_of
from dashboard.views.runs.starting import ResumeForm, StartForm
from stalework.models import Bead, Role, Run
from stalework.services.refusals import RefusedError
from stalework.services.runs import commands
from stalework.services.runs.mail import reply_to_run


def _find(request: HttpRequest, pk: int, role: str) -> Run:
    return fetch(request, Run.objects.select_related("project", "machine", "agent"), pk, role)


def _context(request: HttpRequest, run: Run, form: ReplyForm) -> dict[str, Any]:
    return decision_context(request, run, form, timezone.now()) | {"stretches": stretches_of(run)}


def _render(request: HttpRequest, run: Run, form: ReplyForm, status: int = 200) -> HttpResponse:
    context = _context(request, run, form)
    return render_panel(request, "runs/panel.html", context, title=run.title, status=status)


@require_safe
def show(request: HttpRequest, pk: int) -> HttpResponse:
    return _render(request, _find(request, pk, Role.VIEWER), ReplyForm())


@require_safe
@never_cache
def parts(request: HttpRequest, pk: int) -> HttpResponse:
    """What an open panel draws again, or 204 if its machine has told nothing `after` an event.

    `seen` is the question with which the panel was opened.
    """
    run = _find(request, pk, Role.VIEWER)
    if request.GET.get("after") == str(run.machine.last_number):
        return HttpResponse(status=204)
    is_unseen = request.GET.get("seen") != str(run.question_number)
    context = _context(request, run, ReplyForm()) | {"is_unseen": is_unseen}
    return render(request, "runs/parts.html", context)


@require_POST
def reply(request: HttpRequest, pk: int) -> HttpResponse:
    run, form = _find(request, pk, Role.REVIEWER), ReplyForm(request.POST)
    if form.is_valid():
        with refusals(form):
            text, seen = form.cleaned_data["text"], form.cleaned_data["question_number"]
            reply_to_run(
                run, text=text, by=user_of(request), now=timezone.now(), seen_question=seen
            )
            messages.success(request, "Your message is queued.")
            return redirect("run", pk)
    return _render(request, run, form, 422)


@require_POST
def decide(request: HttpRequest, pk: int) -> HttpResponse:
    run, action = _find(request, pk, Role.REVIEWER), request.POST.get("action", "")
    by, now = user_of(request), timezone.now()
    with reporting(request, f"{action.capitalize()} is on its way to {run.machine.name}."):
        match action:
            case "stop":
                commands.stop_run(run, by=by, now=now)
            case "resume":
                if not (form := ResumeForm(request.POST)).is_valid():
                    raise RefusedError(f"Your message: {form.errors['text'][0]}")
                commands.resume_run(run, text=form.cleaned_data["text"], by=by, now=now)
            case "approve" | "deny":
                # A form that names no request answers none.
                [seen, *_] = submitted_ids(request, "question_number") or [0]
                approve = action == "approve"
                commands.answer_request(run, approve=approve, by=by, now=now, seen_question=seen)
            case _:
                raise BadRequest("The action is one of stop, resume, approve, deny.")
    return redirect("run", pk)


@require_POST
def start(request: HttpRequest, pk: int) -> HttpResponse:
    bead = fetch(request, Bead.objects.select_related("project"), pk, Role.REVIEWER)
    form = StartForm(request.POST)
    with reporting(request, f"An agent is being started on {bead.key}."):
        if not form.is_valid():
            name, [problem, *_] = next(iter(form.errors.items()))
            raise RefusedError(f"{form[name].label}: {problem}")
        asked = form.cleaned_data
        commands.start_agent(
            bead,
            by=user_of(request),
            now=timezone.now(),
            text=asked["text"],
            program=asked["program"],
            seen_version=asked["version"],
        )
    return redirect("bead", pk)
