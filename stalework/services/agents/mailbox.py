"""Messages to agents, and their answers."""

from datetime import datetime

from django.db import transaction

from stalework.models import Agent, Bead, Message
from stalework.models.carriers import REPLY
from stalework.queries.runs.reach import addressee
from stalework.rules.causes import Cause
from stalework.services import history
from stalework.services.beads.verdicts import review_beads
from stalework.services.escalations.under_way import set_under_way
from stalework.services.goals import receipts
from stalework.services.refusals import ConflictError, RefusedError, lock_project
from stalework.services.runs.mail import reply_to_run
from stalework.services.schedule import request_patrol


def send_message(
    agent: Agent, *, kind: str, text: str, by: object, now: datetime, bead: Bead | None = None
) -> Message:
    history.touch(agent.project_id)
    message = Message(agent=agent, kind=kind, text=text, by=str(by), at=now, bead=bead)
    if kind == Message.Kind.REPLY and agent.question:
        message.question, message.question_number = agent.question, agent.question_number
    message.save()
    return message


@transaction.atomic
def reply_to_agent(
    agent: Agent,
    *,
    text: str,
    by: object,
    now: datetime,
    bead: Bead | None = None,
    seen_question: int | None = None,
) -> Message:
    """A person's word to an agent. To one that waits, it is the decision that it waited for.

    `seen_question` is the number of the question that the person saw, or 0 if they saw none.
    """
    if not text.strip():
        raise RefusedError("Write a reply first.", field="text")
    lock_project(agent.project_id)
    agent.refresh_from_db()
    if seen_question not in (None, agent.open_question_number):
        asks = f'now asks "{agent.question}"' if agent.question else "no longer waits for a reply"
        raise ConflictError(
            f"Nothing was sent, because {agent} {asks}. Check your text, and send it again."
        )
    if not agent.question and (run := addressee(agent, bead, now)):
        return reply_to_run(run, text=text, by=by, now=now, bead=bead)
    history.record(bead or agent, "replied", text, by=by, now=now)
    reply = send_message(agent, kind=Message.Kind.REPLY, text=text, by=by, now=now, bead=bead)
    if agent.question:
        waiting = Bead.objects.in_progress(agent.project).filter(
            assignee=agent.name, cause=Cause.WAITING
        )
        set_under_way(REPLY, dict.fromkeys([*waiting, agent], reply), by=by, now=now)
    request_patrol(agent.project_id, now=now)  # It runs the ping command.
    return reply


def collect_messages(agent: Agent, *, now: datetime) -> list[Message]:
    """Hand over what is queued, oldest first. A run's mail goes only to its machine."""
    queued = Message.objects.queued().filter(agent=agent, run=None)
    if messages := list(queued.select_related("bead").order_by("pk")):
        mark_delivered(messages, now=now)
        history.touch(agent.project_id)
    return messages


def mark_delivered(messages: list[Message], *, now: datetime) -> None:
    queued = Message.objects.queued().filter(pk__in=[m.pk for m in messages])
    queued.update(state=Message.State.DELIVERED, delivered_at=now, error="")
    for message in messages:
        message.state, message.delivered_at = Message.State.DELIVERED, now
    receipts.after_delivery(messages)


@transaction.atomic
def answer_message(message: Message, *, text: str, now: datetime) -> Message:
    agent = message.agent
    lock_project(agent.project_id)
    message.refresh_from_db()
    if message.state == Message.State.ANSWERED:
        if message.answer == text:
            return message
        raise ConflictError("This message already has an answer.")
    message.state, message.answer, message.answered_at = Message.State.ANSWERED, text, now
    message.delivered_at = message.delivered_at or now
    message.save()
    bead = message.bead
    history.record(bead or agent, "answered", text, by=agent, now=now)
    if bead and message.kind == Message.Kind.PING and bead.assignee == agent.name:
        _count_reply(bead, now)
    return message


def _count_reply(bead: Bead, now: datetime) -> None:
    """A reply is activity, but an agent cannot keep a bead for ever on replies alone."""
    if not bead.replied_at or bead.state().worked_at > bead.replied_at:
        bead.reply_streak = 0
    if bead.reply_streak < bead.project.policy.patrol.max_ping_replies:
        bead.replied_at, bead.reply_streak = now, bead.reply_streak + 1
    bead.ping_answered_at = now
    bead.save(update_fields=["replied_at", "reply_streak", "ping_answered_at"])
    review_beads([bead], now=now, resolution=f"{bead.assignee} answered a ping")
