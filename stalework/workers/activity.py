"""What the processes of a cluster are doing, as django-q2's signals tell it."""

import multiprocessing
import os
from enum import Enum, auto
from functools import partial
from typing import Any

from django.conf import settings
from django_q import signals


class Step(Enum):
    SPAWNED = auto()
    BEGAN = auto()
    FINISHED = auto()
    SAVED = auto()


SIGNALS = {
    Step.SPAWNED: signals.post_spawn,
    Step.BEGAN: signals.pre_execute,
    Step.FINISHED: signals.post_execute_in_worker,
    Step.SAVED: signals.post_execute,
}


class Activity:
    """Make it before the cluster forks. A pipe needs no lock, which a killed process would keep."""

    def __init__(self) -> None:
        self.busy: set[int] = set()
        self.has_new_worker = False
        """One was started, and no task has begun since."""
        self.has_unsaved_result = False
        self._reader, self._writer = multiprocessing.Pipe(duplex=False)
        for step, signal in SIGNALS.items():
            signal.connect(partial(self._tell, step), weak=False)

    @property
    def is_full(self) -> bool:
        return len(self.busy) >= int(settings.Q_CLUSTER["workers"])

    def catch_up(self) -> bool:
        """Take in what has happened, and say whether a task was finished."""
        has_finished = False
        while self._reader.poll():
            step, pid = self._reader.recv()
            match step:
                case Step.SPAWNED:
                    self.has_new_worker = True
                case Step.BEGAN:
                    self.busy.add(pid)
                    self.has_new_worker = False
                case Step.FINISHED:
                    self.busy.discard(pid)
                    self.has_unsaved_result = has_finished = True
                case Step.SAVED:
                    self.has_unsaved_result = False
        self.busy = set(filter(_exists, self.busy))
        return has_finished

    def _tell(self, step: Step, **_: Any) -> None:
        self._writer.send((step, os.getpid()))


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except (ProcessLookupError, PermissionError):
        return False
    return True
