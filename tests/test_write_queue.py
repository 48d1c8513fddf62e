"""On SQLite, whoever waits to write goes before whoever comes later."""

import fcntl
import os
import threading
import time
from contextlib import nullcontext

import pytest
from django.db import connection, transaction

from stalework import write_queue
from stalework.models import Project

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL wakes its writers itself"),
]


@pytest.fixture
def queue():
    descriptor = os.open(f"{connection.settings_dict['NAME']}-queue", os.O_RDONLY | os.O_CREAT)
    yield descriptor
    os.close(descriptor)


def someone_waits(queue):
    try:
        fcntl.flock(queue, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    fcntl.flock(queue, fcntl.LOCK_UN)
    return False


def rename(name):
    Project.objects.update(name=name)


@pytest.mark.parametrize("around", [transaction.atomic, nullcontext])
def test_a_writer_that_waits_goes_before_the_next_batch(project, queue, around):
    def write():
        with around():
            rename("between")
        connection.close()

    other = threading.Thread(target=write)
    with transaction.atomic():
        rename("first")
        other.start()
        while not someone_waits(queue):
            assert other.is_alive()
            time.sleep(0.01)
        time.sleep(0.05)  # By now it looks only now and then.
    with transaction.atomic():
        seen = Project.objects.get().name
    other.join()
    assert seen == "between"


def test_a_process_suspended_in_the_queue_stops_nobody_for_long(project, queue, monkeypatch):
    monkeypatch.setattr(write_queue, "PATIENCE_SECONDS", 0.05)
    fcntl.flock(queue, fcntl.LOCK_EX)
    rename("past it")
    assert Project.objects.get().name == "past it"
    fcntl.flock(queue, fcntl.LOCK_UN)
    fcntl.flock(queue, fcntl.LOCK_EX)  # The abandoned place does not keep it.


def test_a_fork_does_not_keep_an_abandoned_place(project, queue, monkeypatch):
    monkeypatch.setattr(write_queue, "PATIENCE_SECONDS", 0.05)
    dup, inherited, before = os.dup, [], set(threading.enumerate())
    monkeypatch.setattr(os, "dup", lambda fd: inherited.append(dup(fd)) or dup(fd))
    fcntl.flock(queue, fcntl.LOCK_EX)
    rename("past it")
    (waiter,) = set(threading.enumerate()) - before
    fcntl.flock(queue, fcntl.LOCK_UN)
    waiter.join()
    is_kept = someone_waits(queue)
    os.close(*inherited)
    assert not is_kept
