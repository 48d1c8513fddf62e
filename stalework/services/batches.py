"""Writing many rows without holding the database for long."""

import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

from django.db import connection, transaction
from django.db.models import Field, Model

from stalework.services.refusals import lock_project

T = TypeVar("T")
BATCH = 2000
"""Rows in one transaction: large enough to be fast, small enough that heartbeats get a turn."""
TURN_SECONDS = 2.0
PAUSE_SECONDS = 0.11
"""A writer that waits for SQLite tries every 100 ms, and so misses a shorter gap."""


class _Turn(threading.local):
    seconds = 0.0


_turn = _Turn()


def batches(things: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    remaining = iter(things)
    while batch := list(islice(remaining, size)):
        yield batch


@contextmanager
def batch_transaction(project_id: int) -> Iterator[None]:
    """One of a run of transactions. SQLite keeps no queue, so the run pauses for other writers."""
    began = time.monotonic()
    with transaction.atomic():
        lock_project(project_id)
        yield
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        _turn.seconds += time.monotonic() - began
        if _turn.seconds >= TURN_SECONDS:
            _turn.seconds = 0
            time.sleep(PAUSE_SECONDS)


def assign(row: Model, **values: object) -> bool:
    """Set the values, and say whether any was new."""
    changed = any(getattr(row, name) != value for name, value in values.items())
    for name, value in values.items():
        setattr(row, name, value)
    return changed


def save_rows(rows: Sequence[Model], names: Sequence[str]) -> None:
    """Like `bulk_update`, whose CASE for each column makes it many times slower."""
    if not rows:
        return
    meta, quote = rows[0]._meta, connection.ops.quote_name
    fields: list[Field[Any, Any]] = [field for field in meta.fields if field.name in names]
    columns = ", ".join(f"{quote(str(field.column))} = %s" for field in fields)
    with connection.cursor() as cursor:
        values = [
            [*(f.get_db_prep_save(getattr(row, f.attname), cursor.db) for f in fields), row.pk]
            for row in rows
        ]
        cursor.executemany(f"UPDATE {quote(meta.db_table)} SET {columns} WHERE id = %s", values)
