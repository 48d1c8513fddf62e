"""Locks between processes that end with their holder, so that a killed worker blocks nobody."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock
from django.db import DatabaseError, InterfaceError, connection


@contextmanager
def exclusive(name: str, *, wait: bool = False) -> Iterator[bool]:
    """Yield whether this process got the lock. With `wait` it always does."""
    take = _advisory_lock if connection.vendor == "postgresql" else _file_lock
    with take(name, wait) as held:
        yield held


@contextmanager
def _file_lock(name: str, wait: bool) -> Iterator[bool]:
    database = Path(connection.settings_dict["NAME"])
    lock = filelock.FileLock(database.parent / "locks" / f"{database.name}.{name}.lock")
    try:
        lock.acquire(blocking=wait)
    except filelock.Timeout:
        yield False
        return
    try:
        yield True
    finally:
        lock.release()


@contextmanager
def _advisory_lock(name: str, wait: bool) -> Iterator[bool]:
    key = int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest(), signed=True)
    take = "SELECT true, pg_advisory_lock(%s)" if wait else "SELECT pg_try_advisory_lock(%s)"
    with connection.cursor() as cursor:
        cursor.execute(take, [key])
        held = cursor.fetchone()[0]
    try:
        yield held
    finally:
        if held:
            # A connection that broke has released the lock already.
            with suppress(DatabaseError, InterfaceError), connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [key])
