"""Decides where a repository's beads are read from."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from stalework.repository.files import UnreadableError, cause, inside
from stalework.repository.formats.bd.program import exported
from stalework.repository.formats.bd.stream import check_size
from stalework.repository.programs import ProgramError
from stalework.repository.report import Report
from stalework.repository.snapshot import Problem
from stalework.repository.text import read_text

BD_EXPORT = "bd export"
METADATA = ".beads/metadata.json"
EXPORT_FILES = (".beads/issues.jsonl", ".beads/beads.jsonl")
SOUGHT = f"a bd database, {' or '.join(EXPORT_FILES)}"


@dataclass(frozen=True)
class Source:
    root: Path
    path: str
    """`bd export`, a file of the repository, or empty when there is neither."""
    lacks_bd: bool = False
    problems: tuple[Problem, ...] = ()

    @property
    def is_database(self) -> bool:
        return self.path == BD_EXPORT

    @property
    def origin(self) -> str:
        note = " (there is a database, but bd is not installed)" if self.lacks_bd else ""
        return f"{self.path or SOUGHT}{note}"

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The export's bytes. Any failure in the block is raised as UnreadableError."""
        try:
            with (
                exported(self.root) if self.is_database else inside(self.root, self.path).open("rb")
            ) as file:
                check_size(os.fstat(file.fileno()).st_size)
                yield file
        except OSError as error:
            raise UnreadableError(cause(error)) from error
        except ProgramError as error:
            raise UnreadableError(str(error).removesuffix(".")) from error


def find_source(root: Path) -> Source:
    report = Report(METADATA)
    has_database = _has_database(root, report)
    if has_database and shutil.which("bd"):
        return Source(root, BD_EXPORT)
    path = next((path for path in EXPORT_FILES if os.path.lexists(root / path)), "")
    if has_database:
        result = f"{path} was read, and may be out of date" if path else "no bead could be read"
        message = f"Names a database, but bd is not installed, so {result}. Put bd on PATH."
        report.add(message, warning=bool(path))
    return Source(root, path, lacks_bd=has_database, problems=tuple(report.problems))


def _has_database(root: Path, report: Report) -> bool:
    if not os.path.lexists(root / METADATA):
        return False
    unknown = "so it is not known whether there is a database that is newer than any export"
    try:
        metadata = json.loads(read_text(root, METADATA).text, strict=False)
    except UnreadableError as error:
        report.add(f"Cannot be read ({error}), {unknown}.")
    except (ValueError, RecursionError) as error:
        report.add(f"Not valid JSON, {unknown}.", getattr(error, "lineno", None))
    else:
        return isinstance(metadata, dict) and bool(metadata.get("backend"))
    return False
