"""Takes a watcher's report, and answers with what its runs should be told."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q

from stalework.connect import wire
from stalework.models import Command, Machine, Message, Project, Run, RunSession
from stalework.queries.runs.holding import beads_of
from stalework.rules.run_moves import Happening, Move
from stalework.rules.run_states import ENDED
from stalework.services import history
from stalework.services.agents.enlisting import find_agents
from stalework.services.agents.mailbox import mark_delivered
from stalework.services.batches import assign
from stalework.services.escalations.under_way import bring_back
from stalework.services.refusals import lock_project
from stalework.services.runs import commands, mail
from stalework.services.runs.timeline import LONGEST_NAME, Timeline
from stalework.services.runs.verdicts import review_runs

STAMP_EVERY = timedelta(seconds=5)
"""A report with no news is written no more often than this."""
SAME_CLOCK = timedelta(seconds=2)
"""A smaller difference is the time that the report took to arrive."""
OLDEST = timedelta(days=365)
LONGEST_PROGRAM = 32


def exchange(machine: Machine, report: wire.Report, *, now: datetime) -> wire.Instructions:
    machine.refresh_from_db()
    if _has_news(machine, report, now):
        _take(machine, report, now)
    elif machine.heard_at and abs(now - machine.heard_at) >= STAMP_EVERY:
        Machine.objects.filter(pk=machine.pk).update(heard_at=now)
    project, reachable = machine.project, machine.runs.live() | commands.resuming(machine, now=now)
    runs = list(reachable.select_related("agent"))
    live = [run for run in runs if not run.has_ended]
    if report.followed is not None and not report.has_more:
        _note_lost(project, live, set(report.followed), now)
    held = beads_of(live, just_claimed=True)
    return wire.Instructions(
        taken=machine.last_number,
        mail=mail.offer(machine, runs, now=now),
        # A command answers to how things stood when it was given, which a backlog may undo.
        commands=[] if report.has_more else commands.offer(machine, now=now),
        beads={run.session: held[run.pk] for run in live},
        nudge=project.policy.agents.nudge,
        sync=_takes_pushes(project),
    )


def _takes_pushes(project: Project) -> bool:
    """Not if the server reads it, or if a push would take over beads that the API feeds."""
    return not project.path and (project.sources.exists() or not project.beads.present().exists())


def _expect_no_more_syncs(machine: Machine, now: datetime) -> None:
    """A watcher that left in good order is not missed. Any other says again when it is due."""
    project = machine.project
    others = project.machines.filter(has_left=False)
    if project.watched_until and not any(other.is_in_touch(now) for other in others):
        Project.objects.filter(pk=project.pk).update(watched_until=None)
        project.sources.pushed().update(period=project.policy.alerts.sync_period)


def _facts(report: wire.Report) -> dict[str, object]:
    return {
        "allow": sorted({*report.allow}),
        "programs": list(dict.fromkeys(name[:LONGEST_PROGRAM] for name in report.programs)),
        "is_behind": report.has_more,
        "has_left": report.leaving,
    }


def _has_news(machine: Machine, report: wire.Report, now: datetime) -> bool:
    return (
        any(event.number > machine.last_number for event in report.events)
        or any(getattr(machine, name) != value for name, value in _facts(report).items())
        or not machine.is_in_touch(now)
    )


@transaction.atomic
def _take(machine: Machine, report: wire.Report, now: datetime) -> None:
    lock_project(machine.project_id)
    machine.refresh_from_db()
    project, was_in_touch = machine.project, machine.is_in_touch(now)
    intake = _Intake(machine, now)
    for event in sorted(report.events, key=lambda each: each.number):
        if event.number > machine.last_number:
            intake.take(event, _corrected(event.at, report.at, now))
            machine.last_number = event.number
    changed = intake.save()
    has_changed = assign(machine, **_facts(report))
    machine.heard_at = now
    if not was_in_touch:
        machine.in_touch_since = now
    machine.save()
    if has_changed or intake.has_news or not was_in_touch:
        history.touch(project.pk)
    if report.has_more:
        return
    if report.leaving:
        _expect_no_more_syncs(machine, now)
    which = Q(pk__in=changed)
    if not was_in_touch or report.leaving:
        escalated = project.escalations.unresolved().filter(run__isnull=False).values("run")
        holding = Q(claims__isnull=False, claims__ended_at=None)
        which |= ~Q(state__in=ENDED) | holding | Q(pk__in=escalated)
    runs = machine.runs.filter(which).distinct().select_related("agent")
    review_runs(project, list(runs), now=now)
    if intake.has_receipts or not was_in_touch:
        bring_back(project, now=now)


def _note_lost(project: Project, live: list[Run], followed: set[str], now: datetime) -> None:
    if turned := [run for run in live if run.is_lost == (run.session in followed)]:
        with transaction.atomic():
            lock_project(project.pk)
            for run in turned:
                Run.objects.filter(pk=run.pk).update(is_lost=not run.is_lost)
                run.refresh_from_db()
            review_runs(project, turned, now=now)
            history.touch(project.pk)


def _corrected(at: datetime, sent_at: datetime, now: datetime) -> datetime:
    """By the server's clock."""
    age = now - at if abs(now - sent_at) <= SAME_CLOCK else sent_at - at
    return now - min(max(age, timedelta(0)), OLDEST)


class _Intake:
    """The runs that one report names. Those of other machines are left alone."""

    def __init__(self, machine: Machine, now: datetime) -> None:
        self.machine, self.project, self.now = machine, machine.project, now
        self.timelines: dict[int, Timeline] = {}
        self.sessions: dict[str, Run | None] = {}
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

    def save(self) -> Sequence[int]:
        for timeline in self.timelines.values():
            timeline.save()
            mail.explain_delays(timeline.run)
        return list(self.timelines)

    def _find(self, session: str) -> Run | None:
        if session not in self.sessions:
            self.sessions[session] = self.project.runs.named(session).first()
        return self.sessions[session]

    def _timeline(self, run: Run | None) -> Timeline | None:
        if run is None or run.machine_id != self.machine.pk:
            return None
        if run.pk not in self.timelines:
            self.timelines[run.pk] = Timeline(run)
        return self.timelines[run.pk]

    def _succeeds(self, other: Machine) -> bool:
        """Whether this is that checkout, connected again after it gave its token up or lost it."""
        is_alike = (other.name, other.folder) == (self.machine.name, self.machine.folder)
        return other != self.machine and is_alike and other.is_disconnected

    def _locate(self, event: wire.Located, at: datetime) -> None:
        known = self._find(event.run)
        if known and self._succeeds(known.machine):
            known.machine = self.machine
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
        if not known:
            run.save()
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
