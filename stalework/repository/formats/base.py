"""What a format has to say about itself, and what it is given to work with."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any, ClassVar, Generic, TypeVar

from msgspec import Struct

from stalework.repository.edits import BaseEdit, Edit, Result
from stalework.repository.files import UnreadableError, clean, fingerprint
from stalework.repository.report import Report, quoted
from stalework.repository.rewrite import Rewrite, commit
from stalework.repository.snapshot import LONGEST_KEY, Base, Item, Kind, Problem, Reading
from stalework.repository.text import list_folder, read_text
from stalework.rules.replay import Version

WRITE_BACK_OFF = "Write-back is off. Run Stalework with --write, or make the change by hand."

Found = TypeVar("Found")


@dataclass(frozen=True)
class Visit:
    """One read of a checkout by one format."""

    root: Path
    known: str = ""
    """The source's last fingerprint. While it still matches, nothing need be parsed."""
    progress: Callable[[int], None] | None = None
    environment: Mapping[str, str] = field(default_factory=dict)
    """The formats' `variables`, as they were for whoever named this checkout."""
    base: Base | None = None
    """What the database has, if the reading is for one. A format of beads may give a delta."""


@dataclass(frozen=True)
class Round:
    """One round of edits to a checkout. Without `write`, they are only looked for."""

    root: Path
    write: bool
    held: bool = False
    """An earlier edit of the same item still waits, so the files may show the state before it."""
    environment: Mapping[str, str] = field(default_factory=dict)
    _found: dict[object, Any] = field(default_factory=dict)

    def once(self, look: Callable[[Path], Found], *, key: object = None) -> Found:
        """What `look` finds in the checkout, asked only the first time in this round.

        A function that is made anew for each edit needs a `key` by which it is known again.
        """
        key = key or look
        if key not in self._found:
            self._found[key] = look(self.root)
        found: Found = self._found[key]
        return found

    def save(self, rewrites: Sequence[Rewrite]) -> Result:
        """Make an edit's changes to its files. With none to make, the edit is present."""
        if not rewrites:
            return "present", ""
        if not self.write:
            return "waiting", WRITE_BACK_OFF
        commit(rewrites)
        return "written", ""


@dataclass(frozen=True)
class Past:
    """What git's history holds of one format's beads."""

    versions: list[Version]
    revisions: int
    ended_at: datetime | None
    problems: list[Problem]


class Passage(Struct, kw_only=True, frozen=True):
    path: str
    """Empty for a command."""
    text: str
    hint: str = ""
    """Where the text goes, and what else to change, for someone who does it by hand."""
    remark: str = ""
    """What the edit does to text that is already there."""


class Format(ABC, Generic[Item]):
    """One way in which repositories keep beads, specs or goals."""

    kind: ClassVar[Kind]
    label: ClassVar[str]
    """What pages call its source, as it reads in "the … of the project"."""
    description: ClassVar[str] = ""
    """A sentence for someone who has never seen the format."""
    patterns: ClassVar[tuple[str, ...]] = ()
    """Globs for its files, from the repository's root."""
    sought: ClassVar[str] = ""
    """Where it is looked for, if `patterns` do not say."""
    layout_files: ClassVar[tuple[str, ...]] = ()
    """Files that say where its items are. While one is damaged, a missing item proves nothing."""
    is_fleeting: ClassVar[bool] = False
    """Its tool deletes its files when it is done, so finding none is no loss."""
    bookkeeping: ClassVar[tuple[str, ...]] = ()
    """Names of folders in which a change is not work on a bead."""
    edits: ClassVar[tuple[type[BaseEdit], ...]] = ()
    """Those that `apply` and `preview` are given. Any other is refused."""

    @abstractmethod
    def find(self, root: Path) -> list[str]:
        """Where the repository has this format. It is quick, and parses no item."""

    def looks_in(self) -> str:
        return self.sought or ", ".join(self.patterns)

    def watched(self, visit: Visit) -> list[str]:
        """Globs, without `**`, for the files whose change or arrival calls for a read."""
        return list(self.patterns)

    @staticmethod
    def sign(path: str) -> object:
        """What changes when one of those files does. May raise OSError."""
        found = os.stat(path)  # noqa: PTH116 - making thousands of Paths costs more
        return found.st_size, found.st_mtime_ns, found.st_ino, found.st_mode

    def is_at(self, folder: Path) -> bool:
        """Whether the format's own tool would take this very folder for a project's root."""
        return bool(self.find(folder))

    @abstractmethod
    def read(self, visit: Visit) -> Reading[Item]:
        """Bad input becomes problems in the reading."""

    def past(self, visit: Visit, progress: Callable[[int, int], None]) -> Past | None:
        """For a replay, if the format allows one. May raise GitError or UnreadableError."""
        return None

    def variables(self) -> dict[str, str]:
        """Those of this process's environment variables that say where its items are."""
        return {}

    def writes(self, edit: Edit) -> bool:
        return isinstance(edit, self.edits)

    def apply(self, edit: Any, round_: Round) -> Result:
        """Make the edit, unless it is there. May raise EditRefusedError or NotNowError."""
        raise NotImplementedError

    def batch_of(self, edit: Any) -> Hashable:
        """What it shares with the edits that one reading of their files can serve, if any."""
        return None

    def apply_batch(self, edits: Sequence[Any], round_: Round) -> list[Result | None]:
        """Make edits of one batch, each about another item. None leaves one to `apply`."""
        raise NotImplementedError

    def preview(self, edit: Any) -> list[Passage]:
        """What the edit adds to each file, the main one first."""
        return []

    def combine(self, earlier: Any, later: Any) -> Any:
        """One edit that leaves the files as two that restate the same thing would."""
        return later


class FileFormat(Format[Item]):
    """A format in which each text file can be read by itself."""

    @abstractmethod
    def parse(self, text: str, report: Report) -> Iterable[Item]:
        """The items of the file at `report.path`; none, in silence, if it is something else."""

    def find(self, root: Path) -> list[str]:
        found = {path for pattern in self.patterns for path in root.glob(pattern)}
        return sorted(path.relative_to(root).as_posix() for path in found)

    def read(self, visit: Visit) -> Reading[Item]:
        paths = self.find(visit.root)
        reading: Reading[Item] = Reading(origin=self.looks_in())
        reading.problems = list(self._unlisted_folders(visit.root))
        if paths and not reading.problems:
            reading.fingerprint = fingerprint(visit.root / path for path in paths)
        if visit.known and visit.known == reading.fingerprint:
            reading.state = "unchanged"
            return reading
        places: dict[str, str] = {}
        for path in paths:
            report = Report(clean(path))
            for item in self._items(visit.root, path, report):
                if not 0 < len(item.id) <= LONGEST_KEY:
                    report.add(f"The id {quoted(item.id)} needs 1 to {LONGEST_KEY} characters.")
                elif item.id in places:
                    report.add(f"{item.id} is also in {places[item.id]}, which is read instead.")
                else:
                    places[item.id] = report.path
                    reading.items.append(item)
            reading.problems += report.problems
        return reading.concluded()

    def _unlisted_folders(self, root: Path) -> Iterator[Problem]:
        """A glob passes over a folder that it cannot list, whose items would then seem gone."""
        above = {str(each) for glob in self.patterns for each in PurePosixPath(glob).parents[:-1]}
        for folder in sorted({folder for glob in above for folder in root.glob(glob)}):
            report = Report(clean(folder.relative_to(root).as_posix()))
            try:
                list_folder(root, folder.relative_to(root).as_posix())
            except UnreadableError as error:
                report.unreadable(error)
            yield from report.problems

    def _items(self, root: Path, path: str, report: Report) -> list[Item]:
        try:
            return list(self.parse(read_text(root, path).text, report))
        except UnreadableError as error:
            report.unreadable(error)
            return []
