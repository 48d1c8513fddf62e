"""One round of `stalework sync`, against the local database or a server."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import msgspec

from stalework.cli.connection import AwayError, Connection, OvertakenError, route
from stalework.cli.database import open_database
from stalework.cli.locating import watched_at
from stalework.cli.output import CommandError, show_progress
from stalework.cli.sync_round import Round
from stalework.repository.delivery import deliver_orders
from stalework.repository.edits import TAGS, Outcome
from stalework.repository.formats import checkout_environment
from stalework.repository.git import find_top
from stalework.repository.read import read_repository
from stalework.repository.remote import Known, Outcomes, Push, Reply
from stalework.repository.snapshot import Base, Snapshot
from stalework.repository.work.survey import survey, watch_refs

if TYPE_CHECKING:
    from stalework.models import Project

Answer = TypeVar("Answer", Known, Reply)


def register(root: Path, *, slug: str, write: bool) -> "Project":
    open_database()
    from stalework.services.projects import settings

    with _explaining_failures():
        root = watched_at(root)
        return settings.register(
            root, slug=slug, write=write, environment=checkout_environment(), now=datetime.now(UTC)
        )


def sync_locally(project: "Project") -> Round:
    from stalework.queries.sources import standing_problems
    from stalework.services.sources import sync

    with _explaining_failures():
        project.refresh_from_db()
        if not project.path:
            raise CommandError(f"The project {project.slug} no longer watches a folder here.")
        with show_progress() as progress:
            snapshot = sync.sync_local(project, now=datetime.now(UTC), progress=progress)
        began = datetime.now(UTC)
        sync.write_back(project, now=began)
        changes = project.changes.order_by("pk")
        tried = changes.pending() | changes.filter(settled_at__gte=began)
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
    connection: Connection,
    project: str,
    root: Path,
    *,
    watch: bool,
    write: bool,
    keeps_write_back: bool = False,
) -> Round:
    address = route(project, "sync")

    def push(*, whole: bool) -> tuple[Snapshot, Reply]:
        known = _understood(connection.get(address, work=bool(find_top(root))), Known)
        snapshot = _read(root, known, {} if whole else known.bases)
        body = Push(
            snapshot=snapshot,
            watch=watch,
            write=write,
            keeps_write_back=keeps_write_back,
            edits=TAGS,
        )
        return snapshot, _understood(connection.upload(address, body), Reply)

    try:
        snapshot, reply = push(whole=False)
    except OvertakenError:
        snapshot, reply = push(whole=True)

    has_moved = watch_refs(root)

    def is_pending(change: int) -> bool:
        if has_moved():
            tell_of_work()
        return bool(connection.get(route(project, "changes", change))["state"] == "pending")

    def tell_of_work() -> None:
        """The server calls off a move that new commits speak against."""
        known = _understood(connection.get(address), Known)
        if (found := survey(root, known.sought, known.looks)) and found.sightings:
            body = Outcomes(checkout=snapshot.checkout, outcomes=[], work=found)
            connection.upload(route(project, "sync", "outcomes"), body)

    def report(outcomes: list[Outcome]) -> None:
        """If this is lost, the next round finds the change present."""
        body = Outcomes(checkout=snapshot.checkout, outcomes=outcomes)
        connection.upload(route(project, "sync", "outcomes"), body)

    outcomes = deliver_orders(
        root,
        reply.orders,
        write=write,
        is_still_wanted=is_pending,
        report=report,
        environment=checkout_environment(),
    )
    return Round(
        project=project,
        snapshot=snapshot,
        standing=reply.problems,
        outcomes=Counter((outcome.result, outcome.reason) for outcome in outcomes),
        interval=timedelta(seconds=reply.interval_seconds),
        notice=reply.notice,
    )


def _read(root: Path, known: Known, bases: dict[str, Base]) -> Snapshot:
    with show_progress() as progress:
        snapshot = read_repository(
            root,
            known=known.fingerprints,
            progress=progress,
            environment=checkout_environment(),
            sought=known.sought,
            looks=known.looks,
            bases=bases,
        )
    for part in snapshot.others:
        if part.is_unused:
            part.reading.origin = ""  # A server knows where its formats are sought.
    return snapshot


def _understood(body: object, shape: type[Answer]) -> Answer:
    try:
        return msgspec.convert(body, shape)
    except msgspec.ValidationError as error:
        raise CommandError(
            f"The server's answer makes no sense here: {error}. "
            "Run the same version of Stalework on both sides."
        ) from error
