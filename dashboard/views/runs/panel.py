"""What a run's panel shows. The panel of a bead that it holds shows the first half too."""

from datetime import datetime
from itertools import groupby
from typing import Any

from django.http import HttpRequest

from dashboard.views.access import may_decide
from dashboard.views.agents.forms import ReplyForm
from dashboard.views.runs.shown import shown_runs
from stalework.forms import LONGEST_NOTE
from stalework.models import Command, Message, Run, Step

LETTERS_SHOWN = 10
STEPS_SHOWN = 60


def decision_context(
    request: HttpRequest, run: Run, reply: ReplyForm, now: datetime
) -> dict[str, Any]:
    [shown] = shown_runs([run], now)
    reply.ask_about(run)
    letters = list(run.messages.order_by("-pk")[:LETTERS_SHOWN])
    latest = next((each for each in letters if each.kind == Message.Kind.REPLY), None)
    command = run.commands.exclude(action=Command.Action.START).order_by("pk").last()
    is_commanded = bool(command and is_pending(command, now))
    is_news = bool(command and (command.settled_at or now) >= run.state_since)
    return {
        "run": run,
        "shown": shown,
        "can_decide": may_decide(request, run),
        "reply": reply,
        "longest_note": LONGEST_NOTE,
        "letters": letters,
        "latest_letter": latest,
        "command": command if is_news else None,
        "is_commanded": is_commanded,
    }


def is_pending(command: Command, now: datetime) -> bool:
    return command.state == Command.State.QUEUED and command.expires_at > now


def stretches_of(run: Run) -> list[tuple[Step, int]]:
    """Its latest steps, each with how often it came in a row."""
    steps = run.steps.order_by("-pk")[:STEPS_SHOWN]
    alike = groupby(steps, lambda step: (step.kind, step.tool, step.line, step.failure))
    return [(first, 1 + len(rest)) for _, (first, *rest) in alike]
