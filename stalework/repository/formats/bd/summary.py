"""The few fields that the bead query needs, read without decoding the rest."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal

import msgspec

from stalework.repository.formats.bd.facts import bead_from_record, read_status
from stalework.repository.snapshot import LONGEST_KEY

_USUAL_YEARS = range(1970, 3000)
_Key = Annotated[str, msgspec.Meta(min_length=1, max_length=LONGEST_KEY)]


class Summary(msgspec.Struct, gc=False, kw_only=True):
    id: _Key
    title: str = ""
    status: _Key
    assignee: Annotated[str, msgspec.Meta(max_length=LONGEST_KEY)] = ""
    updated_at: Annotated[datetime, msgspec.Meta(tz=True)]
    defer_until: Annotated[datetime, msgspec.Meta(tz=True)] | None = None
    category: Literal["", "wip", "done"] = msgspec.field(name="_category", default="")
    """Set from `bd statuses`. No export has it."""
    kind: Literal["issue"] = msgspec.field(name="_type", default="issue")


_decode = msgspec.json.Decoder(Summary).decode


def summaries_from_lines(lines: Sequence[bytes]) -> list[Summary] | None:
    """None if any line is unusual in any way. The full reader then judges them all."""
    try:
        rows = list(map(_decode, lines))
    except (ValueError, RecursionError, msgspec.DecodeError):
        return None
    statuses = {row.status for row in rows}
    years = {row.updated_at.year for row in rows}
    years.update(row.defer_until.year for row in rows if row.defer_until)
    keys = [*(row.id for row in rows), *{row.assignee for row in rows}, *statuses]
    is_usual = (
        keys == list(map(str.strip, keys))
        and "\x00" not in "".join([*keys, *(row.title for row in rows)])
        and all(status == read_status(status) for status in statuses)
        and all(year in _USUAL_YEARS for year in years)
    )
    return rows if is_usual else None


def summary_from_record(data: object) -> Summary:
    bead = bead_from_record(data)
    return Summary(
        id=bead.id,
        title=bead.title,
        status=bead.status,
        assignee=bead.assignee,
        updated_at=bead.updated_at,
        defer_until=bead.defer_until,
    )
