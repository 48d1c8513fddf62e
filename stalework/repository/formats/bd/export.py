"""Reads an export. A bad line is reported with its place and costs no other line."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import IO, Generic, TypeVar

import msgspec

from stalework.repository.files import UnreadableError, cause
from stalework.repository.formats.bd.document import (
    Broken,
    decode_loosely,
    is_document,
    read_document,
)
from stalework.repository.formats.bd.facts import BeadError, is_bead, is_undated
from stalework.repository.formats.bd.stream import LONGEST_LINE, read_blocks, split_lines
from stalework.repository.formats.bd.summary import Summary
from stalework.repository.report import MOST_PROBLEMS_PER_FILE, Report, quoted
from stalework.repository.snapshot import BeadFacts, Problem

PROGRESS_STEP = 10_000
MOST_BAD_LINES = 100_000
"""Past this many, the file is something other than an export, and the rest is not tried."""

_CONFLICT_MARKERS = (b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>")

Bead = TypeVar("Bead", BeadFacts, Summary)
Progress = Callable[[int], None]
Shortcut = Callable[[list[bytes]], list[Bead] | None]


@dataclass
class Export(Generic[Bead]):
    beads: dict[str, Bead] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    cut_short: bool = False

    @property
    def complete(self) -> bool:
        return all(problem.warning for problem in self.problems)

    def absorb(self, other: "Export[Bead]") -> None:
        """Take from another export the rows that are newer, or that this one lacks."""
        for id_, bead in other.beads.items():
            if id_ not in self.beads or self.beads[id_].updated_at < bead.updated_at:
                self.beads[id_] = bead
        self.problems += other.problems
        self.cut_short |= other.cut_short


def read_export(
    file: IO[bytes],
    path: str,
    convert: Callable[[object], Bead],
    *,
    shortcut: Shortcut[Bead] | None = None,
    progress: Progress | None = None,
) -> Export[Bead]:
    """Read the newest row of each id. `shortcut` may read lines faster than `convert` would."""
    reader = Reader(Report(path), convert, shortcut)
    try:
        beads = newest_rows(reader.rows(file), progress)
    except (UnreadableError, OSError) as error:
        # An unread row may be the newer one of any id, so none of those read can be trusted.
        return unreadable(path, cause(error) if isinstance(error, OSError) else str(error))
    return Export(beads, reader.problems(), reader.cut_short)


def newest_rows(rows: Iterable[Bead], progress: Progress | None) -> dict[str, Bead]:
    beads: dict[str, Bead] = {}
    for count, bead in enumerate(rows, 1):
        earlier = beads.get(bead.id)
        if earlier is None or earlier.updated_at <= bead.updated_at:
            beads[bead.id] = bead
        if progress and not count % PROGRESS_STEP:
            progress(count)
    return beads


def unreadable(path: str, why: str) -> Export[Bead]:
    report = Report(path)
    report.unreadable(UnreadableError(why))
    return Export(problems=report.problems)


@dataclass
class Reader(Generic[Bead]):
    report: Report
    convert: Callable[[object], Bead]
    shortcut: Shortcut[Bead] | None = None
    bad_lines: int = 0
    conflict_line: int | None = None
    undated: int = 0
    first_undated_line: int | None = None
    cut_short: bool = False

    def rows(self, file: IO[bytes]) -> Iterator[Bead]:
        blocks = read_blocks(file)
        first = next(blocks, b"")
        blocks = chain([first], blocks)
        if is_document(first):
            judged = (self._judge(record, number) for number, record in read_document(blocks))
            return (bead for bead in judged if bead is not None)
        return chain.from_iterable(self._read_lines(split_lines(blocks)))

    def problems(self) -> list[Problem]:
        rest = Report(self.report.path)
        if (unlisted := self.bad_lines - MOST_PROBLEMS_PER_FILE) > 0:
            rest.add(f"Further lines that could not be read: {unlisted:,}.")
        if self.conflict_line:
            message = "Holds an unresolved merge conflict. Both sides were read; resolve it in git."
            rest.add(message, self.conflict_line, warning=True)
        if self.undated:
            message = (
                f"Beads without updated_at: {self.undated:,}, from this line on. They are judged "
                "by created_at or started_at, and may be less idle than shown."
            )
            rest.add(message, self.first_undated_line, warning=True)
        return self.report.problems + rest.problems

    def _read_lines(self, runs: Iterator[list[bytes]]) -> Iterator[list[Bead]]:
        first = 1
        for lines in runs:
            beads = None
            if self.shortcut and max(map(len, lines)) <= LONGEST_LINE:
                beads = self.shortcut(lines)
            judged = (self.read_line(line, number) for number, line in enumerate(lines, first))
            yield beads or [bead for bead in judged if bead is not None]
            first += len(lines)

    def read_line(self, line: bytes, number: int) -> Bead | None:
        if len(line) > LONGEST_LINE:
            self._reject(f"The line is longer than {LONGEST_LINE // 2**20} MiB.", number)
            return None
        try:
            record = msgspec.json.decode(line)
        except (ValueError, RecursionError, msgspec.DecodeError):
            if line.startswith(_CONFLICT_MARKERS):
                self.conflict_line = self.conflict_line or number
                return None
            # Editors on DOS end a file with Ctrl-Z.
            if not line.strip(b" \t\n\x1a"):
                return None
            record = decode_loosely(line)
        return self._judge(record, number)

    def _judge(self, record: object, number: int) -> Bead | None:
        if isinstance(record, Broken):
            self.cut_short |= record.at_end
            hint = " The export seems to be cut short; write it again." if record.at_end else ""
            self._reject(f"Not valid JSON: {record.cause}.{hint}", number)
        elif is_bead(record):
            try:
                bead = self.convert(record)
            except BeadError as error:
                id_ = record.get("id") if isinstance(record, dict) and error.field != "id" else ""
                self._reject(f"Skipped {quoted(id_) if id_ else 'a record'}: {error}.", number)
            else:
                if is_undated(record):
                    self.undated += 1
                    self.first_undated_line = self.first_undated_line or number
                return bead
        return None

    def _reject(self, message: str, number: int) -> None:
        self.bad_lines += 1
        if self.bad_lines <= MOST_PROBLEMS_PER_FILE:
            self.report.add(message, number)
        elif self.bad_lines > MOST_BAD_LINES:
            raise UnreadableError(f"over {MOST_BAD_LINES:,} of its lines are not beads")
