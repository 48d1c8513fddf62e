"""One bead: the evidence, what happens next, and what a reviewer can do about it."""

from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_safe

from dashboard.views.access import fetch, may_decide
from dashboard.views.agents.forms import ReplyForm
from dashboard.views.panels import render_panel
from dashboard.views.runs.panel import decision_context
from dashboard.views.runs.starting import start_context
from stalework.models import Agent, Bead, Message
from stalework.queries.beads.explanations import explain

SHOWN = 10


@require_safe
def show(request: HttpRequest, pk: int) -> HttpResponse:
    bead = fetch(request, Bead.objects.select_related("project", "source", "run__machine"), pk)
    return render_bead(request, bead, ReplyForm())


def render_bead(
    request: HttpRequest, bead: Bead, reply: ReplyForm, status: int = 200
) -> HttpResponse:
    now, source = timezone.now(), bead.source
    can_decide = may_decide(request, bead)
    is_movable = not bead.gone_at and not bead.is_finished
    agent = Agent.objects.filter(project=bead.project, name=bead.assignee).first()
    if agent:
        reply.ask_about(agent)
    context = {
        "bead": bead,
        "explanation": explain(bead, now),
        "agent": agent,
        "run": bead.run,
        "answer": agent.replies().last() if agent and agent.question else None,
        "is_unreadable": source is not None and source in bead.project.sources.on_hold(),
        "is_late": bool(source and source.is_late(now)),
        "signs": _signs(bead),
        "comments": bead.latest_comments[::-1],
        "changes": bead.change_set.order_by("-pk")[:SHOWN],
        "letters": _letters(bead, agent).select_related("agent").order_by("-pk")[:SHOWN],
        "can_decide": can_decide,
        "can_move": can_decide and is_movable and bead.pending_assignee is None,
        "reply": reply,
    }
    if bead.run:
        # Its run is who is asked, whatever else goes by the assignee's name.
        context |= decision_context(request, bead.run, ReplyForm(), now) | {
            "letters": context["letters"]
        }
    context |= start_context(bead, now)
    title = bead.title or bead.key
    return render_panel(
        request, "beads/panel.html", context | _relatives(bead), title=title, status=status
    )


def _letters(bead: Bead, holder: Agent | None) -> QuerySet[Message]:
    """Its own, and the replies to its holder's latest question, wherever those were written."""
    theirs = holder.replies().filter(bead=None) if holder else Message.objects.none()
    return Message.objects.filter(Q(bead=bead) | Q(pk__in=theirs))


def _signs(bead: Bead) -> list[tuple[str, Any]]:
    """Each moment that the rules weigh, latest first."""
    signs = {
        "Updated": bead.updated_at,
        "Comment": bead.commented_at,
        "Commit": bead.committed_at,
        "Work on a child": bead.descendant_activity_at,
        "Reassigned": bead.reassigned_at,
        "Pinged": bead.pinged_at,
        "Ping answered": bead.ping_answered_at,
        "Lease renewed": bead.heartbeat_at,
        "Lease ends": bead.lease_expires_at,
    }
    known = [(label, moment) for label, moment in signs.items() if moment]
    return sorted(known, key=lambda sign: sign[1], reverse=True)


def _relatives(bead: Bead) -> dict[str, Any]:
    named = bead.project.beads.filter(key__in=[*bead.waiting, bead.blocked_by])
    found = {each.key: each for each in named.only("project", "key", "title")}
    waiting = [found[key] for key in bead.waiting if key in found]
    return {
        "waiting": waiting,
        "more_waiting": bead.holds_up - len(waiting),
        "blocker": found.get(bead.blocked_by),
    }
