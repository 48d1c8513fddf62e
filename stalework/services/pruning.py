"""Removes old logs. Decisions, escalations and the history are never removed."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.contrib.sessions.models import Session
from django.db import connection
from django.db.models import Model, Q, QuerySet
from django_q.models import Task

from stalework.models import Alert, Claim, Command, Delivery, Escalation, Heartbeat, Run, Step
from stalework.rows import insert_rows
from stalework.rules.run_states import ENDED

HEARTBEATS_KEPT = timedelta(days=30)
DELIVERIES_KEPT = timedelta(days=90)
FAILED_TASKS_KEPT = timedelta(days=7)
STEPS_KEPT = timedelta(days=7)
RUNS_KEPT = timedelta(days=30)
BATCH = 500


def append_to_log(rows: Sequence[Model], *, keep: int, of_each: Sequence[str]) -> None:
    """Store the rows, and drop all but the latest of those that are alike in the columns named.

    A log that is cut as it is written is bounded however fast it comes.
    """
    if not rows:
        return
    insert_rows(rows)
    table, alike = rows[0]._meta.db_table, " AND ".join(f"{name} = %s" for name in of_each)
    surplus = f"SELECT id FROM {table} WHERE {alike} ORDER BY id DESC LIMIT {BATCH} OFFSET {keep}"
    groups = {tuple(getattr(row, name) for name in of_each) for row in rows}
    with connection.cursor() as cursor:
        cursor.executemany(f"DELETE FROM {table} WHERE id IN ({surplus})", list(groups))


def prune(*, now: datetime) -> None:
    old = now - DELIVERIES_KEPT
    _delete(Heartbeat.objects.filter(at__lt=now - HEARTBEATS_KEPT))
    _delete(Delivery.objects.filter(due_at__lt=old).exclude(state=Delivery.State.PENDING))
    _delete(Alert.objects.filter(addressed_at__lt=old, deliveries=None))
    _delete(Task.objects.filter(stopped__lt=now - FAILED_TASKS_KEPT))
    _delete(Session.objects.filter(expire_date__lt=now))
    _prune_runs(now)


def _prune_runs(now: datetime) -> None:
    """A run stays while it holds a bead or needs a person, and an alert never goes with it.

    Replies and commands are also in the history.
    """
    holding = Claim.objects.standing().exclude(confirmed_at=None).values("run")
    unresolved = Escalation.objects.unresolved()
    spare = Run.objects.exclude(pk__in=holding).exclude(
        pk__in=unresolved.exclude(run=None).values("run")
    )
    old = now - RUNS_KEPT
    over = spare.filter(Q(state__in=ENDED) | Q(is_lost=True) | Q(machine__heard_at__lt=old))
    _delete(Step.objects.filter(run__in=over.filter(active_at__lt=now - STEPS_KEPT)))
    _delete(over.filter(active_at__lt=old).exclude(consultations__alerts__isnull=False))
    _delete(Claim.objects.filter(ended_at__lt=old))
    carrying = unresolved.exclude(command=None).values("command")
    _delete(Command.objects.filter(at__lt=old).exclude(pk__in=carrying))


def _delete(rows: QuerySet[Any]) -> None:
    """In short transactions, since SQLite has one writer at a time."""
    while batch := list(rows.order_by().values_list("pk", flat=True)[:BATCH]):
        rows.model.objects.filter(pk__in=batch).delete()
