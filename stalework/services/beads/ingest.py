"""Beads into the database. There may be a million, so unchanged ones cost only a comparison."""

from collections.abc import Sequence
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any

import msgspec
from django.db import connection, transaction
from django.db.models import F

from stalework.models import Bead, Project
from stalework.repository.snapshot import BeadFacts, Reading
from stalework.repository.verdicts import can_stall
from stalework.rules.beads import CLOCK_TOLERANCE
from stalework.services import history
from stalework.services.batches import batch_transaction, batches
from stalework.services.beads.verdicts import judge_due
from stalework.services.projects.counts import recount
from stalework.services.refusals import RefusedError, lock_project
from stalework.services.schedule import request_patrol
from stalework.services.sources.intake import Intake, LossError, digest

SUSPICIOUS_LOSS = 5
"""Unfinished beads that must vanish at once, and be most of them, to doubt an export."""

_PLAIN = (
    "title",
    "status",
    "category",
    "priority",
    "issue_type",
    "assignee",
    "is_work",
    "description",
    "notes",
    "external_ref",
)
_TIMES = (
    "created_at", "updated_at", "started_at", "closed_at", "commented_at", "heartbeat_at",
    "lease_expires_at", "defer_until",
)  # fmt: skip
_LISTS = ("parents", "blockers", "labels", "comments")
_REPLACED = ("digest", *_PLAIN, *_TIMES, *_LISTS)
_plain_of, _times_of, _lists_of = attrgetter(*_PLAIN), attrgetter(*_TIMES), attrgetter(*_LISTS)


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
    changed = _store_changed(
        Intake(project=project, source=None, now=now), [*newest.values()], known
    )
    if changed:
        judge_due(project, now)
        recount(project, now=now)
        request_patrol(project.pk, now=now)
    return changed


def ingest_beads(intake: Intake, reading: Reading[BeadFacts]) -> None:
    """Raises LossError, and stores nothing, if the export looks like part of a longer one."""
    beads, source = reading.items, intake.source
    ours = intake.project.beads.present().filter(source=source)
    known = dict(ours.values_list("key", "digest").iterator(20_000))
    missing = known.keys() - {facts.id for facts in beads}
    if missing and intake.believed and not (source and source.loss_accepted):
        _check_loss(intake, missing, reading.cut_short)
    _store_changed(intake, beads, known)
    if source and intake.believed:
        times, horizon = (bead.updated_at for bead in beads), intake.now + CLOCK_TOLERANCE
        source.newest_at = max((time for time in times if time <= horizon), default=None)
    # A line that could not be read may be that of any bead.
    for keys in batches(missing if intake.prune and reading.complete else ()):
        with batch_transaction(intake.project.pk):
            gone = ours.filter(key__in=keys)
            flagged = gone.unfinished().only("key", "project")
            history.record_all([history.event(bead, "gone", now=intake.now) for bead in flagged])
            gone.update(gone_at=intake.now, due_at=intake.now, digest="", version=F("version") + 1)
            _outdate(intake.project)


def _check_loss(intake: Intake, missing: set[str], cut_short: bool) -> None:
    if cut_short:
        raise LossError(f"It ends in the middle of a line, and {len(missing)} beads are missing")
    if len(missing) >= SUSPICIOUS_LOSS:
        ours = intake.project.beads.present().filter(source=intake.source, is_work=True)
        unfinished = {*ours.unfinished().values_list("key", flat=True)}
        lost = len(unfinished & missing)
        if lost >= SUSPICIOUS_LOSS and lost * 2 > len(unfinished):
            raise LossError(f"{lost} of its {len(unfinished)} unfinished beads vanished at once")


def _store_changed(intake: Intake, beads: Sequence[BeadFacts], known: dict[str, str]) -> int:
    changed = ((facts, mark) for facts in beads if (mark := digest(facts)) != known.get(facts.id))
    statement, constants = _upsert(intake)
    policy, now = intake.project.policy.patrol, _time(intake.now)

    def is_watched(facts: BeadFacts) -> bool:
        return can_stall(facts, policy) or (facts.status == "open" and bool(facts.assignee))

    count = 0
    for batch in batches(changed):
        rows = [
            (facts.id, now if is_watched(facts) else None, mark, *_values(facts), *constants)
            for facts, mark in batch
        ]
        with batch_transaction(intake.project.pk), connection.cursor() as cursor:
            cursor.executemany(statement, rows)
            _outdate(intake.project)
        count += len(rows)
        if intake.progress:
            intake.progress(count)
    return count


def _upsert(intake: Intake) -> tuple[str, list[Any]]:
    """The statement, and the values that end each row. It is twice as fast as `bulk_create`."""
    blank = Bead(project=intake.project, source=intake.source)
    varying = ("key", "due_at", *_REPLACED)
    rest = (field for field in Bead._meta.fields if field.name not in varying)
    constant = [field for field in rest if getattr(blank, field.attname) is not None]
    quote, table = connection.ops.quote_name, Bead._meta.db_table
    columns = [quote(name) for name in (*varying, *(str(field.column) for field in constant))]
    replaced = ", ".join(f"{quote(name)} = excluded.{quote(name)}" for name in _REPLACED)
    statement = f"""
        INSERT INTO {table} ({", ".join(columns)}) VALUES ({", ".join(["%s"] * len(columns))})
        ON CONFLICT (project_id, {quote("key")}) DO UPDATE SET {replaced},
            source_id = excluded.source_id, gone_at = NULL, version = {table}.version + 1,
            is_released = {table}.is_released AND excluded.status = 'open'
                AND excluded.assignee = '',
            due_at = %s
        WHERE ({table}.superseded_at IS NULL OR excluded.updated_at > {table}.superseded_at
               OR excluded.assignee <> {table}.previous_assignee)
    """
    # The clause above skips a row from before a reassignment; this one, any row that is older.
    # A stored time that lies ahead came from a wrong clock, and outranks nothing.
    if intake.pushed:
        statement += f" AND (excluded.updated_at >= {table}.updated_at OR {table}.updated_at > %s)"
    if not intake.believed:
        statement += f" AND (excluded.updated_at > {table}.updated_at OR {table}.gone_at IS NULL)"
    values = [f.get_db_prep_save(getattr(blank, f.attname), connection) for f in constant]
    horizon = [_time(intake.now + CLOCK_TOLERANCE)] if intake.pushed else []
    return statement, [*values, _time(intake.now), *horizon]


def _values(facts: BeadFacts) -> list[Any]:
    return [
        *_plain_of(facts),
        *[moment and _time(moment) for moment in _times_of(facts)],
        *[_json(items) if items else "[]" for items in _lists_of(facts)],
    ]


def _time(moment: datetime) -> str:
    """As Django stores it in SQLite. Its PostgreSQL sessions are in UTC, and read the same."""
    spelled: str = msgspec.to_builtins(moment.astimezone(UTC))  # Faster than isoformat().
    return spelled[:-1].replace("T", " ")


def _json(items: object) -> str:
    return msgspec.json.encode(items).decode()


def _outdate(project: Project) -> None:
    Project.objects.filter(pk=project.pk).touch(relations_outdated=True)
