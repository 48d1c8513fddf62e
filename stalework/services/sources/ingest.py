"""A whole snapshot: how far it can be believed, and what it says about each source."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from posixpath import normpath
from typing import Any

import msgspec
from django.db import transaction

from stalework.models import Project, Source
from stalework.repository.snapshot import Checkout, Problem, Reading, Snapshot
from stalework.rules.beads import CLOCK_TOLERANCE
from stalework.rules.verdict import Level, counted
from stalework.services import history
from stalework.services.batches import assign
from stalework.services.beads.ingest import ingest_beads
from stalework.services.gaps.ingest import ingest_specs
from stalework.services.goals.ingest import ingest_goals
from stalework.services.projects.settings import describe_changes
from stalework.services.schedule import reconsider
from stalework.services.sources.intake import Intake, LossError

Part = Source.Part
State = Source.State


def ingest(
    project: Project,
    snapshot: Snapshot,
    *,
    now: datetime,
    period: timedelta | None = None,
    progress: Callable[[int], None] | None = None,
) -> str:
    """Store a snapshot, pushed from elsewhere if it has a `period`. Returns any doubt about it."""
    sources = _sources(project)
    repository = sources[Part.REPOSITORY]
    if snapshot.error:
        _set_health(repository, State.UNREADABLE, snapshot.error, now)
        return ""
    doubt = doubt_checkout(repository, snapshot.checkout) if period else ""
    if period and not doubt:
        doubt = _doubt_export(sources[Part.BEADS], snapshot)
    if not doubt:
        _take_settings(project, snapshot, now)
    intake = Intake(
        project=project, source=None, now=now, pushed=bool(period), believed=not doubt,
        progress=progress,
    )  # fmt: skip
    for key, reading in snapshot.readings.items():
        _take_reading(replace(intake, source=sources[key]), sources[key], reading)

    if not doubt:
        checkout = snapshot.checkout
        repository.origin = "Pushed from elsewhere" if period else project.path
        repository.branch = checkout.branch[:255] or repository.branch
        repository.committed_at = checkout.committed_at and min(checkout.committed_at, now)
        repository.read_at = now
        _set_health(repository, State.CURRENT, "", now, snapshot.settings_problems)
    # Another branch keeps the project current, unless it could not see what is new.
    is_blind = any(reading.state == "unreadable" for reading in snapshot.readings.values())
    if not doubt or (_is_elsewhere(repository, snapshot.checkout) and not is_blind):
        if period and repository.is_late(now):
            reconsider(project, now=now)
        project.sources.update(synced_at=now, period=period)
    return doubt


def doubt_checkout(repository: Source, checkout: Checkout) -> str:
    """Why a clone's word counts only where it is newer, or nothing."""
    if _is_elsewhere(repository, checkout):
        branch = checkout.branch or "no branch"
        return f"This clone is on {branch} and the project follows {repository.branch}"
    theirs, ours = checkout.committed_at, repository.committed_at
    if theirs and ours and theirs < ours and checkout.branch in ("", repository.branch):
        return "This clone is behind one that synced before"
    return ""


def _is_elsewhere(repository: Source, checkout: Checkout) -> bool:
    """The first branch to sync is followed, until the default branch does."""
    if not repository.branch or not checkout.commit:
        return False
    return not checkout.branch or checkout.branch not in (
        repository.branch,
        checkout.default_branch,
    )


def _doubt_export(source: Source, snapshot: Snapshot) -> str:
    """Without git, a copy that is behind shows only in its beads' times."""
    if snapshot.checkout.commit or snapshot.beads.cut_short or source.loss_accepted:
        return ""
    newest = max((bead.updated_at for bead in snapshot.beads.items), default=None)
    if newest and source.newest_at and newest < source.newest_at:
        return "This copy's beads are older than those that were synced before"
    return ""


def _sources(project: Project) -> dict[str, Source]:
    sources = {source.key: source for source in project.sources.all()}
    for key in Part.values:
        if key not in sources:
            sources[key] = project.sources.get_or_create(key=key)[0]
    return sources


@transaction.atomic
def _take_settings(project: Project, snapshot: Snapshot, now: datetime) -> None:
    """A file that cannot be read leaves its last settings in force."""
    before = project.file_settings
    if snapshot.settings is not None and assign(project, file_settings=snapshot.settings):
        project.save(update_fields=["file_settings"])
        changes = describe_changes(before, snapshot.settings)
        history.record(project, "settings changed", changes, by="stalework.yaml", now=now)
        reconsider(project, now=now)


def _take_reading(intake: Intake, source: Source, reading: Reading[Any]) -> None:
    now = intake.now
    if reading.state == "unchanged":
        if reading.fingerprint == source.fingerprint:
            Source.objects.filter(pk=source.pk).update(read_at=now)
        return
    if not intake.believed:
        # What this adds is not covered by the fingerprint of the clone that is believed.
        if reading.items:
            Source.objects.filter(pk=source.pk).update(fingerprint="")
            _store_items(intake, source, reading)
        return

    source.origin, source.fingerprint = reading.origin, ""
    state, error = _believe_reading(intake, source, reading)
    _set_health(source, state, error, now, reading.problems)


def _believe_reading(intake: Intake, source: Source, reading: Reading[Any]) -> tuple[State, str]:
    """Store its items unless it looks damaged. Returns the source's state, and any error."""
    if reading.state == "unreadable":
        causes = (str(problem) for problem in reading.problems if not problem.warning)
        return State.UNREADABLE, next(causes, "It cannot be read")
    if not reading.items and source.item_count and not source.loss_accepted:
        return (
            State.EMPTY,
            f"It had {counted(source.item_count, source.key[:-1])}, and now has none",
        )
    try:
        # A sync that is killed half-way must not look finished to the next.
        Source.objects.filter(pk=source.pk).update(fingerprint="")
        _store_items(intake, source, reading)
    except LossError as loss:
        return State.TRUNCATED, str(loss)
    # A file that could not be opened may open next time without having changed.
    if all(problem.line or problem.warning for problem in reading.problems):
        source.fingerprint = reading.fingerprint
    if source.key == Part.BEADS:
        times, horizon = (bead.updated_at for bead in reading.items), intake.now + CLOCK_TOLERANCE
        source.newest_at = max((time for time in times if time <= horizon), default=None)
    assign(source, item_count=len(reading.items), loss_accepted=False, read_at=intake.now)
    return State.ABSENT if reading.state == "absent" else State.CURRENT, ""


def _store_items(intake: Intake, source: Source, reading: Reading[Any]) -> None:
    damaged = frozenset(normpath(each.path) for each in reading.problems if not each.warning)
    intake = replace(intake, prune=intake.believed, damaged=damaged)
    if source.key == Part.BEADS:
        intake = replace(intake, prune=intake.believed and reading.complete)
        doubt_loss = intake.believed and not source.loss_accepted
        ingest_beads(intake, reading.items, cut_short=reading.cut_short, doubt_loss=doubt_loss)
    elif source.key == Part.SPECS:
        ingest_specs(intake, reading.items)
    else:
        ingest_goals(intake, reading.items)


@transaction.atomic
def _set_health(
    source: Source, state: State, error: str, now: datetime, problems: Sequence[Problem] = ()
) -> None:
    was_failing = source.is_failing
    if assign(source, state=state, error=error, problems=msgspec.to_builtins(list(problems))):
        history.touch(source.project_id)
    source.save()
    if was_failing and not source.is_failing:
        source.project.beads.filter(level=Level.STALE).update(due_at=now)
