"""Acknowledge, snooze, assign, comment on and reopen escalations, one or many at a time."""

from collections.abc import Collection
from typing import Any

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from dashboard.views.access import fetch, may_decide, user_of
from dashboard.views.escalations.forms import SNOOZES, ActionForm
from dashboard.views.escalations.selection import group_url, selected_escalations
from dashboard.views.panels import is_htmx
from dashboard.views.posting import refusals, status_of
from stalework.forms import seen_versions
from stalework.models import Escalation, Role, User
from stalework.models.escalations import UNDER_WAY
from stalework.rules.durations import format_duration
from stalework.rules.verdict import counted
from stalework.services.escalations import decisions

COMMENTS_SHOWN = 3


def reviewers_of(project_ids: Collection[int]) -> QuerySet[User]:
    """Who can be asked to decide in these projects."""
    members = Q(
        memberships__project__in=project_ids, memberships__role__in=Role.at_least(Role.REVIEWER)
    )
    return User.objects.filter(members, is_active=True).distinct().order_by("email")


def controls_context(request: HttpRequest, escalation: Escalation) -> dict[str, Any]:
    comments = escalation.events.filter(action="commented").order_by("-pk")
    return {
        "escalation": escalation,
        "going": escalation.under_way,
        "can_decide": may_decide(request, escalation),
        "people": reviewers_of([escalation.project_id]),
        "comments": comments[:COMMENTS_SHOWN],
        "snoozes": SNOOZES,
    }


def _carry_out(
    chosen: list[Escalation], asked: dict[str, Any], by: User, seen: dict[int, int]
) -> str:
    """Do what was asked, and say what was done."""
    now, what = timezone.now(), counted(len(chosen), "escalation")
    match asked["action"]:
        case "acknowledge":
            decisions.acknowledge(chosen, by=by, now=now, seen_versions=seen)
            return f"Acknowledged {what}."
        case "snooze":
            decisions.snooze(chosen, duration=asked["duration"], by=by, now=now, seen_versions=seen)
            return f"Snoozed {what} for {format_duration(asked['duration'])}."
        case "assign":
            decisions.assign(chosen, to=asked["to"], by=by, now=now, seen_versions=seen)
            return f"Assigned {what} to {asked['to'] or 'nobody'}."
        case "comment":
            decisions.comment(chosen, text=asked["text"], by=by, now=now)
            return f"Commented on {what}."
        case _:
            decisions.reopen(chosen, by=by, now=now, seen_versions=seen)
            return f"Reopened {what}."


@require_POST
def act(request: HttpRequest) -> HttpResponse:
    """A panel's controls are drawn again. The bulk bar, and a refusal, only get a message."""
    chosen = list(selected_escalations(request, Role.REVIEWER))
    form = ActionForm(request.POST, people=reviewers_of({each.project_id for each in chosen}))
    seen = seen_versions(",".join(request.POST.getlist("version")))
    if not chosen:
        form.add_error(None, "Nothing is selected, or it has changed since. Select it again.")
    if form.is_valid():
        with refusals(form):
            messages.success(request, _carry_out(chosen, form.cleaned_data, user_of(request), seen))
    if form.errors:
        messages.error(request, form.problem)
    if not is_htmx(request):
        return redirect("escalation", chosen[0].pk) if len(chosen) == 1 else redirect("inbox")
    if form.errors or "controls" not in request.POST:
        return HttpResponse(status=status_of(form), headers={"HX-Reswap": "none"})
    chosen[0].refresh_from_db()
    if group := request.POST.get("group"):
        return redirect(
            group_url(group, state=UNDER_WAY if chosen[0].under_way else chosen[0].state)
        )
    context = controls_context(request, chosen[0])
    context["draft"] = "" if form.cleaned_data["action"] == "comment" else form.cleaned_data["text"]
    return render(request, "escalations/controls.html", context)


@require_safe
def controls(request: HttpRequest, pk: int) -> HttpResponse:
    context = controls_context(request, fetch(request, Escalation.objects.all(), pk))
    return render(request, "escalations/controls.html", context)
