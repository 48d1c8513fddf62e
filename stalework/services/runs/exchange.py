"""Takes a watcher's report, and answers with what its runs should be told."""

from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from stalework.connect import wire
from stalework.models import Machine, Project, Run
from stalework.queries.prepared import Ids, prepared
from stalework.rules.run_states import ENDED
from stalework.services import history
from stalework.services.batches import assign, save_rows
from stalework.services.escalations.under_way import bring_back
from stalework.services.refusals import lock_project
from stalework.services.runs.instructions import instruct
from stalework.services.runs.intake import LONGEST_PROGRAM, Intake
from stalework.services.runs.verdicts import review_runs

STAMP_EVERY = timedelta(seconds=5)
"""A report with no news is written no more often than this."""
SAME_CLOCK = timedelta(seconds=2)
"""A smaller difference is the time that the report took to arrive."""
OLDEST = timedelta(days=365)
_REPORTED = (
    "heard_at", "in_touch_since", "last_number", "is_behind", "has_left", "allow", "programs",
)  # fmt: skip


def exchange(machine: Machine, report: wire.Report, *, now: datetime) -> wire.Instructions:
    """`machine` and its project have just been read."""
    if _has_news(machine, report, now):
        _take(machine, report, now)
    elif machine.heard_at and abs(now - machine.heard_at) >= STAMP_EVERY:
        Machine.objects.filter(pk=machine.pk).update(heard_at=now)
    live = _live([machine.pk])
    if report.followed is not None and not report.has_more:
        followed = set(report.followed)
        if turned := {pk: not lost for pk, session, lost in live if lost == (session in followed)}:
            _note_lost(machine.project, turned, now)
    sessions = {pk: session for pk, session, _ in live}
    return instruct(machine, sessions, is_behind=report.has_more, now=now)


@prepared
def _live(machine: Ids) -> QuerySet[Run, Any]:
    return Run.objects.live().filter(machine__in=machine).values_list("pk", "session", "is_lost")


@prepared
def _stored(machine: Ids) -> QuerySet[Machine]:
    return Machine.objects.filter(pk__in=machine).only(*_REPORTED)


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
    # A report that was sent again may have reached another process first.
    [stored] = _stored([machine.pk])
    assign(machine, **{name: getattr(stored, name) for name in _REPORTED})
    project, was_in_touch = machine.project, machine.is_in_touch(now)
    intake = Intake(machine, now)
    for event in sorted(report.events, key=lambda each: each.number):
        if event.number > machine.last_number:
            intake.take(event, _corrected(event.at, report.at, now))
            machine.last_number = event.number
    unsettled = intake.save()
    has_changed = assign(machine, **_facts(report))
    machine.heard_at = now
    if not was_in_touch:
        machine.in_touch_since = now
    save_rows([machine], _REPORTED)
    if has_changed or intake.has_news or not was_in_touch:
        history.touch(project.pk)
    if report.has_more:
        return
    if report.leaving:
        _expect_no_more_syncs(machine, now)
    which = Q(pk__in=unsettled)
    if not was_in_touch or report.leaving:
        escalated = project.escalations.unresolved().filter(run__isnull=False).values("run")
        holding = Q(claims__isnull=False, claims__ended_at=None)
        which |= ~Q(state__in=ENDED) | holding | Q(pk__in=escalated)
    if unsettled or not was_in_touch or report.leaving:
        project.refresh_from_db()
        review_runs(project, list(machine.runs.filter(which).distinct()), now=now)
    if intake.has_receipts or not was_in_touch:
        bring_back(project, now=now)


@transaction.atomic
def _note_lost(project: Project, turned: dict[int, bool], now: datetime) -> None:
    lock_project(project.pk)
    for pk, is_lost in turned.items():
        Run.objects.filter(pk=pk).update(is_lost=is_lost)
    project.refresh_from_db()
    review_runs(project, list(project.runs.filter(pk__in=turned)), now=now)
    history.touch(project.pk)


def _corrected(at: datetime, sent_at: datetime, now: datetime) -> datetime:
    """By the server's clock."""
    age = now - at if abs(now - sent_at) <= SAME_CLOCK else sent_at - at
    return now - min(max(age, timedelta(0)), OLDEST)
