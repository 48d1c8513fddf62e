"""Calls to the `bd` program, from 0.62 to 1.3."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO, Any

import msgspec

from stalework.repository.files import UnreadableError, clean
from stalework.repository.formats.bd.document import read_document
from stalework.repository.formats.bd.workspace import Workspace
from stalework.repository.programs import ProgramError, run_program

CALL_TIMEOUT = 30
EXPORT_TIMEOUT = 120
LONGEST_COMPLAINT = 300
LAST_TOUCHED = "last-touched"

_OTHER_DATABASE = ("BEADS_DB", "BD_DB")
"""Set in the shell that started Stalework, these would send every repository to one database."""
_NO_DATABASE = r'no beads database found|database "[^"]*" not found'


class BdError(ProgramError):
    """`bd` ran, and failed."""

    def __init__(self, done: subprocess.CompletedProcess[bytes]) -> None:
        said = " ".join((done.stderr or done.stdout).decode(errors="replace").split())
        said = clean(said[:LONGEST_COMPLAINT]).rstrip(".") or "it gave no reason"
        super().__init__(f"bd failed with status {done.returncode}: {said}.")
        self.status = done.returncode
        self._output = (done.stderr + done.stdout).decode(errors="replace")

    def says(self, pattern: str) -> bool:
        """`bd` exits with 1 for nearly everything, so only its words tell failures apart."""
        return bool(re.search(pattern, self._output, re.IGNORECASE))

    @property
    def no_database(self) -> bool:
        return self.says(_NO_DATABASE)


class _Status(msgspec.Struct):
    name: str
    category: str = ""


class _Statuses(msgspec.Struct):
    custom_statuses: list[_Status] | None = None
    data: "_Statuses | None" = None
    """Where the answer is if `bd` is set to wrap its JSON."""


@dataclass(frozen=True)
class Tracker:
    """One database, reached through `bd`."""

    workspace: Workspace
    mode: str = ""
    """Its `dolt_mode`."""

    def run(
        self, *arguments: str, timeout: float | None = None, stdout: IO[bytes] | None = None
    ) -> bytes:
        entrance = self.workspace.entrance
        env = {name: value for name, value in os.environ.items() if name not in _OTHER_DATABASE}
        env |= {"BEADS_DIR": str(entrance), "BD_DISABLE_METRICS": "1"}
        done = run_program(
            ["bd", *arguments],
            timeout=timeout or CALL_TIMEOUT,
            cwd=entrance.parent,
            env=env,
            stdout=stdout,
        )
        if done.returncode:
            raise BdError(done)
        return done.stdout

    @property
    def _readonly(self) -> tuple[str, ...]:
        """Behind its proxy, `bd` refuses the flag."""
        return () if self.mode == "proxied-server" else ("--readonly",)

    @contextmanager
    def exported(self) -> Iterator[IO[bytes]]:
        """The database's export, in a temporary file."""
        with TemporaryFile() as file:
            self.run(*self._readonly, "export", timeout=EXPORT_TIMEOUT, stdout=file)
            file.seek(0)
            yield file

    def categories(self) -> dict[str, str]:
        """The category of each of the project's own statuses."""
        try:
            output = self.run(*self._readonly, "statuses", "--json")
            answer = msgspec.json.decode(output, type=_Statuses)
        except BdError as error:
            if error.says("unknown command"):
                return {}
            raise
        except (msgspec.DecodeError, UnicodeError) as error:
            raise ProgramError("bd statuses did not print the JSON that was expected.") from error
        return {each.name: each.category for each in (answer.data or answer).custom_statuses or ()}

    def show(self, bead: str) -> dict[str, Any] | None:
        """The bead's record, with its comments. Call it only within `keeping_last_touched`."""
        record = next(iter(self._records("show", bead, key="id")), None)
        if record and only_counts_comments(record):
            record["comments"] = self.comments_of(bead)
            if not record["comments"]:
                raise ProgramError(f"bd counts comments on {bead}, but gave none of them.")
        return record

    def comments_of(self, bead: str) -> list[dict[str, Any]]:
        """`bd show` could fetch many at once, but even read-only it sets the last touched bead."""
        return self._records("comments", bead, key="issue_id")

    def _records(self, command: str, bead: str, *, key: str) -> list[dict[str, Any]]:
        try:
            output = self.run(*self._readonly, command, "--json", "--", bead)
        except BdError as error:
            if error.says(
                rf"no issue found matching|issue {re.escape(bead)} not found|ambiguous (issue )?ID"
            ):
                return []
            raise
        found = [record for _, record in read_document([output])]
        records = [record for record in found if isinstance(record, dict) and key in record]
        if not output.strip() or len(records) < len(found):
            raise ProgramError(f"bd {command} did not print the JSON that was expected.")
        # For an id that is gone, `bd` answers with any bead whose id begins the same way.
        return [record for record in records if record[key] == bead]

    @contextmanager
    def keeping_last_touched(self, bead: str) -> Iterator[None]:
        """Put back the note of the last touched bead, on which an agent's bare `bd close` acts.

        Its time is put back too, or whoever watches it would read the tracker again without end.
        """
        before, times = self._last_touched(), None
        with suppress(OSError, UnreadableError):
            found = self.workspace.path(LAST_TOUCHED).stat()
            times = found.st_atime_ns, found.st_mtime_ns
        try:
            yield
        finally:
            if (after := self._last_touched()).strip() == bead.encode():
                with suppress(OSError, UnreadableError):
                    if after != before:
                        self.workspace.path(LAST_TOUCHED).write_bytes(before)
                    if times:
                        os.utime(self.workspace.path(LAST_TOUCHED), ns=times)

    def _last_touched(self) -> bytes:
        try:
            return self.workspace.path(LAST_TOUCHED).read_bytes()
        except (OSError, UnreadableError):
            return b""


def only_counts_comments(record: dict[str, Any]) -> bool:
    """True of 0.62's `export`, and of `show` from 1.0.5 on."""
    return bool(record.get("comment_count")) and not record.get("comments")
