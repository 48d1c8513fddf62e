"""Calls to the `bd` program."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from stalework.repository.beads.document import read_document
from stalework.repository.files import clean
from stalework.repository.programs import ProgramError, run_program

CALL_TIMEOUT = 30
EXPORT_TIMEOUT = 120
LONGEST_COMPLAINT = 300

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
        self.no_such_bead = bool(_NO_SUCH_BEAD.search(done.stderr))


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


def show(root: Path, ids: Sequence[str]) -> dict[str, dict[str, Any]]:
    """The records, with comments, of those beads that exist under exactly these ids."""
    try:
        output = run_bd(root, "--readonly", "show", "--json", "--", *ids)
    except BdError as error:
        if error.no_such_bead:
            return {}
        raise
    records = [record for _, record in read_document([output])]
    shown = [record for record in records if isinstance(record, dict) and "id" in record]
    if not shown or len(shown) < len(records):
        raise ProgramError("bd show printed something other than beads in JSON.")
    # For an id that is gone, `bd` answers with any bead whose id begins the same way.
    return {record["id"]: record for record in shown if record["id"] in ids}
