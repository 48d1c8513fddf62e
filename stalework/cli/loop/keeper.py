"""Runs one program for the loop, and ends all that it started. Arguments: a pipe, the program.

It is a process of its own so that it outlives a loop that is killed. The loop holds the other end
of the pipe, which closes however the loop ends.
"""

import ctypes
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

GRACE_SECONDS = 2
"""Between asking a process to end, and killing it."""
CANNOT_RUN = 127
_PR_SET_CHILD_SUBREAPER = 36
_WATCHER = "stalework.connect.watcher"


def keep(lifeline: int, arguments: list[str]) -> int:
    """The program's exit status, as a shell would give it."""
    if sys.platform == "linux":
        # Agents put their commands into sessions of their own. Orphans now come to this process.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        program = subprocess.Popen(arguments, process_group=0)
    except OSError as error:
        print(f"{arguments[0]} could not be run: {error.strerror}.", file=sys.stderr)
        return CANNOT_RUN
    try:
        while program.poll() is None and not select.select([lifeline], [], [], 0.02)[0]:
            pass
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        status = program.poll()
        with suppress(ChildProcessError):  # Nothing is left, as is usual.
            os.waitpid(-1, os.WNOHANG)
            _end_family()
        if sys.platform != "linux":
            with suppress(OSError):
                os.killpg(program.pid, signal.SIGKILL)
    if status is None:
        status = -signal.SIGTERM
    return status if status >= 0 else 128 - status


def _end_family() -> None:
    import psutil

    for process in _family():
        with suppress(psutil.Error):
            process.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    while (left := _family()) and time.monotonic() < deadline + GRACE_SECONDS:
        for process in left if time.monotonic() > deadline else ():
            with suppress(psutil.Error):
                process.kill()
        time.sleep(0.02)


def _family() -> "list[psutil.Process]":
    """An agent's hook may have started Stalework's watcher, which serves the whole machine."""
    import psutil

    family, spared = [], []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if _WATCHER in process.cmdline():
                spared += [process, *process.children(recursive=True)]
            elif process.status() != psutil.STATUS_ZOMBIE:
                family.append(process)
    return [process for process in family if process not in spared]


if __name__ == "__main__":
    sys.exit(keep(int(sys.argv[1]), sys.argv[2:]))
