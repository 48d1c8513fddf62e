"""Knows an export's lines again by their hashes, most of them a long stretch at a time."""

from collections.abc import Iterable, Iterator
from hashlib import sha256
from io import SEEK_CUR, BytesIO
from typing import IO

from msgspec import Struct

from stalework.repository.formats.bd.document import is_document
from stalework.repository.formats.bd.stream import BLOCK, LONGEST_LINE

STRETCH = 2**18
"""The bytes in a stretch. One of under a quarter of that is joined to a neighbour that changes."""
UNPARSED = " "
"""Stands for the id of a new line. No id has a space at its end, nor a NUL."""
_MARK = 16
_SOUGHT_SINGLY = 5


class IrregularError(Exception):
    """The export is not plain lines of UTF-8, or it was rewritten during the read."""


class Stretch(Struct, array_like=True, gc=False):
    size: int
    rest: bytes
    """The hash of all that follows its first line."""
    marks: bytes
    """The hash of each line."""
    names: str = ""
    """Its `ids` as one text, which loads far quicker than a list."""

    @property
    def ids(self) -> list[str]:
        """Each line's bead, empty if it holds none."""
        return self.names.split("\0")[1:-1]

    @property
    def length(self) -> int:
        return len(self.marks) // _MARK

    def name(self, ids: Iterable[str]) -> None:
        self.names = "\0".join(["", *ids, ""])

    def among(self, ids: set[str]) -> set[str]:
        if len(ids) > _SOUGHT_SINGLY:
            return ids.intersection(self.ids)
        return {id_ for id_ in ids if f"\0{id_}\0" in self.names}

    def ids_by_mark(self) -> Iterator[tuple[bytes, str]]:
        return ((self.marks[n * _MARK : (n + 1) * _MARK], id_) for n, id_ in enumerate(self.ids))

    def lines(self, file: IO[bytes], offset: int) -> list[bytes]:
        file.seek(offset)
        data = file.read(self.size)
        first = data.find(b"\n") + 1 or len(data)
        if (_mark(data[:first]), _mark(data[first:])) != (self.marks[:_MARK], self.rest):
            raise IrregularError
        if b"\r" in data and b"\r" in (data := data.replace(b"\r\n", b"\n")):
            raise IrregularError
        return BytesIO(data).readlines()


def outline(file: IO[bytes], earlier: list[Stretch]) -> tuple[list[Stretch], set[str]]:
    """The file's stretches, and the ids of the earlier lines that it no longer has."""
    file.seek(0)
    start = file.read(BLOCK)
    has_mark = start.startswith((b"\xef", b"\xfe", b"\xff"))  # Of its byte order.
    if has_mark or b"\x00" in start[:2] or is_document(start.replace(b"\r", b"\n")):
        raise IrregularError
    file.seek(0)
    stretches = list(_scan(file, earlier))
    kept, known = set(map(id, stretches)), set(map(id, earlier))
    loose = dict(pair for each in earlier if id(each) not in kept for pair in each.ids_by_mark())
    lost = dict(loose)
    for each in stretches:
        if loose and id(each) not in known:
            marks = [mark for mark, _ in each.ids_by_mark()]
            each.name(loose.get(mark, UNPARSED) for mark in marks)
            for mark in marks:
                lost.pop(mark, None)
    return stretches, set(lost.values())


def _scan(file: IO[bytes], earlier: Iterable[Stretch]) -> Iterator[Stretch]:
    by_start = {each.marks[:_MARK]: each for each in earlier if each.size >= STRETCH // 4}
    lines: list[bytes] = []
    marks: list[bytes] = []
    size = 0
    while line := file.readline(LONGEST_LINE + 1):
        if len(line) > LONGEST_LINE:
            raise IrregularError
        same = by_start.pop(mark := _mark(line), None)
        if same and not _goes_on(file, same.size - len(line), same.rest):
            same = None
        if not same:
            lines.append(line)
            marks.append(mark)
            size += len(line)
        if lines and (same or size >= STRETCH):
            yield _stretch(size, lines, marks)
            lines, marks, size = [], [], 0
        if same:
            yield same
    if lines:
        yield _stretch(size, lines, marks)


def _goes_on(file: IO[bytes], size: int, mark: bytes) -> bool:
    """Pass over these whole lines, if they are what comes next."""
    data = file.read(size)
    if data.endswith(b"\n") and _mark(data) == mark:
        return True
    file.seek(-len(data), SEEK_CUR)
    return False


def _stretch(size: int, lines: list[bytes], marks: list[bytes]) -> Stretch:
    stretch = Stretch(size, _mark(b"".join(lines[1:])), b"".join(marks))
    stretch.name([UNPARSED] * len(lines))
    return stretch


def _mark(data: bytes) -> bytes:
    return sha256(data).digest()[:_MARK]
