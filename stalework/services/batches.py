"""Writing many rows without holding the database for long."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import Model

from stalework.rows import BATCH, batches, save_rows
from stalework.services.refusals import lock_project

__all__ = ["AT_ONCE", "BATCH", "assign", "batch_transaction", "batches", "save_rows"]

AT_ONCE = 250
"""Items that one transaction decides or settles. Each is several rows, and all others wait."""


@contextmanager
def batch_transaction(project_id: int) -> Iterator[None]:
    """One of a run of transactions. Whoever waits for it goes before the next."""
    with transaction.atomic():
        lock_project(project_id)
        yield


def assign(row: Model, **values: object) -> bool:
    """Set the values, and say whether any was new."""
    changed = any(getattr(row, name) != value for name, value in values.items())
    for name, value in values.items():
        setattr(row, name, value)
    return changed
