"""Beads into the database. There may be a million, so unchanged ones cost only a comparison."""

from collections.abc import Collection, Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import F, Max

from stalework.models import Project, Source
from stalework.repository.snapshot import BeadFacts, Reading
from stalework.rules.beads import CLOCK_TOLERANCE
from stalework.services import history
from stalework.services.batches import batch_transaction, batches
from stalework.services.beads.relations import FEW, keep_links, relate_around, relating
from stalework.services.beads.rows import Upsert
from stalework.services.beads.verdicts import judge_due
from stalework.services.projects.counts import recount
from stalework.services.refusals import RefusedError, lock_project
from stalework.services.schedule import request_patrol
from stalework.services.sources.intake import Intake, LossError, digest, update_times

SUSPICIOUS_LOSS = 5
"""Unfinished beads that must vanish at once, and be most of them, to doubt an export."""


@transaction.atomic
def store_beads(project: Project, beads: Sequence[BeadFacts], *, now: datetime) -> int:
    """Create or update beads that have no source, and say how many changed."""
    lock_project(project.pk)
    newest = {facts.id: facts for facts in sorted(beads, key=lambda facts: facts.updated_at)}
    known: dict[str, str] = {}
    for keys in batches(newest):
        stored = project.beads.filter(key__in=keys)
        if owned := stored.present().filter(source__isnull=False).first():
            message = f"{owned.key} is read from the repository, so change it with bd."
            raise RefusedError(message, field="id")
        known.update(stored.values_list("key", "digest"))
    changed, _ = _store_changed(
        Intake(project=project, source=None, now=now), [*newest.values()], known
    )
    if changed:
        judge_due(project, now)
        recount(project, now=now)
        request_patrol(project.pk, now=now)
    return len(changed)


def ingest_beads(intake: Intake, reading: Reading[BeadFacts]) -> None:
    """Raises LossError, and stores nothing, if the export looks like part of a longer one."""
    beads, source = reading.items, intake.source
    ours = intake.project.beads.present().filter(source=source)
    stored, ids = ours.values_list("key", "digest"), {facts.id for facts in beads}
    if reading.delta:
        named = batches(ids.union(reading.delta.gone))
        known = {key: mark for keys in named for key, mark in stored.filter(key__in=keys)}
    else:
        known = dict(stored.iterator(20_000))
    missing = known.keys() - ids
    if missing and intake.believed and not (source and source.loss_accepted):
        _check_loss(intake, missing, reading.cut_short)
    stored_now, passed_over = _store_changed(intake, beads, known)
    # A line that could not be read may be that of any bead.
    gone = missing if intake.prune and reading.complete else set()
    for keys in batches(gone):
        with batch_transaction(intake.project.pk), relating(intake.project, keys, intake.now):
            rows = ours.filter(key__in=keys)
            flagged = rows.unfinished().only("key", "project")
            history.record_all([history.event(bead, "gone", now=intake.now) for bead in flagged])
            rows.update(gone_at=intake.now, due_at=intake.now, digest="", version=F("version") + 1)
            _drop_base(source)
    if source and intake.believed:
        _move_horizon(intake, source, reading, stored_now)
        # No later delta would name a missing bead that was spared, nor one that was kept out.
        new = batches(passed_over - known.keys())
        has_all = all(ours.filter(key__in=keys).count() == len(keys) for keys in new)
        source.digest = reading.digest if gone == missing and has_all else ""


def _move_horizon(
    intake: Intake, source: Source, reading: Reading[BeadFacts], related: Sequence[str]
) -> None:
    """A bead that was dated ahead counts for its parents once its time has come."""
    horizon, before = intake.now + CLOCK_TOLERANCE, source.newest_at
    source.newest_at = max((at for at in update_times(reading) if at <= horizon), default=None)
    if reading.delta and not source.newest_at:  # The few times that it gives all lie ahead.
        past = source.beads.present().filter(project=intake.project, updated_at__lte=horizon)
        source.newest_at = past.aggregate(at=Max("updated_at"))["at"]
    if before and source.newest_at and before < source.newest_at:
        since = intake.project.beads.filter(updated_at__gt=before, updated_at__lte=horizon)
        children = since.exclude(parents=[]).exclude(key__in=related[:FEW])
        if keys := [*children.values_list("key", flat=True)[: FEW + 1]]:
            with batch_transaction(intake.project.pk):
                relate_around(intake.project, keys, intake.now)


def _check_loss(intake: Intake, missing: Collection[str], cut_short: bool) -> None:
    if cut_short:
        raise LossError(f"It ends in the middle of a line, and {len(missing)} beads are missing")
    ours = intake.project.beads.present().filter(source=intake.source, is_work=True).unfinished()
    lost = sum(ours.filter(key__in=keys).count() for keys in batches(missing))
    if lost >= SUSPICIOUS_LOSS and lost * 2 > (unfinished := ours.count()):
        raise LossError(f"{lost} of its {unfinished} unfinished beads vanished at once")


def _store_changed(
    intake: Intake, beads: Sequence[BeadFacts], known: dict[str, str]
) -> tuple[list[str], set[str]]:
    """The ids of those that differ, and of those among them whose row may have been newer."""
    changed = ((facts, mark) for facts in beads if (mark := digest(facts)) != known.get(facts.id))
    project, stored, passed_over = intake.project, [], set()
    for batch in batches(changed):
        upsert, keys = Upsert(intake, batch), [facts.id for facts, _ in batch]
        with batch_transaction(project.pk), relating(project, keys, intake.now):
            if written := upsert.write():
                _drop_base(intake.source)
            keep_links(project.pk, ((f.id, to) for f, _ in batch for to in f.parents + f.blockers))
        stored += keys
        if written < len(keys):
            passed_over.update(keys)
        if intake.progress:
            intake.progress(len(stored))
    return stored, passed_over


def _drop_base(source: Source | None) -> None:
    """With the first row that is written, so that a sync which ends half-way leaves none."""
    if source and source.digest:
        source.digest = ""
        source.save(update_fields=["digest"])
