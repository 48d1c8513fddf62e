"""One sync, two transports: take a snapshot, hand over pending changes, record the outcomes."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import Min, QuerySet

from stalework.locks import exclusive
from stalework.models import Bead, Change, Project, Source
from stalework.models.beads import UNSETTLED
from stalework.queries.beads.leads import known_looks, sought_beads
from stalework.queries.sources import projects_read_here
from stalework.repository.delivery import deliver_orders
from stalework.repository.edits import TAGS, Outcome, PendingEdit, tag_of
from stalework.repository.git import find_top
from stalework.repository.read import read_repository
from stalework.repository.snapshot import Base, Checkout, Snapshot
from stalework.repository.work.facts import Survey
from stalework.repository.work.survey import survey, watch_refs
from stalework.rules.verdict import counted
from stalework.services import history
from stalework.services.beads.handover import withdraw_unfounded
from stalework.services.beads.relations import refresh_relations
from stalework.services.beads.statuses import is_shown
from stalework.services.beads.work import store_survey
from stalework.services.changes.outcomes import pending_orders, record_outcomes
from stalework.services.projects.settings import set_write_back
from stalework.services.refusals import RefusedError, lock_project
from stalework.services.schedule import request_patrol, turn_at
from stalework.services.sources.ingest import check_bases, doubt_checkout, ingest
from stalework.services.sweep import judge_due

Progress = Callable[[int], None] | None
WATCH_INTERVALS = 3
SHORTEST_WAIT = timedelta(seconds=3)
TOO_OLD = "The Stalework that syncs the repository is too old to make this change. Upgrade it."


@dataclass(frozen=True)
class Receipt:
    notice: str
    fingerprints: dict[str, str]
    orders: list[PendingEdit]
    interval: timedelta


def fingerprints(project: Project) -> dict[str, str]:
    return dict(project.sources.exclude(fingerprint="").values_list("key", "fingerprint"))


def bases(project: Project) -> dict[str, Base]:
    unsettled = Bead.objects.filter(UNSETTLED).values_list("key", flat=True)
    return {
        source.key: Base(digest=source.digest, unsettled=[*unsettled.filter(source=source)])
        for source in project.sources.exclude(digest="").only("key", "digest", "project")
    }


def is_read_here(project: Project) -> bool:
    """Once a clone elsewhere pushes, the path on the server rests until it is given again."""
    return bool(project.path) and not project.sources.pushed().exists()


def read_local(project: Project, progress: Progress = None, **options: Any) -> Snapshot:
    root = Path(project.path)
    in_git = find_top(root) is not None
    return read_repository(
        root,
        sought=sought_beads(project) if in_git else (),
        looks=known_looks(project) if in_git else None,
        known=fingerprints(project),
        bases=bases(project),
        progress=progress,
        environment=project.environment,
        **options,
    )


def sync_local(project: Project, *, now: datetime, progress: Progress = None) -> Snapshot:
    """Read the project's path and judge what changed. Escalating is left to the patrol."""
    with turn_at(project, wait=True):
        project.refresh_from_db()
        snapshot = read_local(project, progress)
        ingest(project, snapshot, now=now, progress=progress)
        judge_due(project, now=now)
    request_patrol(project.pk, now=now)
    return snapshot


def write_back(project: Project, *, now: datetime) -> None:
    """Apply the pending changes at the project's path; without write-back, only look for them."""
    if not project.changes.pending().exists():
        return

    has_moved = watch_refs(Path(project.path))

    def is_pending(change: int) -> bool:
        root = Path(project.path)
        if has_moved() and (found := survey(root, sought_beads(project), known_looks(project))):
            receive_work(project, found, now=now)
        withdraw_unfounded(project, now=now, only=change)
        return project.changes.pending().filter(pk=change).exists()

    def report(outcomes: list[Outcome]) -> None:
        record_outcomes(project, outcomes, now=now, lasting=True)
        if any(outcome.result == "written" for outcome in outcomes):
            request_patrol(project.pk, now=now)

    with exclusive(f"write-back-{project.pk}", wait=True):
        project.refresh_from_db()
        if is_read_here(project):
            withdraw_unfounded(project, now=now)
            deliver_orders(
                Path(project.path),
                pending_orders(project),
                write=project.write_back,
                is_still_wanted=is_pending,
                report=report,
                environment=project.environment,
            )


def projects_awaiting_write_back() -> QuerySet[Project]:
    """Those with a change that has not been tried yet. The patrol tries the others again."""
    untried = Change.objects.pending().filter(offered_at=None)
    return projects_read_here().filter(write_back=True, pk__in=untried.values("project"))


def receive_snapshot(
    project: Project,
    snapshot: Snapshot,
    *,
    now: datetime,
    watch: bool,
    write: bool | None,
    edits: Collection[str] = TAGS,
) -> Receipt:
    """Take a snapshot from another machine, and hand it the pending changes that it can make.

    A `write` of None leaves the project's write-back as it is.
    """
    with turn_at(project, wait=True):
        project.refresh_from_db()
        check_bases(project, snapshot)
        is_watched = watch or bool(project.watched_until and now <= project.watched_until)
        period = _period(project, is_watched)
        notices = []
        if write is None:
            write = project.write_back
        elif is_watched and not watch:
            write = write or project.write_back  # A sync from CI does not speak for a watcher.
        if is_read_here(project):
            notices.append("From now on the project follows pushes, not its path on the server.")
            history.record(project, "source changed", notices[0], now=now)
        if doubt := ingest(project, snapshot, now=now, period=period):
            notices.append(f"{doubt}, so only newer facts were taken and nothing was marked gone.")
        with transaction.atomic():
            # The snapshot may have brought other settings.
            project.sources.filter(period=period).update(period=_period(project, is_watched))
            if watch:
                project.watched_until = now + _period(project, is_watched)
                project.save(update_fields=["watched_until"])
            set_write_back(project, write, by="remote sync", now=now)
        judge_due(project, now=now)
        withdraw_unfounded(project, now=now)
    request_patrol(project.pk, now=now)
    _answer_for_client(project, edits, now, would_write=write and watch == is_watched)
    pending, formats = pending_orders(project), {"", *snapshot.readings}
    orders = [
        each for each in pending if each.edit.format in formats and tag_of(each.edit) in edits
    ]
    if withheld := len(pending) - len(orders):
        notices.append(f"Upgrade Stalework here to make {counted(withheld, 'more change')}.")
    if orders and (followed := _awaited_branch(project, snapshot.checkout)):
        notices.append(f"Decisions that are written here stay pending until {followed} has them.")
    return Receipt(" ".join(notices), fingerprints(project), orders, _next_sync(project, now))


def _next_sync(project: Project, now: datetime) -> timedelta:
    """Pushed beads are judged as of their last sync, so the next is wanted at their deadline."""
    interval = project.policy.patrol.interval
    due_at = project.beads.filter(due_at__gt=now).aggregate(at=Min("due_at"))["at"]
    return min(interval, max(due_at - now, SHORTEST_WAIT)) if due_at else interval


def _answer_for_client(
    project: Project, edits: Collection[str], now: datetime, *, would_write: bool
) -> None:
    """Of a change that it does not know, its snapshot still shows whether it was made by hand."""
    unknown = project.changes.pending().filter(kind=Bead.kind).exclude(action__in=edits)
    outcomes = [
        Outcome(change=each.pk, result="present")
        if is_shown(each)
        else Outcome(change=each.pk, result="waiting", reason=TOO_OLD, only_looked=not would_write)
        for each in unknown.select_related("bead")
    ]
    if outcomes:
        record_outcomes(project, outcomes, now=now, lasting=False)


def _period(project: Project, is_watched: bool) -> timedelta:
    """How soon the next push is expected."""
    policy = project.policy
    return WATCH_INTERVALS * policy.patrol.interval if is_watched else policy.alerts.sync_period


def receive_work(project: Project, found: Survey, *, now: datetime) -> None:
    """Take what git shows between two syncs, and call off the moves that it speaks against."""
    store_survey(project, found, None, now)
    refresh_relations(project, now=now)
    withdraw_unfounded(project, now=now)


def receive_outcomes(
    project: Project, outcomes: Sequence[Outcome], *, checkout: Checkout, now: datetime
) -> None:
    repository = project.sources.repositories().first()
    believed = not (repository and doubt_checkout(repository, checkout))
    unmerged = ""
    if followed := _awaited_branch(project, checkout):
        unmerged = f"The branch {checkout.branch} has it; waiting for {followed}"
    record_outcomes(project, outcomes, now=now, lasting=False, believed=believed, unmerged=unmerged)


def _awaited_branch(project: Project, checkout: Checkout) -> str:
    """The branch that the project follows, if this checkout is on another."""
    repository = project.sources.repositories().first()
    if repository and doubt_checkout(repository, checkout):
        return "" if checkout.branch in ("", repository.branch) else repository.branch
    return ""


@transaction.atomic
def accept_loss(source: Source, *, by: object, now: datetime) -> None:
    """Believe the next read of a source that really has been emptied or cut down."""
    lock_project(source.project_id)
    source.refresh_from_db()
    if not source.has_shrunk:
        raise RefusedError("This source has lost nothing, so there is nothing to accept.")
    source.loss_accepted = True
    source.save(update_fields=["loss_accepted"])
    history.record(source, "loss accepted", source.error, by=by, now=now)
    request_patrol(source.project_id, now=now)
