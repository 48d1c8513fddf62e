"""Chooses the children of `serve` and `worker`, and hands them to the supervisor."""

from collections.abc import Callable, Sequence
from functools import partial

from django.conf import settings
from django.db import connections
from django.urls import reverse
from django.utils import timezone
from django_q.brokers import get_broker

from stalework import tasks
from stalework.consult.consultants import ConsultantError, find_consultant
from stalework.errors import first_line
from stalework.models import Project
from stalework.repository.formats import all_formats
from stalework.services.schedule import request_patrol
from stalework.workers.cluster import run_cluster
from stalework.workers.dispatcher import run_dispatcher
from stalework.workers.outages import outage_errors
from stalework.workers.supervisor import Child, supervise


class StartError(Exception):
    """The message is a whole sentence for the user."""


def prepare_workers() -> list[Child]:
    """Make every project's patrol due, and give the children that will run it."""
    _check_consultant()
    _check_queue()
    for pk in Project.objects.values_list("pk", flat=True):
        request_patrol(pk, now=timezone.now())
    clusters = tasks.clusters()
    return [
        *(Child(f"{name} cluster", partial(run_cluster, name)) for name in clusters),
        Child("dispatcher", partial(run_dispatcher, clusters)),
    ]


def _check_consultant() -> None:
    """A mistake would otherwise show only when the first goal is stuck."""
    try:
        find_consultant(
            settings.STALEWORK_CONSULTANT,
            model=settings.STALEWORK_MODEL,
            timeout=settings.STALEWORK_CONSULT_TIMEOUT,
        )
    except ConsultantError as error:
        raise StartError(str(error)) from error


def _check_queue() -> None:
    failures: tuple[type[Exception], ...] = (ValueError, *outage_errors())
    try:
        get_broker().queue_size()
    except failures as error:
        raise StartError(
            f"Cannot reach the queue at STALEWORK_REDIS_URL: {first_line(error)}. "
            "Check the address and the server, or unset it to queue in the database."
        ) from error


def run(children: Sequence[Child], announce: Callable[[], bool]) -> None:
    # This loads every view and format once, for all the forks. They must not share a connection.
    reverse("healthz")
    all_formats()
    connections.close_all()
    supervise(children, patience=settings.STALEWORK_WATCHDOG_SECONDS, announce=announce)
