"""A whole snapshot: how far it can be believed, and what it says about each source."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from posixpath import normpath
from typing import Any, cast

import msgspec
from django.db import transaction
from django.db.models import Q

from stalework.models import Project, Source
from stalework.repository.report import MOST_PROBLEMS_PER_FILE
from stalework.repository.snapshot import TAKEN_AT, Checkout, Kind, Part, Problem, Reading, Snapshot
from stalework.rules.verdict import counted
from stalework.services import history
from stalework.services.batches import assign
from stalework.services.beads.work import store_survey
from stalework.services.kinds import kind_of
from stalework.services.projects.settings import replace_settings
from stalework.services.refusals import RefusedError
from stalework.services.schedule import reconsider
from stalework.services.sources.intake import BaseError, Intake, LossError, update_times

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
    check_bases(project, snapshot)
    sources = _sources(project, snapshot)
    repository = sources.pop(Source.Part.REPOSITORY)
    if snapshot.error:
        _set_health(repository, State.UNREADABLE, snapshot.error, now)
        return ""
    if repository.looks is None:
        _catch_up(repository, sources, now)
    doubt = doubt_checkout(repository, snapshot.checkout) if period else ""
    if period and not doubt:
        doubt = _doubt_export(sources, snapshot)
    # A file that cannot be read leaves its last settings in force.
    if not doubt and snapshot.settings is not None:
        replace_settings(project, "file_settings", snapshot.settings, by="stalework.yaml", now=now)
    intake = Intake(
        project=project, source=None, now=now, pushed=bool(period), believed=not doubt,
        progress=progress,
    )  # fmt: skip
    parts = _parts(snapshot, sources, pushed=bool(period))
    for part in parts:
        _take_part(replace(intake, source=sources[part.format]), sources[part.format], part)

    if not doubt:
        repository.origin = "Pushed from elsewhere" if period else project.path
        _follow_branch(repository, snapshot.checkout, pushed=bool(period), now=now)
        repository.read_at = now
        _set_health(repository, State.CURRENT, "", now, snapshot.settings_problems)
    if snapshot.work:
        store_survey(project, snapshot.work, snapshot.checkout, now)
    # Another branch keeps the project current, unless it could not see what is new.
    is_blind = any(reading.state == "unreadable" for reading in snapshot.readings.values())
    if not doubt or (_is_elsewhere(repository, snapshot.checkout) and not is_blind):
        heard = [repository, *(sources[part.format] for part in parts)]
        if period and any(source.is_late(now) for source in heard):
            reconsider(project, now=now)
        # A source whose format this client does not know has to turn late.
        current = Q(pk__in=[source.pk for source in heard]) | Q(state=State.ABSENT)
        project.sources.filter(current).update(synced_at=now, period=period)
        if period:
            project.sources.filter(period=None).update(period=period)
    return doubt


def check_bases(project: Project, snapshot: Snapshot) -> None:
    for name, reading in snapshot.readings.items():
        stored = project.sources.filter(key=name).exclude(digest="")
        if reading.delta and not stored.filter(digest=reading.delta.base).exists():
            raise BaseError(f"The delta of {name} does not fit what is stored. Send the whole.")


def _catch_up(repository: Source, sources: dict[str, Source], now: datetime) -> None:
    """An earlier release stored less of each bead, and watched fewer of them."""
    repository.looks = []
    for source in sources.values():
        if source.part == Source.Part.BEADS and assign(source, fingerprint=""):
            source.save(update_fields=["fingerprint"])
    if repository.read_at:
        reconsider(repository.project, now=now)
    repository.save(update_fields=["looks"])


def _follow_branch(repository: Source, checkout: Checkout, *, pushed: bool, now: datetime) -> None:
    """A first push from a side branch is believed, but the default branch is the one to follow."""
    first = checkout.default_branch if pushed and checkout.branch and not repository.branch else ""
    if assign(repository, branch=first or checkout.branch or repository.branch) and pushed:
        guess = "" if checkout.default_branch else ", since the first push came from it"
        history.record(repository.project, "branch changed", repository.branch + guess, now=now)
    is_followed = checkout.branch in ("", repository.branch)
    committed_at = checkout.committed_at if is_followed else None
    repository.committed_at = committed_at and min(committed_at, now)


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
    """The default branch is always believed, and is followed from then on."""
    if not repository.branch or not checkout.commit:
        return False
    return not checkout.branch or checkout.branch not in (
        repository.branch,
        checkout.default_branch,
    )


def _doubt_export(sources: dict[str, Source], snapshot: Snapshot) -> str:
    """Without git, a copy that is behind shows only in its beads' times."""
    if snapshot.checkout.commit:
        return ""
    for name, reading in snapshot.readings.items():
        source = sources.get(name)
        if source and source.newest_at and not (reading.cut_short or source.loss_accepted):
            newest = max(update_times(reading), default=source.newest_at)
            if newest < source.newest_at:
                return "This copy's beads are older than those that were synced before"
    return ""


def _sources(project: Project, snapshot: Snapshot) -> dict[str, Source]:
    """By format. One that the repository has never used gets no source."""
    sources = {source.key: source for source in project.sources.all()}
    for part in snapshot.others:
        if (source := sources.get(part.format)) and source.part != part.kind:
            raise RefusedError(f"The format {source.key} holds {source.part}, not {part.kind}.")
    used = {part.format: str(part.kind) for part in snapshot.parts if not part.is_unused}
    for key, kind in ({"repository": "repository"} | used).items():
        if key not in sources:
            sources[key] = project.sources.get_or_create(key=key, part=kind)[0]
    return sources


def _parts(snapshot: Snapshot, sources: dict[str, Source], *, pushed: bool) -> list[Part]:
    """What the snapshot says of each source. Here, a format that is not read has nothing."""
    snapshot = msgspec.structs.replace(snapshot, others=[*snapshot.others])
    for key in () if pushed else sources.keys() - snapshot.readings.keys():
        snapshot.add(key, cast(Kind, sources[key].part), Reading(origin=sources[key].origin))
    return [part for part in snapshot.parts if part.format in sources]


def _take_part(intake: Intake, source: Source, part: Part) -> None:
    now, reading = intake.now, part.reading
    if reading.state == "unchanged":
        if reading.fingerprint.partition(TAKEN_AT)[0] == source.fingerprint.partition(TAKEN_AT)[0]:
            Source.objects.filter(pk=source.pk).update(read_at=now, fingerprint=reading.fingerprint)
        return
    own, clashes = _without_clashes(source, part)
    if not intake.believed:
        if own.items:
            _store_items(intake, source, own)
        return

    sought = source.format.looks_in() if source.format and part.is_unused else ""
    source.origin, source.fingerprint = reading.origin or sought, ""
    problems = [*reading.problems, *clashes]
    if failure := _failure(source, reading):
        _set_health(source, *failure, now, problems)
        return
    try:
        _store_items(intake, source, own)
    except LossError as loss:
        _set_health(source, State.TRUNCATED, str(loss), now, problems)
        return
    # A file that could not be opened, or an id that was taken, may be free without a change here.
    if all(problem.line or problem.warning for problem in problems):
        source.fingerprint = reading.fingerprint
    assign(source, item_count=own.count, loss_accepted=False, read_at=now)
    state = State.ABSENT if reading.state == "absent" else State.CURRENT
    _set_health(source, state, "", now, problems)


def _failure(source: Source, reading: Reading[Any]) -> tuple[State, str] | None:
    """Why none of the reading can be stored, if that is so."""
    if reading.state == "unreadable":
        causes = (str(problem) for problem in reading.problems if not problem.warning)
        return State.UNREADABLE, next(causes, "It cannot be read")
    if not reading.count and source.item_count and not _may_be_empty(source):
        had = counted(source.item_count, source.item_kind)
        return State.EMPTY, f"It had {had}, and now has none"
    return None


def _may_be_empty(source: Source) -> bool:
    """Worktrees come and go, and their specs with them."""
    homes = set(source.specs.present().values_list("worktree", flat=True))
    is_expected = (source.format and source.format.is_fleeting) or (homes and "" not in homes)
    return source.loss_accepted or bool(is_expected)


def _without_clashes(source: Source, part: Part) -> tuple[Reading[Any], list[Problem]]:
    """An id stays with the source that had it first, until it is gone from there."""
    reading = part.reading
    keepers: dict[str, str] = {}
    rivals = Source.objects.filter(project=source.project_id, part=source.part)
    for rival in rivals.exclude(pk=source.pk) if reading.items else ():
        held = getattr(rival, rival.part).present().filter(project=source.project_id)
        keepers |= dict.fromkeys(held.values_list("key", flat=True), rival.origin or rival.label)
    if not keepers:
        return reading, []
    taken = [item.id for item in reading.items if item.id in keepers]
    own = [item for item in reading.items if item.id not in keepers]
    clashes = [part.clash(id_, keepers[id_]) for id_ in taken[:MOST_PROBLEMS_PER_FILE]]
    if taken:  # No later delta would bring an id that has come free.
        delta = reading.delta and msgspec.structs.replace(
            reading.delta, count=reading.count - len(taken)
        )
        reading = msgspec.structs.replace(reading, items=own, digest="", delta=delta)
    return reading, clashes


def _store_items(intake: Intake, source: Source, reading: Reading[Any]) -> None:
    # Neither a sync that is killed half-way nor a clone that is not believed leaves a state that
    # the last fingerprint stands for.
    Source.objects.filter(pk=source.pk).update(fingerprint="")
    damaged = frozenset(normpath(each.path) for each in reading.problems if not each.warning)
    intake = replace(intake, damaged=damaged)
    is_lost = source.format is not None and intake.is_damaged(*source.format.layout_files)
    kind_of(source.item_kind).ingest(
        replace(intake, prune=intake.believed and not is_lost), reading
    )


@transaction.atomic
def _set_health(
    source: Source, state: State, error: str, now: datetime, problems: Sequence[Problem] = ()
) -> None:
    was_failing = source.is_failing
    if assign(source, state=state, error=error, problems=msgspec.to_builtins(list(problems))):
        history.touch(source.project_id)
    source.save()
    if was_failing and not source.is_failing:
        source.project.beads.stale().update(due_at=now)
