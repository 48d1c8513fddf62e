"""Runs the agent and the measure: within a time limit, and leaving no process behind."""

import codecs
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import webencodings

from stalework.cli.loop.numbers import plain
from stalework.repository.files import clean

KEEPER = Path(__file__).with_name("keeper.py")
KEPT_BYTES = 64 * 1024
"""Of each end of a long output."""


@dataclass(frozen=True)
class Ran:
    status: int | None
    """None if it was stopped at its time limit."""
    output: str
    errors: str
    seconds: float


def run(
    arguments: Sequence[str],
    *,
    limit: timedelta,
    meanwhile: Callable[[], None],
    stdin: str = "",
    echo: Callable[[str], None] | None = None,
) -> Ran:
    """`meanwhile` is called often, and stops the program by raising. `echo` gets its lines."""
    began = time.monotonic()
    # Files, since a pipe blocks when the program does not read, or when nobody reads it.
    with TemporaryFile() as given, TemporaryFile() as output, TemporaryFile() as errors:
        given.write(stdin.encode(errors="replace"))
        given.seek(0)
        followed = [_Follower(errors, echo), _Follower(output, echo)] if echo else []
        theirs, ours = os.pipe()
        keeper = None
        try:
            keeper = subprocess.Popen(
                [sys.executable, "-P", KEEPER, str(theirs), *arguments],
                stdin=given,
                stdout=output,
                stderr=errors,
                pass_fds=[theirs],
                start_new_session=True,
            )
            while keeper.poll() is None and time.monotonic() - began < limit.total_seconds():
                for each in followed:
                    each.catch_up()
                meanwhile()
                with suppress(subprocess.TimeoutExpired):
                    keeper.wait(0.1)
            status = keeper.poll()
        finally:
            os.close(ours)
            os.close(theirs)
            if keeper:
                keeper.wait()
        for each in followed:
            each.catch_up(to_the_end=True)
        return Ran(status, _text_of(output), _text_of(errors), time.monotonic() - began)


class _Follower:
    """Passes on the whole lines that a file has gained. Of a flood, only the latest."""

    def __init__(self, file: IO[bytes], echo: Callable[[str], None]) -> None:
        self.file, self.echo = file, echo
        self.decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self.offset, self.unfinished = 0, ""

    def catch_up(self, *, to_the_end: bool = False) -> None:
        start = max(self.offset, os.fstat(self.file.fileno()).st_size - KEPT_BYTES)
        gained = os.pread(self.file.fileno(), KEPT_BYTES, start)
        skipped = "\n[…]\n" if start > self.offset else ""
        self.offset = start + len(gained)
        text = self.unfinished[-KEPT_BYTES:] + skipped + self.decoder.decode(gained)
        *lines, self.unfinished = text.split("\n")
        if to_the_end and self.unfinished:
            lines.append(self.unfinished)
        if lines:
            self.echo(plain("\n".join(lines)))


def _text_of(file: IO[bytes]) -> str:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    kept = file.read(KEPT_BYTES)
    if size > 2 * KEPT_BYTES:
        file.seek(size - KEPT_BYTES)
        kept += b"\n\n"
    text, _ = webencodings.decode(kept + file.read(KEPT_BYTES), webencodings.UTF8)
    return clean(plain(text))
