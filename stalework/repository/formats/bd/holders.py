"""Who holds each bead, read once for a whole round of pending changes."""

import time
from dataclasses import dataclass, field

from stalework.repository.files import fingerprint
from stalework.repository.formats.bd.read import read_summaries
from stalework.repository.formats.bd.source import Source
from stalework.repository.formats.bd.summary import Summary

ROUND_SECONDS = 5


@dataclass
class _Round:
    source: Source
    mark: str
    beads: dict[str, Summary]
    ends: float
    asked: set[object] = field(default_factory=set)


_rounds: list[_Round] = []
"""The latest round, if any."""


def look_up(source: Source, bead: str, *, asker: object) -> Summary | None:
    """The bead, unless it is closed or cannot be read. An asker's return begins a new round."""
    mark = "" if source.is_database else fingerprint([source.root / source.path])
    current = next(iter(_rounds), None)
    if (
        current is None
        or (current.source, current.mark) != (source, mark)
        or not (mark or source.is_database)
        or asker in current.asked
        or time.monotonic() > current.ends
    ):
        beads = read_summaries(source).beads
        unclosed = {id_: found for id_, found in beads.items() if found.status != "closed"}
        current = _Round(source, mark, unclosed, time.monotonic() + ROUND_SECONDS)
        _rounds[:] = [current]
    current.asked.add(asker)
    return current.beads.get(bead)
