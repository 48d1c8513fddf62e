"""Parses only the beads whose lines differ from those of the export that a database has."""

import hashlib
from collections.abc import Callable, Iterator
from datetime import datetime
from heapq import nlargest
from operator import itemgetter
from pathlib import Path
from typing import IO

import msgspec

from stalework.repository.cache import Cache
from stalework.repository.files import UnreadableError
from stalework.repository.formats.bd.export import (
    Export,
    Progress,
    Reader,
    newest_rows,
    read_export,
)
from stalework.repository.formats.bd.outline import UNPARSED, IrregularError, Stretch, outline
from stalework.repository.report import Report
from stalework.repository.snapshot import Base, BeadFacts, Delta, Reading

EDITION = 1
"""Raise it when the same line comes to yield other facts, so that each is parsed again."""
LATEST = 16

Convert = Callable[[object], BeadFacts]


class Memo(msgspec.Struct):
    """What is remembered of one read."""

    terms: str = ""
    """All that its facts rest on, besides its lines and `categories`."""
    categories: str = ""
    stretches: list[Stretch] = []
    count: int = 0
    doubtful: set[str] = set()
    """Beads that have several lines or a warning, and so are parsed every time."""
    latest: dict[str, datetime] = {}
    """No other bead was updated later than any of these."""


class Comparison:
    """One read of an export. Without a `base`, it is read whole and nothing is remembered."""

    def __init__(self, root: Path, origin: str, base: Base | None) -> None:
        self.cache, self.base = Cache(root), base
        self.terms = f"{EDITION} {origin} {BeadFacts.__struct_fields__}"
        self.categories = ""
        self.earlier = Memo()
        self.memo: Memo | None = None
        self.touched: set[str] = set()
        self.gone: set[str] = set()

    def recall(self, categories: Callable[[], str] = str) -> None:
        """Load the memo of the base, if it still holds."""
        if self.base and self.base.digest and (data := self.cache.get(self.base.digest)):
            try:
                memo = msgspec.msgpack.decode(data, type=Memo)
            except msgspec.DecodeError:
                return
            if memo.terms == self.terms and (
                not memo.categories or memo.categories == categories()
            ):
                self.earlier = memo

    @property
    def is_partial(self) -> bool:
        """Whether the export was read, and has beads that may have been passed over."""
        return bool(self.memo and self.earlier.stretches)

    def read(
        self, file: IO[bytes], path: str, convert: Convert, *, progress: Progress | None
    ) -> Export[BeadFacts]:
        while self.base:
            try:
                export = self._read_touched(file, path, convert, progress, self.base)
            except (IrregularError, UnreadableError, OSError):
                break  # The plain reader copes with it, or says what is wrong.
            if not self.is_partial or (self.memo and self.memo.latest):
                return export
            self.earlier = Memo()  # Which beads are the newest now, only all of them can tell.
        self.earlier, self.memo = Memo(), None
        file.seek(0)
        return read_export(file, path, convert, progress=progress)

    def conclude(self, reading: Reading[BeadFacts], *, lasts: bool) -> None:
        """Make it a delta if it can be one. If it `lasts`, the next can build on it."""
        memo, base = self.memo, self.base
        if not (memo and memo.latest and base):
            return
        if lasts:
            memo.categories = self.categories
            marks = (each.marks for each in memo.stretches)
            content = b"".join([f"{self.terms} {self.categories}\n".encode(), *marks])
            reading.digest = hashlib.sha256(content).hexdigest()
            if not (self.is_partial and reading.digest == base.digest):
                self.cache.put(reading.digest, msgspec.msgpack.encode(memo), in_use=base.digest)
        if not self.is_partial:
            if not base.digest or reading.digest != base.digest:
                return
            # Another clone has sent the very same.
            unsettled = {*base.unsettled}
            reading.items = [bead for bead in reading.items if bead.id in unsettled]
        reading.state = "changed"
        reading.delta = Delta(
            base=base.digest,
            gone=sorted(self.gone),
            count=memo.count,
            latest=sorted({*memo.latest.values()}),
        )

    def _read_touched(
        self, file: IO[bytes], path: str, convert: Convert, progress: Progress | None, base: Base
    ) -> Export[BeadFacts]:
        stretches, lost = outline(file, self.earlier.stretches)
        # Lines without a bead are parsed too, so that every problem is found in its place.
        self.touched = {UNPARSED, "", *lost, *self.earlier.doubtful, *base.unsettled}
        while True:
            reader, memo = Reader(Report(path), convert), Memo(self.terms, "", stretches)
            beads = newest_rows(self._rows(file, reader, memo), progress)
            named = self.touched.union(beads) - {UNPARSED, ""}
            known = {id_ for each in self.earlier.stretches for id_ in each.among(named)}
            is_done = known <= self.touched  # Or a new line has to be weighed against an old one.
            self.touched.update(beads)
            if is_done:
                break
        self.gone = named.difference(beads)
        memo.count = self.earlier.count - len(known) + len(beads)
        times = {id_: at for id_, at in self.earlier.latest.items() if id_ not in self.touched}
        floor = min(self.earlier.latest.values(), default=None)
        times |= {b.id: b.updated_at for b in beads.values() if not floor or b.updated_at >= floor}
        memo.latest = dict(nlargest(LATEST, times.items(), key=itemgetter(1)))
        self.memo = memo
        return Export(beads, reader.problems(), reader.cut_short)

    def _rows(self, file: IO[bytes], reader: Reader[BeadFacts], memo: Memo) -> Iterator[BeadFacts]:
        offset, first, seen = 0, 1, set()
        for stretch in memo.stretches:
            if stretch.among(self.touched):
                ids = stretch.ids
                for index, line in enumerate(stretch.lines(file, offset)):
                    if ids[index] not in self.touched:
                        continue
                    undated = reader.undated
                    bead = reader.read_line(line, first + index)
                    ids[index] = bead.id if bead else ""
                    if bead:
                        if bead.id in seen or reader.undated > undated:
                            memo.doubtful.add(bead.id)
                        seen.add(bead.id)
                        yield bead
                stretch.name(ids)
            offset, first = offset + stretch.size, first + stretch.length
