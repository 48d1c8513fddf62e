"""Runs other programs so that none outlives its time limit, or Stalework."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from stalework.repository.files import cause, clean

# It kills its process group when its input closes, as a pipe does however its writer ends. A
# parent-death signal is unsafe to set up in a process with threads, and spares grandchildren.
GUARD = ("/bin/sh", "-c", "read line; kill -s KILL 0")
SECONDS_BETWEEN_LOOKS = 0.5


class ProgramError(Exception):
    """A program is missing, cannot start or does not finish. The message is a whole sentence."""


def run_program(
    arguments: Sequence[str],
    *,
    timeout: float,
    cwd: Path | None = None,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    stdout: IO[bytes] | None = None,
    should_stop: Callable[[], bool] | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """Run a program without a shell. Its exit status is the caller's to judge.

    Output too large for memory can go to the file `stdout`, and is then not in the result.
    With `should_stop` the call can be cancelled, and nothing that the program started outlives it.
    """
    if not arguments:
        raise ProgramError("The command is empty.")
    name = clean(arguments[0])
    try:
        # Files, since a pipe stays open for as long as anything that the program left running.
        with TemporaryFile() as given, TemporaryFile() as output, TemporaryFile() as errors:
            given.write(stdin)
            given.seek(0)
            with _guarded_group() as group:
                process = subprocess.Popen(
                    arguments,
                    cwd=cwd,
                    env=env,
                    stdin=given,
                    stdout=stdout or output,
                    stderr=errors,
                    process_group=group,
                )
                status = _wait(process, group, timeout, should_stop)
            output.seek(0)
            errors.seek(0)
            return subprocess.CompletedProcess(arguments, status, output.read(), errors.read())
    except subprocess.TimeoutExpired:
        raise ProgramError(f"{name} did not finish within {timeout:g}s and was stopped.") from None
    except OSError as error:
        if isinstance(error, FileNotFoundError) and error.filename == arguments[0]:
            raise ProgramError(f"{name} was not found. Install it, or put it on PATH.") from error
        place = f" in {clean(str(cwd))}" if cwd else ""
        raise ProgramError(f"{name} could not be run{place}: {cause(error)}.") from error
    except ValueError as error:
        raise ProgramError(f"{name} could not be given its arguments: {error}.") from error


@contextmanager
def _guarded_group() -> Iterator[int]:
    """A new process group, which is killed if this process dies before the block ends."""
    with subprocess.Popen(
        GUARD,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        process_group=0,
    ) as guard:
        try:
            yield guard.pid
        finally:
            guard.kill()


def _wait(
    process: subprocess.Popen[bytes],
    group: int,
    timeout: float,
    should_stop: Callable[[], bool] | None,
) -> int:
    deadline = time.monotonic() + timeout
    try:
        while should_stop and deadline - time.monotonic() > SECONDS_BETWEEN_LOOKS:
            with suppress(subprocess.TimeoutExpired):
                return process.wait(SECONDS_BETWEEN_LOOKS)
            if should_stop():
                raise ProgramError("The call was cancelled.")
        return process.wait(max(0, deadline - time.monotonic()))
    finally:
        if should_stop or process.returncode is None:
            # A program may have left the group to lead one of its own.
            for leader in (group, process.pid):
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(leader, signal.SIGKILL)
            process.kill()
            process.wait()
