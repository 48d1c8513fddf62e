"""Agents: whether each is still there, its switches, and its mailbox."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from dashboard.views.access import fetch, may_decide, submitted_ids, user_of, visible_projects
from dashboard.views.agents.forms import SWITCHES, AgentFilter, ReplyForm
from dashboard.views.beads.views import render_bead
from dashboard.views.lists import ListPage
from dashboard.views.panels import render_panel
from dashboard.views.posting import refusals
from dashboard.views.runs.board import board_of
from stalework.models import Agent, Bead, Role, Run
from stalework.queries.agents.holders import liveness_of, with_beads_held
from stalework.queries.beads.explanations import agent_liveness
from stalework.services.agents.decisions import delete_agent, set_switches
from stalework.services.agents.mailbox import reply_to_agent
from stalework.services.refusals import RefusedError

SHOWN = 20


class AgentList(ListPage):
    template_name = "agents/list.html"
    filterset_class = AgentFilter
    sorts = {"name": ("name",), "contact": ("heartbeat_at",), "beads": ("-held", "name")}
    default_sort = "name"

    def get_queryset(self) -> QuerySet[Agent]:
        """Without those of which the board says all that is known."""
        is_hooked = Exists(Run.objects.filter(agent=OuterRef("pk")))
        is_plain = Q(heartbeat_at=None, **{f"is_{name}": False for name in SWITCHES})
        agents = Agent.objects.select_related("project").exclude(is_plain & Q(is_hooked))
        return with_beads_held(agents, visible_projects(self.request))

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        agents, now = context["page"].rows, timezone.now()
        judged = zip(agents, liveness_of(agents, now), strict=True)
        rows = [(agent, liveness, _switches(agent)) for agent, liveness in judged]
        return context | {"rows": rows, "board": board_of(context["filter"].runs(now), now)}


def _switches(agent: Agent) -> list[tuple[str, bool]]:
    return [(name, getattr(agent, f"is_{name}")) for name in SWITCHES]


def _find(request: HttpRequest, pk: int, role: str) -> Agent:
    return fetch(request, Agent.objects.select_related("project"), pk, role)


@require_safe
def show(request: HttpRequest, pk: int) -> HttpResponse:
    return _render(request, _find(request, pk, Role.VIEWER), ReplyForm())


def _render(request: HttpRequest, agent: Agent, form: ReplyForm, status: int = 200) -> HttpResponse:
    held = Bead.objects.in_progress(agent.project).filter(assignee=agent.name)
    form.ask_about(agent)
    context = {
        "agent": agent,
        "liveness": agent_liveness(agent, timezone.now()),
        "switches": _switches(agent),
        "beads": held.select_related("source", "run__machine").order_by("updated_at")[:SHOWN],
        "held": held.count(),
        "letters": agent.messages.select_related("bead").order_by("-pk")[:SHOWN],
        "reports": agent.heartbeats.order_by("-pk")[:5],
        "can_decide": may_decide(request, agent),
        "reply": form,
        "answer": agent.replies().last() if agent.question else None,
    }
    return render_panel(request, "agents/panel.html", context, title=agent.name, status=status)


@require_POST
def switch(request: HttpRequest, pk: int) -> HttpResponse:
    """The request names the position, so a second click from a stale page does not undo it."""
    agent = _find(request, pk, Role.REVIEWER)
    positions = {name: request.POST[name] for name in SWITCHES if name in request.POST}
    if not positions or not set(positions.values()) <= {"on", "off"}:
        raise BadRequest(f"Set one of {', '.join(SWITCHES)} to on or off.")
    switches = {f"is_{name}": position == "on" for name, position in positions.items()}
    set_switches(agent, by=user_of(request), now=timezone.now(), **switches)
    changes = ", ".join(f"{name} {position}" for name, position in positions.items())
    messages.success(request, f"{agent}: {changes}.")
    return redirect("agent", agent.pk)


@require_POST
def reply(request: HttpRequest, pk: int) -> HttpResponse:
    """Sent from the agent's panel, or from that of the bead which it names."""
    agent, form = _find(request, pk, Role.REVIEWER), ReplyForm(request.POST)
    ids = submitted_ids(request, "bead")
    bead = get_object_or_404(agent.project.beads, pk=ids[0]) if ids else None
    if form.is_valid():
        with refusals(form):
            text, seen = form.cleaned_data["text"], form.cleaned_data["question_number"]
            reply_to_agent(
                agent,
                text=text,
                by=user_of(request),
                now=timezone.now(),
                bead=bead,
                seen_question=seen,
            )
            messages.success(request, f"Your message is in the mailbox of {agent}.")
            return redirect("bead", bead.pk) if bead else redirect("agent", agent.pk)
    # Only the agent's own panel is sure to show its question, and with it what was typed.
    if bead and agent.question and bead.assignee == agent.name and bead.is_in_progress:
        return render_bead(request, bead, form, 422)
    return _render(request, agent, form, 422)


@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    agent = _find(request, pk, Role.REVIEWER)
    try:
        delete_agent(agent, by=user_of(request), now=timezone.now())
    except RefusedError as refusal:
        messages.error(request, str(refusal))
        return redirect("agent", pk)
    messages.success(request, f"{agent} was deleted.")
    return redirect("agents")
