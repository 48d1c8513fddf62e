"""Takes the events of one report to their runs, and stores them together."""

from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet

from stalework.connect import wire
from stalework.models import Bead, Claim, Command, Machine, Message, Run, RunSession
from stalework.queries.prepared import Ids, prepared
from stalework.rules.run_moves import Happening, Move
from stalework.rules.run_states import State
from stalework.rules.verdict import Level
from stalework.services.agents.enlisting import find_agents
from stalework.services.agents.mailbox import mark_delivered
from stalework.services.batches import assign
from stalework.services.runs import commands, mail
from stalework.services.runs.claims import note_work
from stalework.services.runs.idleness import settle_idle
from stalework.services.runs.timeline import LONGEST_NAME, Timeline, save_timelines

LONGEST_PROGRAM = 32


@prepared
def _live(machine: Ids) -> QuerySet[Run]:
    run = OuterRef("pk")
    doubtful = Bead.objects.filter(~Q(level=Level.OK) | Q(due_at=None), run=run)
    asked = Claim.objects.standing().filter(run=run, confirmed_at=None)
    return (
        Run.objects.live()
        .filter(machine__in=machine)
        .annotate(
            has_mail=Exists(Message.objects.filter(run=run, acted_at=None)),
            is_in_doubt=Exists(doubtful) | Exists(asked),
        )
    )


class Intake:
    """The runs that one report names. Those of other machines are left alone."""

    def __init__(self, machine: Machine, now: datetime) -> None:
        self.machine, self.project, self.now = machine, machine.project, now
        self.timelines: dict[int, Timeline] = {}
        self.sessions: dict[str, Run | None] = {run.session: run for run in _live([machine.pk])}
        self.has_receipts = False
        self.has_news = False
        """More than tool calls, which only the pages that show them have to hear of."""

    def take(self, event: wire.Event, at: datetime) -> None:
        self.has_news |= not isinstance(event, wire.ToolBegan | wire.ToolEnded)
        if isinstance(event, wire.Located):
            self._locate(event, at)
        elif isinstance(event, wire.Delivered):
            own = Message.objects.queued().filter(pk=event.message, run__machine=self.machine)
            mark_delivered(list(own), now=at)
            self.has_receipts = True
        elif isinstance(event, wire.Obeyed):
            self._obeyed(event, at)
        elif timeline := self._timeline(self._find(event.run)):
            before = timeline.run.state
            timeline.take(event, at)
            self.has_news |= timeline.run.state != before

    def save(self) -> list[int]:
        """Gives the runs that have to be judged again. Most have only worked on."""
        timelines = self.timelines.values()
        save_timelines(timelines)
        for timeline in timelines:
            if timeline.has_mail:
                mail.explain_delays(timeline.run)
        # A project that expects so many agents at work has to count them again.
        is_counted = self.has_news and self.project.policy.agents.expected
        worked = [each.run for each in timelines if each.has_only_worked and not is_counted]
        settle_idle([run for run in worked if run.state == State.READY])
        note_work(worked)
        return [each.run.pk for each in timelines if each.run not in worked]

    def _find(self, session: str) -> Run | None:
        if session not in self.sessions:
            self.sessions[session] = self.project.runs.named(session).first()
        return self.sessions[session]

    def _timeline(self, run: Run | None) -> Timeline | None:
        if run is None or run.machine_id != self.machine.pk:
            return None
        if run.pk not in self.timelines:
            # Of a run that was found by another way, neither is known.
            has_mail, is_in_doubt = (getattr(run, n, True) for n in ("has_mail", "is_in_doubt"))
            self.timelines[run.pk] = Timeline(run, has_mail=has_mail, is_in_doubt=is_in_doubt)
        return self.timelines[run.pk]

    def _succeeds(self, other: Machine) -> bool:
        """Whether this is that checkout, connected again after it gave its token up or lost it."""
        is_alike = (other.name, other.folder) == (self.machine.name, self.machine.folder)
        return other != self.machine and is_alike and other.is_disconnected

    def _locate(self, event: wire.Located, at: datetime) -> None:
        known = self._find(event.run)
        if known and self._succeeds(known.machine):
            known.machine = self.machine
            known.save(update_fields=["machine"])
        timeline = self._timeline(known or self._find(event.continues))
        if not event.run or (known and not timeline):
            return
        name = event.agent.strip()[:LONGEST_NAME] or event.program[:LONGEST_PROGRAM] or "agent"
        times = dict.fromkeys(("started_at", "state_since", "active_at"), at)
        new = Run(project=self.project, machine=self.machine, key=event.run, **times)
        run = timeline.run if timeline else new
        assign(run, session=event.run, program=event.program[:LONGEST_PROGRAM])
        assign(run, folder=event.folder[: wire.LONGEST_MESSAGE], unpushed=event.unpushed)
        assign(run, branch=event.branch[:LONGEST_NAME], attach=event.attach[: wire.LONGEST_MESSAGE])
        run.can_wake, run.agent = event.can_wake, find_agents(self.project, [name])[name]
        if timeline:
            timeline.is_in_doubt = True
        else:
            run.save()
        if not known:
            RunSession.objects.create(project=self.project, run=run, key=event.run)
            self.sessions[event.run] = run
            self._timeline(run)

    def _obeyed(self, event: wire.Obeyed, at: datetime) -> None:
        error = event.error[: wire.LONGEST_MESSAGE]
        if not (command := commands.settle(self.machine, event.command, error, now=self.now)):
            return
        self.has_receipts = True
        is_answer = command.action in (Command.Action.APPROVE, Command.Action.DENY)
        if is_answer and (timeline := self._timeline(command.run)):
            move = Move.LAPSED if error else Move.DECIDED
            timeline.move(Happening(move, at, request=command.request))
