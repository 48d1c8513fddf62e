"""Makes SQLite's writers take turns.

SQLite keeps no queue: a writer that finds it busy sleeps, for up to 100 ms, and tries again. One
that begins a transaction as soon as it has ended the last would keep the others out for as long as
it liked. So each holds a file lock while it waits for the database, and whoever comes later,
the last writer too, waits for that lock in the kernel's queue.
"""

import fcntl
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper

PATIENCE_SECONDS = 5.0
"""After this a writer takes its chance, in case a process was suspended at the queue's head."""
_WRITES = ("BEGIN", "INSERT", "UPDATE", "DELETE")


def join(connection: BaseDatabaseWrapper, **_: object) -> None:
    """Receives `connection_created`."""
    if connection.vendor == "sqlite" and _in_turn not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _in_turn)  # Others take theirs off the end.


def _in_turn(
    execute: Callable[..., Any], sql: str, params: Any, many: bool, context: dict[str, Any]
) -> Any:
    database = context["connection"]
    is_waiting = not database.connection.in_transaction and sql.lstrip().startswith(_WRITES)
    if not is_waiting or database.is_in_memory_db():
        return execute(sql, params, many, context)
    with _at_head(f"{database.settings_dict['NAME']}-queue"):
        return execute(sql, params, many, context)


@contextmanager
def _at_head(path: str) -> Iterator[None]:
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o600)
    has_left = threading.Event()
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            # `flock` has no timeout, and trying again and again would lose the place in the queue.
            twin = os.dup(descriptor)
            waiter = threading.Thread(target=_wait, args=[twin, has_left], daemon=True)
            waiter.start()
            waiter.join(PATIENCE_SECONDS)
        yield
    finally:
        has_left.set()
        fcntl.flock(descriptor, fcntl.LOCK_UN)  # A process forked meanwhile has it open too.
        os.close(descriptor)


def _wait(twin: int, has_left: threading.Event) -> None:
    try:
        fcntl.flock(twin, fcntl.LOCK_EX)
        if has_left.is_set():
            fcntl.flock(twin, fcntl.LOCK_UN)
    finally:
        os.close(twin)
