"""Writes beads' facts to their rows, in the way that each database takes fastest."""

from collections.abc import Sequence
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any

import msgspec
from django.db import connection

from stalework.models import Bead
from stalework.repository.snapshot import BeadFacts
from stalework.repository.verdicts import can_stall
from stalework.rules.beads import CLOCK_TOLERANCE
from stalework.services.sources.intake import Intake

_PLAIN = (
    "title", "status", "category", "priority", "issue_type", "assignee", "is_work", "description",
    "notes", "external_ref",
)  # fmt: skip
_TIMES = (
    "created_at", "updated_at", "started_at", "closed_at", "commented_at", "heartbeat_at",
    "lease_expires_at", "defer_until",
)  # fmt: skip
_LISTS = ("parents", "blockers", "labels", "comments")
_REPLACED = ("digest", *_PLAIN, *_TIMES, *_LISTS)
_VARYING = ("key", "due_at", *_REPLACED)
_plain_of, _times_of, _lists_of = attrgetter(*_PLAIN), attrgetter(*_TIMES), attrgetter(*_LISTS)
_all_of = attrgetter(*_PLAIN, *_TIMES, *_LISTS)


class Upsert:
    """Several times as fast as `bulk_create`. The rows are made before any lock is taken."""

    def __init__(self, intake: Intake, beads: Sequence[tuple[BeadFacts, str]]) -> None:
        blank = Bead(project=intake.project, source=intake.source)
        rest = (field for field in Bead._meta.fields if field.name not in _VARYING)
        constant = [field for field in rest if getattr(blank, field.attname) is not None]
        columns = [*_VARYING, *(str(field.column) for field in constant)]
        values = [f.get_db_prep_save(getattr(blank, f.attname), connection) for f in constant]
        policy, now = intake.project.policy.patrol, _time(intake.now)
        ending = [now, _time(intake.now + CLOCK_TOLERANCE)] if intake.pushed else [now]

        def due_at(facts: BeadFacts) -> str | None:
            is_watched = can_stall(facts, policy) or (facts.status == "open" and facts.assignee)
            return now if is_watched else None

        self.parameters: list[Sequence[Any]]
        if connection.vendor == "postgresql":
            rows = [(facts.id, due_at(facts), mark, *_all_of(facts)) for facts, mark in beads]
            cells = [*map(_cell, range(len(_VARYING))), *["%s"] * len(constant)]
            origin = f"SELECT {', '.join(cells)} FROM jsonb_array_elements(%s::jsonb) AS cells"
            self.parameters = [(*values, _json(rows), *ending)]
        else:
            origin = f"VALUES ({', '.join(['%s'] * len(columns))})"
            self.parameters = [
                (facts.id, due_at(facts), mark, *_values(facts), *values, *ending)
                for facts, mark in beads
            ]
        self.statement = _statement(intake, columns, origin)

    def write(self) -> int:
        """Says how many rows it wrote. One that holds newer facts is left alone."""
        with connection.cursor() as cursor:
            cursor.executemany(self.statement, self.parameters)
            return int(cursor.rowcount)


def _statement(intake: Intake, columns: Sequence[str], origin: str) -> str:
    quote, table = connection.ops.quote_name, Bead._meta.db_table
    replaced = ", ".join(f"{quote(name)} = excluded.{quote(name)}" for name in _REPLACED)
    statement = f"""
        INSERT INTO {table} ({", ".join(map(quote, columns))}) {origin}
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
    return statement


def _cell(index: int) -> str:
    name = _VARYING[index]
    if name in _LISTS:
        return f"cells -> {index}"
    field: Any = Bead._meta.get_field(name)
    # A cast to varchar(n) would cut in silence what the column refuses.
    return f"(cells ->> {index})::{field.db_type(connection).partition('(')[0]}"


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
