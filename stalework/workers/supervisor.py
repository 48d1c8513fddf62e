"""Keeps child processes running, and leaves none behind however it ends.

Children are forks, so they share the memory of the loaded code and restart at once. The
supervisor itself never uses the database, so an outage cannot hang it.
"""

import gc
import logging
import multiprocessing
import os
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.process import BaseProcess

from stalework.repository.programs import GUARD

Beat = Callable[[], None]
"""What a watched child calls for as long as it keeps up with its work."""

CYCLE_SECONDS = 0.2
GRACE_SECONDS = 10
LONGEST_PAUSE_SECONDS = 15
STEADY_AFTER_SECONDS = 30
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

_forks = multiprocessing.get_context("fork")
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Child:
    """`run` should finish its work and return on SIGINT."""

    name: str
    run: Callable[[Beat], None]
    watched: bool = True


class Supervised:
    """One child, which leads a process group that holds all that it starts."""

    def __init__(self, child: Child, lifeline: tuple[int, int]) -> None:
        self.child = child
        self.lifeline = lifeline
        self.process: BaseProcess | None = None
        self.beat_at = _forks.RawValue("d", 0.0)
        self.start_at = 0.0
        self.pause = 0.0

    def keep_running(self, patience: float) -> None:
        now = time.monotonic()
        if self.process is None:
            if now >= self.start_at:
                self._start()
        elif not self.process.is_alive():
            self._restart(f"stopped with status {self.process.exitcode}")
        elif self.child.watched and now - self.beat_at.value > patience:
            self._restart(f"completed no work for {patience:g}s")

    def is_alive(self) -> bool:
        return self.process is not None and self.process.is_alive()

    def ask_to_stop(self) -> None:
        if self.process and self.process.pid and self.is_alive():
            os.kill(self.process.pid, signal.SIGINT)

    def kill(self) -> None:
        if self.process and self.process.pid:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.kill()
            self.process.join()
        self.process = None

    def _start(self) -> None:
        self.start_at = self.beat_at.value = time.monotonic()
        self.process = _forks.Process(target=self._run, name=self.child.name)
        self.process.start()

    def _restart(self, why: str) -> None:
        logger.warning("The %s %s. Restarting it.", self.child.name, why)
        self.kill()
        now = time.monotonic()
        if now - self.start_at > STEADY_AFTER_SECONDS:
            self.pause = 0
        self.start_at = now + self.pause
        self.pause = min(2 * self.pause + 1, LONGEST_PAUSE_SECONDS)

    def _run(self) -> None:
        os.setsid()
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        listening, held = self.lifeline
        # Only the supervisor keeps this end, so the guard's input closes when it dies.
        os.close(held)
        quiet = subprocess.DEVNULL
        self.guard = subprocess.Popen(GUARD, stdin=listening, stdout=quiet, stderr=quiet)
        self.child.run(self._beat)

    def _beat(self) -> None:
        self.beat_at.value = time.monotonic()


def supervise(
    children: Sequence[Child], *, patience: float, announce: Callable[[], bool] = lambda: True
) -> None:
    """Run until a signal says stop. `announce` is called until it returns True."""
    signals: list[int] = []
    for number in STOP_SIGNALS:
        # Under nohup, a hang-up stays ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: signals.append(received))
    lifeline = os.pipe()
    supervised = [Supervised(child, lifeline) for child in children]
    # The collector would otherwise write to every object, and so copy the pages that forks share.
    gc.freeze()
    announced = False
    try:
        while not signals:
            for each in supervised:
                each.keep_running(patience)
            announced = announced or announce()
            time.sleep(CYCLE_SECONDS)
        _wait_for_work(supervised, impatient=lambda: len(signals) > 1)
    finally:
        for each in supervised:
            each.kill()


def _wait_for_work(supervised: Sequence[Supervised], impatient: Callable[[], bool]) -> None:
    """Work that is cut off is done again at the next start, so the wait can be short."""
    for each in supervised:
        each.ask_to_stop()
    deadline = time.monotonic() + GRACE_SECONDS
    while any(map(Supervised.is_alive, supervised)):
        if impatient() or time.monotonic() > deadline:
            return
        time.sleep(CYCLE_SECONDS)
