"""Calls to the `bd` program."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from stalework.repository.files import UnreadableError, clean, inside
from stalework.repository.formats.bd.document import read_document
from stalework.repository.programs import ProgramError, run_program

CALL_TIMEOUT = 30
EXPORT_TIMEOUT = 120
LONGEST_COMPLAINT = 300
LAST_TOUCHED = ".beads/last-touched"

_OTHER_DATABASE = ("BEADS_DIR", "BEADS_DB", "BD_DB")
"""Set in the shell that started Stalework, these would send every repository to one database."""
_NO_SUCH_BEAD = re.compile(rb"no issue found matching|ambiguous (?:issue )?ID", re.IGNORECASE)


class BdError(ProgramError):
    """`bd` ran, and failed."""

    def __init__(self, done: subprocess.CompletedProcess[bytes]) -> None:
        said = " ".join((done.stderr or done.stdout).decode(errors="replace").split())
        said = clean(said[:LONGEST_COMPLAINT]).rstrip(".") or "it gave no reason"
        super().__init__(f"bd failed with status {done.returncode}: {said}.")
        self.status = done.returncode
        self.no_such_bead = bool(_NO_SUCH_BEAD.search(done.stderr + done.stdout))


def run_bd(
    root: Path, *arguments: str, timeout: float | None = None, stdout: IO[bytes] | None = None
) -> bytes:
    env = {name: value for name, value in os.environ.items() if name not in _OTHER_DATABASE}
    done = run_program(
        ["bd", *arguments], timeout=timeout or CALL_TIMEOUT, cwd=root, env=env, stdout=stdout
    )
    if done.returncode:
        raise BdError(done)
    return done.stdout


@contextmanager
def exported(root: Path) -> Iterator[IO[bytes]]:
    """The database's export, in a temporary file."""
    with TemporaryFile() as file:
        run_bd(root, "--readonly", "export", timeout=EXPORT_TIMEOUT, stdout=file)
        file.seek(0)
        yield file


def show(root: Path, bead: str) -> dict[str, Any] | None:
    """The bead's record, with its comments. Call it only within `keeping_last_touched`."""
    return next(iter(_records(root, "show", bead, key="id")), None)


def comments_of(root: Path, bead: str) -> list[dict[str, Any]]:
    """`bd show` could fetch many at once, but even read-only it sets the last touched bead."""
    return _records(root, "comments", bead, key="issue_id")


def _records(root: Path, command: str, bead: str, *, key: str) -> list[dict[str, Any]]:
    try:
        output = run_bd(root, "--readonly", command, "--json", "--", bead)
    except BdError as error:
        if error.no_such_bead:
            return []
        raise
    found = [record for _, record in read_document([output])]
    records = [record for record in found if isinstance(record, dict) and key in record]
    if not output.strip() or len(records) < len(found):
        raise ProgramError(f"bd {command} did not print the JSON that was expected.")
    # For an id that is gone, `bd` answers with any bead whose id begins the same way.
    return [record for record in records if record[key] == bead]


@contextmanager
def keeping_last_touched(root: Path, bead: str) -> Iterator[None]:
    """Put back `bd`'s note of the last touched bead, on which an agent's bare `bd close` acts."""
    before = _last_touched(root)
    try:
        yield
    finally:
        after = _last_touched(root)
        if after != before and after.strip() == bead.encode():
            with suppress(OSError, UnreadableError):
                inside(root, LAST_TOUCHED).write_bytes(before)


def _last_touched(root: Path) -> bytes:
    try:
        return inside(root, LAST_TOUCHED).read_bytes()
    except (OSError, UnreadableError):
        return b""
