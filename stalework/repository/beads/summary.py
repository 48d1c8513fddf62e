"""The few fields that the bead query needs, read without decoding the rest."""

from datetime import datetime
from typing import Annotated, Literal

import msgspec

from stalework.repository.beads.facts import bead_from_record, read_status
from stalework.repository.snapshot import LONGEST_KEY

_USUAL_YEARS = range(1970, 3000)
_Key = Annotated[str, msgspec.Meta(max_length=LONGEST_KEY)]


class Summary(msgspec.Struct, gc=False):
    id: str
    title: str
    status: str
    assignee: str
    updated_at: datetime


class _UsualLine(msgspec.Struct, gc=False):
    id: _Key
    status: _Key
    updated_at: Annotated[datetime, msgspec.Meta(tz=True)]
    title: str = ""
    assignee: _Key = ""
    kind: Literal["issue"] = msgspec.field(name="_type", default="issue")


_decode = msgspec.json.Decoder(_UsualLine).decode


def summary_from_line(line: bytes) -> Summary | None:
    """None for a line that is unusual in any way, which the full reader then judges."""
    try:
        row = _decode(line)
    except (ValueError, RecursionError, msgspec.DecodeError):
        return None
    id_, status, assignee = row.id.strip(), read_status(row.status), row.assignee.strip()
    if not (id_ and status) or "\x00" in f"{id_}{row.title}{status}{assignee}":
        return None
    if row.updated_at.year not in _USUAL_YEARS:
        return None
    return Summary(id_, row.title, status, assignee, row.updated_at)


def summary_from_record(data: object) -> Summary:
    bead = bead_from_record(data)
    return Summary(bead.id, bead.title, bead.status, bead.assignee, bead.updated_at)
