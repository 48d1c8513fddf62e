"""Mail for runs. A machine is offered it until it says that the program has taken it."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import Q

from stalework.connect import wire
from stalework.models import Bead, Machine, Message, Run
from stalework.models.carriers import REPLY
from stalework.queries.runs.holding import beads_of
from stalework.queries.runs.reach import addressee, obstacle
from stalework.services import history
from stalework.services.escalations.under_way import set_under_way
from stalework.services.refusals import ConflictError, RefusedError, lock_project


@transaction.atomic
def reply_to_run(
    run: Run,
    *,
    text: str,
    by: object,
    now: datetime,
    bead: Bead | None = None,
    seen_question: int | None = None,
) -> Message:
    """The message's `error` says if it cannot arrive as things stand, and what to do instead.

    `seen_question` is the number of the question that the person saw, or 0 if they saw none.
    """
    if not text.strip():
        raise RefusedError("Write a reply first.", field="text")
    lock_project(run.project_id)
    run.refresh_from_db()
    if seen_question not in (None, run.open_question_number):
        asks = f'now asks "{run.question}"' if run.question else "no longer waits for a reply"
        raise ConflictError(
            f"Nothing was sent, because the run {asks}. Check your text, and send it again."
        )
    reply = Message(agent=run.agent, run=run, bead=bead, kind=Message.Kind.REPLY, text=text)
    reply.by, reply.at, reply.error = str(by), now, obstacle(run)
    if run.question:
        reply.question, reply.question_number = run.question, run.question_number
    reply.save()
    history.record(run, "replied", text, by=by, now=now)
    if not reply.error:
        set_under_way(REPLY, dict.fromkeys(with_its_beads(run), reply), by=by, now=now)
    return reply


def with_its_beads(run: Run) -> list[Run | Bead]:
    """All that a decision about this run is a decision about."""
    return [run, *run.project.beads.filter(key__in=beads_of([run])[run.pk])]


def explain_delays(run: Run) -> None:
    """After its state has changed."""
    queued = run.messages.queued()
    if run.has_ended:
        # These were for whoever works under its name.
        queued.filter(kind=Message.Kind.HANDOVER).update(run=None, error="")
    why = obstacle(run)
    queued.exclude(error=why).update(error=why)


def offer(machine: Machine, runs: Sequence[Run], *, now: datetime) -> list[wire.Mail]:
    """Mail for an agent's name becomes a run's here, so no sender has to know about runs."""
    if not runs:
        return []
    own = {run.pk: run for run in runs}
    theirs = Q(run__in=own) | Q(run=None, agent__in={run.agent_id for run in runs})
    offered = []
    # A reply to the question in a heartbeat is for whoever sent that.
    theirs &= Q(run__isnull=False) | Q(question_number=None)
    for message in Message.objects.queued().filter(theirs).order_by("pk"):
        if message.run_id is None:
            run = addressee(message.agent, message.bead, now)
            unaddressed = Message.objects.queued().filter(pk=message.pk, run=None)
            if not (run and run.pk in own and unaddressed.update(run=run, error=obstacle(run))):
                continue
            message.run_id = run.pk
            history.touch(machine.project_id)
        session = own[message.run_id].session
        offered.append(wire.Mail(id=message.pk, run=session, text=letter(message)))
    return offered


def letter(message: Message) -> str:
    return f"{message.get_kind_display()} from {message.by}: {message.wording}"
