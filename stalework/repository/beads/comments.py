"""Fetches the comments that `bd export` only counts. A comment is activity on its bead."""

import re
from pathlib import Path
from typing import IO

from stalework.repository.beads.bd import show
from stalework.repository.beads.document import decode_loosely
from stalework.repository.beads.facts import FINISHED, BeadError, bead_from_record
from stalework.repository.beads.stream import read_blocks, split_lines
from stalework.repository.snapshot import BeadFacts

BATCH = 50

_HAS_COMMENTS = re.compile(rb'"comment_count":\s*[1-9]')


def fetch_commented(root: Path, export: IO[bytes]) -> dict[str, BeadFacts | None]:
    """The begun, unfinished beads whose comments the export lacks; None if `bd` gave none."""
    lines = filter(_HAS_COMMENTS.search, split_lines(read_blocks(export)))
    ids = sorted({id_ for line in lines if (id_ := _id_if_lacking(decode_loosely(line)))})
    fetched: dict[str, BeadFacts | None] = dict.fromkeys(ids)
    for start in range(0, len(ids), BATCH):
        for id_, record in show(root, ids[start : start + BATCH]).items():
            fetched[id_] = _with_comments(record)
    return fetched


def _id_if_lacking(record: object) -> str:
    if not isinstance(record, dict) or record.get("comments"):
        return ""
    try:
        bead = bead_from_record(record)
    except BeadError:
        return ""
    return "" if bead.status == "open" or bead.status in FINISHED else bead.id


def _with_comments(record: dict[str, object]) -> BeadFacts | None:
    try:
        return bead_from_record(record) if record.get("comments") else None
    except BeadError:
        return None
