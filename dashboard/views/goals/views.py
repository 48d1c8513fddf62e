"""A goal's panel, and the decisions that are made in it."""

from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.db.models import prefetch_related_objects
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from dashboard.views.access import fetch, may_decide, user_of
from dashboard.views.fields import VersionedForm
from dashboard.views.goals.chart import lay_out
from dashboard.views.goals.forms import DecisionForm, GuidanceForm
from dashboard.views.lists import paginate
from dashboard.views.panels import render_panel
from dashboard.views.posting import refusals
from stalework.consult.items import join_items
from stalework.models import Change, Consultation, Goal, Role
from stalework.queries.goals import connected_run, ladder_step
from stalework.rules.causes import Cause
from stalework.rules.verdict import Level
from stalework.services import consultations
from stalework.services.goals import decisions

ITERATIONS_SHOWN = 10
CHANGES_SHOWN = 3
TOLD_BY_VERDICT = {
    ("consult", Cause.STUCK),
    ("rediscover", Cause.REDISCOVERY),
    ("wait", Cause.QUIET),
}
"""The steps of the ladder whose reason the goal's verdict gives already."""


@dataclass(frozen=True)
class Action:
    button: str
    meaning: str
    done: str


ACTIONS = {
    "rediscover": Action(
        "Send to re-discovery",
        "The loop is told to stop fixing and question the goal itself. Your note goes with that.",
        "Sent to re-discovery.",
    ),
    "continue": Action(
        "Let it continue",
        "The loop goes on as it is. Iterations are counted toward the threshold from here.",
        "The goal continues.",
    ),
    "defer": Action(
        "Defer the goal",
        "It leaves the inbox, and comes back if its loop does not stop. Say why.",
        "Deferred.",
    ),
    "stop": Action(
        "Stop the loop",
        "Its agent is ended within seconds. Starting the loop again goes on from the same count.",
        "The loop is told to stop.",
    ),
    "resume": Action("Resume the goal", "It is watched again, counting from here.", "Resumed."),
    "guidance": Action(
        "Save guidance", "The loop gets this for its next iteration.", "Guidance saved."
    ),
    "withdraw": Action(
        "Withdraw guidance",
        "The loop is told not to follow it. The consultation itself is kept.",
        "Guidance withdrawn.",
    ),
}
_STOP_IN_FILES = Action(
    "Stop the loop",
    "Stalework changes the loop's file, so that it ends after the current iteration.",
    "The stop is on its way to the loop's file.",
)
_FORMS: dict[str, type[VersionedForm]] = {"guidance": GuidanceForm, "withdraw": VersionedForm}


@require_safe
def show(request: HttpRequest, pk: int) -> HttpResponse:
    goal = fetch(request, Goal.objects.select_related("project"), pk)
    action = request.GET.get("action", "")
    if action not in (*_choices(goal), *_FORMS):  # As on a reload, once the decision is made.
        return _panel(request, goal)
    guidance = goal.guidance or {}
    initial = {**guidance, "steps": join_items(guidance.get("steps", [])), "version": goal.version}
    return _panel(request, goal, action, _FORMS.get(action, DecisionForm)(initial=initial))


@require_POST
def decide(request: HttpRequest, pk: int) -> HttpResponse:
    goal = fetch(request, Goal.objects.select_related("project"), pk, Role.REVIEWER)
    if (action := request.POST.get("action", "")) not in ACTIONS:
        raise Http404("There is no such decision.")
    services: dict[str, Any] = {
        **decisions.DECISIONS,
        "guidance": consultations.edit_guidance,
        "withdraw": consultations.withdraw_guidance,
    }
    form = _FORMS.get(action, DecisionForm)(request.POST)
    if form.is_valid():
        typed = dict(form.cleaned_data)
        seen = typed.pop("version")
        with refusals(form):
            by, now = user_of(request), timezone.now()
            services[action](goal, **typed, seen_version=seen, by=by, now=now)
            messages.success(request, _action(goal, action).done)
            return redirect("goal", goal.pk)
        goal.refresh_from_db()
        form.move_to(goal.version)
    return _panel(request, goal, action, form, status=422)


def _choices(goal: Goal) -> dict[str, str]:
    """The labels of the decisions that can be made now."""
    goes_on, is_open = goal.cause == Cause.DEFERRED, not (goal.deferred_at or goal.has_ended)
    offers = {
        "resume": ("Resume", goal.deferred_at),
        "rediscover": ("Re-discover", is_open),
        "continue": ("Continue", is_open and goal.level == Level.STALE and not goal.checkpoint),
        "stop": ("Stop", (is_open and goal.runner) or ((is_open or goes_on) and goal.can_stop)),
        "defer": ("Defer again" if goes_on else "Defer", is_open or goes_on),
        "guidance": ("Write guidance", is_open and not goal.guidance),
    }
    return {name: label for name, (label, is_offered) in offers.items() if is_offered}


def _action(goal: Goal, name: str) -> Action:
    return _STOP_IN_FILES if name == "stop" and goal.gauge else ACTIONS[name]


def _panel(
    request: HttpRequest,
    goal: Goal,
    action: str = "",
    form: VersionedForm | None = None,
    status: int = 200,
) -> HttpResponse:
    prefetch_related_objects([goal], "iterations", "consultations")
    iterations = list(goal.iterations.all())
    consulted_at = [
        each.iteration for each in goal.consultations.all() if each.state not in Consultation.VOID
    ]
    changes = goal.change_set.exclude(state=Change.State.CANCELLED)
    step = ladder_step(goal, timezone.now())
    is_told = (step.action, goal.cause) in TOLD_BY_VERDICT
    context = {
        "goal": goal,
        "step": step,
        "run": connected_run(goal, timezone.now()) if goal.advice_note else None,
        "better": goal.state().better,
        "shows_step": not goal.has_ended and not is_told,
        "chart": lay_out(iterations, goal.target, consulted_at),
        "iterations": paginate(request, iterations[::-1], ITERATIONS_SHOWN),
        "consultations": goal.consultations.all(),
        "changes": changes.order_by("-pk")[:CHANGES_SHOWN],
        "can_decide": may_decide(request, goal),
        "choices": _choices(goal),
        "action": action,
        "chosen": action and _action(goal, action),
        "form": form,
    }
    return render_panel(request, "goals/panel.html", context, title=goal.title, status=status)
