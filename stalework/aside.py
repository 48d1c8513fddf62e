"""Keeps a job that waits for another program from holding up a worker, or its own project.

The job runs in a fork. Its worker stays with it while it works, so that no more jobs compete for
the processor and the database than there are workers, and goes on to the next once it waits.
"""

import logging
import os
import select
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from django.conf import settings
from django.db import connections

PATIENCE_SECONDS = 0.3
"""How long a worker stays with a job that waits."""
LONGEST_STAY_SECONDS = 5
MEANWHILE_SECONDS = 2
MOST_ASIDE = 8
"""For each worker. Every fork holds memory and up to two connections to the database."""

logger = logging.getLogger(__name__)
_left: set[int] = set()
"""In a worker, the forks that it has left to themselves."""
_to_worker: int | None = None
"""In a fork, the pipe on which its worker waits."""


class JobError(Exception):
    """The job's process failed, or was killed."""


def run(job: Callable[[], None]) -> None:
    """Return when the job has ended, or can be left to itself."""
    while _still_running() >= MOST_ASIDE:
        time.sleep(PATIENCE_SECONDS)
    connections.close_all()
    listening, telling = os.pipe()
    with open(listening, "rb", buffering=0) as pipe:  # noqa: PTH123 - it is no path
        try:
            if not (pid := os.fork()):
                _work(job, telling)
        finally:
            os.close(telling)
        has_ended = select.select([pipe], [], [], LONGEST_STAY_SECONDS)[0] and not pipe.read(1)
    if not has_ended:
        _left.add(pid)
    elif status := os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]):
        raise JobError(f"The job ended with status {status}. The log has the details.")


@contextmanager
def waiting(meanwhile: Callable[[], None] | None = None) -> Iterator[None]:
    """Around a call that may hang. In a fork, a thread repeats `meanwhile` until it returns."""
    if _to_worker is None:
        yield
        return
    done = threading.Event()
    thread = threading.Thread(target=_stand_in, args=[_to_worker, done, meanwhile])
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def _still_running() -> int:
    _left.difference_update([pid for pid in _left if os.waitpid(pid, os.WNOHANG)[0]])
    return len(_left)


def _work(job: Callable[[], None], telling: int) -> NoReturn:
    global _to_worker
    _to_worker, status = telling, 1
    try:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(settings.Q_CLUSTER["timeout"])
        job()
        connections.close_all()
        status = 0
    except Exception:
        logger.exception("A job failed.")
    finally:
        os._exit(status)


def _stand_in(to_worker: int, done: threading.Event, meanwhile: Callable[[], None] | None) -> None:
    if done.wait(PATIENCE_SECONDS):
        return
    with suppress(BrokenPipeError):
        os.write(to_worker, b".")
    while meanwhile and not done.wait(MEANWHILE_SECONDS):
        try:
            meanwhile()
        except Exception:
            logger.exception("The work that goes on beside a slow program failed.")
        finally:
            connections.close_all()
