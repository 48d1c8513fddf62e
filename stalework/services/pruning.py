"""Removes old logs. Decisions, escalations and the history are never removed."""

from datetime import datetime, timedelta
from typing import Any

from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django_q.models import Task

from stalework.models import Alert, Delivery, Heartbeat

HEARTBEATS_KEPT = timedelta(days=30)
DELIVERIES_KEPT = timedelta(days=90)
FAILED_TASKS_KEPT = timedelta(days=7)
BATCH = 500


def prune(*, now: datetime) -> None:
    old = now - DELIVERIES_KEPT
    _delete(Heartbeat.objects.filter(at__lt=now - HEARTBEATS_KEPT))
    _delete(Delivery.objects.filter(due_at__lt=old).exclude(state=Delivery.State.PENDING))
    _delete(Alert.objects.filter(addressed_at__lt=old, deliveries=None))
    _delete(Task.objects.filter(stopped__lt=now - FAILED_TASKS_KEPT))
    _delete(Session.objects.filter(expire_date__lt=now))


def _delete(rows: QuerySet[Any]) -> None:
    """In short transactions, since SQLite has one writer at a time."""
    while batch := list(rows.order_by().values_list("pk", flat=True)[:BATCH]):
        rows.model.objects.filter(pk__in=batch).delete()
