"""One patrol of one project: sync, check the agents, sweep, write back, address the alerts."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial
from typing import cast

import msgspec
from django.conf import settings
from django.db import transaction
from django.db.models import Max, Q
from django.utils import timezone
from django.utils.functional import SimpleLazyObject

from stalework import aside
from stalework.alerts.outbox import compose
from stalework.models import Bead, Event, Project, Source
from stalework.models.machines import in_touch
from stalework.queries.projects.health import patrol_deadline
from stalework.repository.snapshot import Problem, Snapshot
from stalework.services import history
from stalework.services.agents import commands
from stalework.services.beads.handover import withdraw_unfounded
from stalework.services.clock import follow_clock
from stalework.services.schedule import turn_at
from stalework.services.sources.ingest import ingest
from stalework.services.sources.sync import Progress, is_read_here, read_local, write_back
from stalework.services.sweep import sweep, sweep_files

SCHEDULER_SLACK = timedelta(minutes=1)
FAILURES_SHOWN = 10


@dataclass(frozen=True)
class Report:
    ran: bool = True
    """False when another process was already at the project."""
    events: list[Event] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def patrol(
    project: Project,
    *,
    now: datetime,
    dry_run: bool = False,
    wait: bool = False,
    progress: Progress = None,
) -> Report:
    """Safe to repeat, and to kill at any point. Delivering and consulting are done elsewhere."""
    with turn_at(project, wait=wait) as ours:
        if not ours:
            return Report(ran=False)
        project.refresh_from_db()
        if dry_run:
            return _rehearse(project, now, progress)
        last_event = _last_event()
        try:
            _patrol(project, now, progress)
        except Exception as error:
            failure = {"patrol_error": f"{type(error).__name__}: {error}"}
            retry_at = now + min(project.policy.patrol.interval, SCHEDULER_SLACK)
            Project.objects.filter(pk=project.pk).update(**failure, next_patrol_at=retry_at)
            raise
        return _report(project, last_event)


def _patrol(project: Project, now: datetime, progress: Progress) -> None:
    # Until this one finishes the next is a minute away, in case it is killed. A request that
    # comes in meanwhile moves that, and is kept.
    watchdog_at = now + SCHEDULER_SLACK
    follow_clock(project, now=now)
    row = Project.objects.filter(pk=project.pk)
    row.update(next_patrol_at=watchdog_at)
    waiting = partial(aside.waiting, lambda: stand_in(project.pk, now=timezone.now()))
    if is_read_here(project):
        ingest(project, read_local(project, progress, waiting=waiting), now=now, progress=progress)
    names = commands.agents_to_probe(project, now)
    with waiting():
        replies = commands.probe(names)
    _inspect(project, replies, now)
    if project.changes.pending().exists():
        with waiting():
            write_back(project, now=now)
        if is_read_here(project) and project.specs.with_stop_unread().exists():
            ingest(project, read_local(project, waiting=waiting), now=now)
        sweep(project, now=now)  # A reassignment that failed or waits needs people in this patrol.
    _announce(project, now)
    with waiting():
        commands.push_messages(project, now=now)
    row.filter(next_patrol_at=watchdog_at).update(
        next_patrol_at=now + project.policy.patrol.interval
    )
    project.patrolled_at, project.patrol_error = now, ""
    project.save(update_fields=["patrolled_at", "patrol_error"])


def stand_in(project_id: int, *, now: datetime) -> None:
    """The rest of a patrol, while it waits for a program. Beads wait with it, for its answer."""
    project = Project.objects.get(pk=project_id)
    if is_read_here(project):
        ingest(project, read_local(project, skipped="beads"), now=now)
    _notice_downtime(project, now)
    sweep_files(project, now=now)
    _announce(project, now)


def _announce(project: Project, now: datetime) -> None:
    if not project.grace_until or now > project.grace_until:
        compose(project, now=now)


def _rehearse(project: Project, now: datetime, progress: Progress) -> Report:
    """Run the real sweep and roll it back. Slow programs run first, outside the transaction."""
    snapshot = read_local(project, progress) if is_read_here(project) else None
    replies = {}
    if settings.STALEWORK_PROBE_COMMAND:
        with _trial(project, snapshot, now):
            names = commands.agents_to_probe(project, now)
        replies = commands.probe(names)
    last_event = _last_event()
    with _trial(project, snapshot, now):
        _inspect(project, replies, now)
        withdraw_unfounded(project, now=now)
        if project.write_back and is_read_here(project):
            for change in project.changes.pending().order_by("pk"):
                history.record(change.item or project, "written", str(change), now=now)
        report = _report(project, last_event)
        return replace(report, events=list(report.events))  # Before they are rolled back.


@contextmanager
def _trial(project: Project, snapshot: Snapshot | None, now: datetime) -> Iterator[None]:
    """The project as it would be after a sync. Nothing done to it is kept."""
    with transaction.atomic():
        if snapshot:
            ingest(project, snapshot, now=now)
        yield
        transaction.set_rollback(True)
    project.refresh_from_db()


def _inspect(project: Project, replies: dict[str, commands.Reply], now: datetime) -> None:
    _notice_downtime(project, now)
    commands.store_probes(project, replies, now=now)
    sweep(project, now=now)


def _notice_downtime(project: Project, now: datetime) -> None:
    """The whole machine may have been away, so after a long break agents get time to report.

    Never twice in a row, or patrols run seldom from cron would never recover or mail anything.
    """
    policy, last = project.policy.patrol, project.patrolled_at
    deadline = patrol_deadline(project)
    if not (last and deadline and now > deadline):
        return
    if project.watching_since != last:
        project.watching_since = now
    had_grace = project.grace_until and last <= project.grace_until
    cut_off = project.agents.filter(
        Q(state__in=("working", "paused"), heartbeat_at__gte=last - policy.heartbeat_window)
        | Q(state="exited", heartbeat_at__gte=last - policy.stale_threshold),
        is_person=False,
        heartbeat_at__lte=now - policy.heartbeat_window,
        name__in=Bead.objects.in_progress(project).values("assignee"),
    )
    unheard = project.runs.filter(
        ~in_touch(now, "machine__"),
        held_beads__isnull=False,
        machine__heard_at__gte=last - policy.stale_threshold,
    )
    is_long = now - last > policy.escalate_after
    if is_long and not had_grace and (cut_off.exists() or unheard.exists()):
        project.grace_until = now + policy.heartbeat_window
    project.save(update_fields=["watching_since", "grace_until"])


def _last_event() -> int:
    last: int = Event.objects.aggregate(last=Max("pk", default=0))["last"]
    return last


def _report(project: Project, last_event: int) -> Report:
    problems = []
    for source in project.sources.all():
        found = msgspec.convert(source.problems, list[Problem])
        # The error of a source that cannot be read is the first of its problems, if it has any.
        is_told = source.state == Source.State.UNREADABLE and not all(p.warning for p in found)
        if source.is_failing and not is_told:
            found.append(Problem(path=source.origin or project.path, message=source.error))
        problems += found
    problems += [
        Problem(path=project.slug, message=f"{each} cannot be written: {each.reason}", warning=True)
        for each in project.changes.failing().order_by("pk")[:FAILURES_SHOWN]
    ]
    recorded = project.events.filter(pk__gt=last_event, pk__lte=_last_event())
    # Read only when asked for, which a worker never does.
    events = cast(list[Event], SimpleLazyObject(lambda: list(recorded.order_by("pk"))))
    return Report(True, events, problems)
