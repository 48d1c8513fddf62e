"""One round of `stalework sync`, against the local database or a server."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import msgspec

from stalework.cli.connection import AwayError, Connection, route
from stalework.cli.database import open_database
from stalework.cli.output import CommandError, show_progress
from stalework.cli.sync_round import Round
from stalework.repository.edits import Order, Outcome, ReassignBead
from stalework.repository.read import read_repository
from stalework.repository.remote import Known, Outcomes, Push, Reply
from stalework.repository.snapshot import Checkout
from stalework.repository.write import apply_orders

if TYPE_CHECKING:
    from stalework.models import Project

HANGING_SECONDS = 10
Answer = TypeVar("Answer", Known, Reply)


def register(root: Path, *, slug: str, write: bool) -> "Project":
    open_database()
    from stalework.services import projects

    with _explaining_failures():
        return projects.register(root, slug=slug, write=write, now=datetime.now(UTC))


def sync_locally(project: "Project") -> Round:
    from stalework.models import Change
    from stalework.queries.standing import standing_problems
    from stalework.services import sync

    with _explaining_failures():
        project.refresh_from_db()
        if not project.path:
            raise CommandError(f"The project {project.slug} no longer watches a folder here.")
        with show_progress() as progress:
            snapshot = sync.sync_local(project, now=datetime.now(UTC), progress=progress)
        began = datetime.now(UTC)
        sync.write_back(project, now=began)
        changes = project.changes.order_by("pk")
        tried = changes.filter(state=Change.State.PENDING) | changes.filter(settled_at__gte=began)
        return Round(
            project=project.slug,
            snapshot=snapshot,
            standing=standing_problems(project, snapshot),
            outcomes=Counter(tried.values_list("state", "reason")),
            interval=project.policy.patrol.interval,
        )


@contextmanager
def _explaining_failures() -> Iterator[None]:
    from django.core.exceptions import ObjectDoesNotExist
    from django.db import InterfaceError, OperationalError, connection

    from stalework.services.refusals import RefusedError

    try:
        yield
    except (RefusedError, ObjectDoesNotExist) as error:
        raise CommandError(str(error)) from error
    except (OperationalError, InterfaceError) as error:
        connection.close()
        raise AwayError(f"The database failed: {str(error).strip().rstrip('.')}.") from error


def sync_remotely(
    connection: Connection, project: str, root: Path, *, watch: bool, write: bool
) -> Round:
    address = route(project, "sync")
    known = _understood(connection.get(address), Known).fingerprints
    with show_progress() as progress:
        snapshot = read_repository(root, known=known, progress=progress)
    push = Push(snapshot=snapshot, watch=watch, write=write)
    reply = _understood(connection.upload(address, push), Reply)
    outcomes = _deliver(connection, project, root, reply.orders, snapshot.checkout, write=write)
    return Round(
        project=project,
        snapshot=snapshot,
        standing=reply.problems,
        outcomes=Counter((outcome.result, outcome.reason) for outcome in outcomes),
        interval=timedelta(seconds=reply.interval_seconds),
        notice=reply.notice,
    )


def _deliver(
    connection: Connection,
    project: str,
    root: Path,
    orders: Sequence[Order],
    checkout: Checkout,
    *,
    write: bool,
) -> list[Outcome]:
    """If the report of an outcome is lost, the next round finds the change present."""

    def apply(some: Sequence[Order]) -> list[Outcome]:
        outcomes = apply_orders(root, some, write=write)
        if outcomes:
            report = Outcomes(checkout=checkout, outcomes=outcomes)
            connection.upload(route(project, "sync", "outcomes"), report)
        return outcomes

    moves = {o.change: o for o in orders if write and isinstance(o.edit, ReassignBead)}
    outcomes = apply([order for order in orders if order.change not in moves])
    for number, order in moves.items():
        # bd is slow, and an agent that has come back in the meantime keeps its bead.
        if connection.get(route(project, "changes", number))["state"] != "pending":
            continue
        began = time.monotonic()
        outcomes += apply([order])
        if outcomes[-1].result == "waiting" and time.monotonic() - began > HANGING_SECONDS:
            # A bd that hangs would cost its timeout for each of the rest.
            break
    return outcomes


def _understood(body: object, shape: type[Answer]) -> Answer:
    try:
        return msgspec.convert(body, shape)
    except msgspec.ValidationError as error:
        raise CommandError(
            f"The server's answer makes no sense here: {error}. "
            "Run the same version of Stalework on both sides."
        ) from error
