"""Writing many rows without holding the database for long."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Field, Model

T = TypeVar("T")
BATCH = 2000
"""Rows in one transaction: large enough to be fast, small enough that heartbeats get a turn."""


def batches(things: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    remaining = iter(things)
    while batch := list(islice(remaining, size)):
        yield batch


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
