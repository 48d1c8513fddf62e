"""Holds a snapshot from elsewhere to what the readers promise of their own."""

import re
from collections.abc import Iterable
from datetime import MAXYEAR, MINYEAR, datetime, timedelta
from itertools import chain
from operator import attrgetter
from typing import Any

from msgspec import Struct, json
from msgspec.structs import astuple

from dashboard.api.bodies import LARGEST_NUMBER, Place, check_storable, refuse
from stalework.models import Gap, Source
from stalework.queries.projects.replays import THRESHOLD
from stalework.repository.formats import find_format
from stalework.repository.replay import Replayed
from stalework.repository.report import LARGEST_COUNT
from stalework.repository.snapshot import (
    LONGEST_FORMAT_NAME,
    LONGEST_KEY,
    AnyPart,
    BeadFacts,
    GoalsPart,
    Snapshot,
    SpecsPart,
)
from stalework.repository.times import MARGIN_YEARS
from stalework.rules.policy import Policy, find_faults
from stalework.services.batches import batches

SHORT_TEXTS = frozenset({
    "id", "status", "issue_type", "assignee", "loop_status",
    "severity", "result", "branch", "default_branch", "fingerprint", "convergence", "confidence",
    "digest", "base",
})  # fmt: skip
LARGEST = {"priority": 4, "change": LARGEST_NUMBER}
YEARS = range(MINYEAR + MARGIN_YEARS, MAXYEAR - MARGIN_YEARS + 1)
WIDEST_OFFSET = timedelta(hours=15)
"""No place has a wider one, and PostgreSQL reads none that is much wider."""
FORMAT_NAME = re.compile(rf"[a-z0-9_-]{{1,{LONGEST_FORMAT_NAME}}}")
MOST_FORMATS = 200
LONGEST_REPLAY = 16_000


def check_snapshot(snapshot: Snapshot) -> None:
    """Raise a 400 that names the first part that could not have been read from a repository."""
    check_facts(snapshot, ("snapshot",))
    for key, value in (snapshot.settings or {}).items():
        try:
            Policy().overridden({key: value})
        except ValueError as error:
            refuse(("snapshot", "settings", key), str(error))
    _check_formats(snapshot)
    for part in snapshot.parts:
        if part.format == part.kind:
            _check_reading(part, ("snapshot", part.kind))
    for index, part in enumerate(snapshot.others):
        _check_reading(part, ("snapshot", "others", index, "reading"))


def check_replay(done: Replayed) -> None:
    check_facts(done)
    if len(json.encode(done)) > LONGEST_REPLAY:
        refuse(("replay",), f"It is longer than {LONGEST_REPLAY:,} bytes.")
    rows = done.replay.thresholds
    if not rows or done.replay.suggested not in (None, *(row.threshold for row in rows)):
        refuse(("replay", "thresholds"), "There has to be a row, and one for what is suggested.")
    for index, row in enumerate(rows):
        place = ("replay", "thresholds", index)
        for fault in find_faults({THRESHOLD: row.threshold}).values():
            refuse(place, fault)
        if not all(
            0 <= part <= row.escalations <= LARGEST_COUNT for part in (row.needless, row.long)
        ):
            refuse(place, "The needless and the long have to be among its escalations.")


def _check_formats(snapshot: Snapshot) -> None:
    """A format that only the sender knows is welcome, since its kind says how to store it."""
    if len(snapshot.others) > MOST_FORMATS:
        refuse(("snapshot", "others"), f"There are more than {MOST_FORMATS} formats.")
    taken = {*Source.Part.values}
    for index, part in enumerate(snapshot.others):
        place = ("snapshot", "others", index, "format")
        if not FORMAT_NAME.fullmatch(part.format):
            refuse(place, f"Use 1 to {LONGEST_FORMAT_NAME} small letters, digits, - and _.")
        if part.format in taken:
            refuse(place, f"Another part of the snapshot is named {part.format}.")
        if (known := find_format(part.format)) and known.kind != part.kind:
            refuse(place, f"The format {part.format} holds {known.kind}, not {part.kind}.")
        taken.add(part.format)


def _check_reading(part: AnyPart, place: Place) -> None:
    reading, delta = part.reading, part.reading.delta
    if (reading.state == "changed") != bool(delta) or (delta and part.kind != "beads"):
        refuse((*place, "delta"), "Give it exactly when the state is `changed`, and only of beads.")
    if delta and delta.count < max(1, len(reading.items)):
        refuse((*place, "delta", "count"), "It counts the whole, with the items that are sent.")
    if delta and (both := {item.id for item in reading.items}.intersection(delta.gone)):
        refuse((*place, "delta", "gone"), f"{min(both)} is also among the items.")
    _check_items(part, (*place, "items"))


def _check_items(part: AnyPart, items: Place) -> None:
    _check_ids((item.id for item in part.reading.items), items)
    for index, spec in enumerate(part.reading.items if isinstance(part, SpecsPart) else ()):
        place = (*items, index, "gaps")
        _check_ids((gap.id for gap in spec.gaps), place)
        for position, gap in enumerate(spec.gaps):
            if gap.status not in Gap.Status.values:
                refuse((*place, position, "status"), f"Use one of {', '.join(Gap.Status.values)}.")
    for index, goal in enumerate(part.reading.items if isinstance(part, GoalsPart) else ()):
        numbers = (str(iteration.number) for iteration in goal.iterations)
        _check_ids(numbers, (*items, index, "iterations"))


def check_facts(facts: Struct, place: Place = ()) -> None:
    for name, value in zip(facts.__struct_fields__, astuple(facts), strict=True):
        if not value:
            continue
        if isinstance(value, tuple | list):
            if isinstance(value[0], BeadFacts) and all(map(_are_sound, batches(value))):
                continue
            for index, each in enumerate(value):
                if isinstance(each, Struct):
                    check_facts(each, (*place, name, index))
                elif fault := _fault(name, each):
                    refuse((*place, name, index), fault)
        elif fault := _fault(name, value):
            refuse((*place, name), fault)
        elif isinstance(value, Struct):
            check_facts(value, (*place, name))
        elif isinstance(value, dict):
            check_storable(value, (*place, name))


def _are_sound(column: Iterable[Any], name: str = "") -> bool:
    """Checks many values of one type at once, which is far quicker but names no place."""
    values = list(filter(None, column))
    match values[:1]:
        case [Struct() as first]:
            columns = zip(*map(astuple, values), strict=True)
            return all(map(_are_sound, columns, first.__struct_fields__))
        case [tuple()]:
            return _are_sound(chain.from_iterable(values), name)
        case [str()]:
            return not (_fault("", "".join(values)) or _fault(name, max(values, key=len)))
        case [datetime()]:
            unlike = dict(zip(map(attrgetter("year", "tzinfo"), values), values, strict=True))
            return not any(_fault(name, value) for value in unlike.values())
    return not any(_fault(name, value) for value in set(values))


def _fault(name: str, value: Any) -> str:
    """Decoding has already refused wrong types, lone surrogates and numbers that are not finite."""
    if type(value) is str:
        if "\x00" in value:
            return "Text cannot hold NUL."
        if len(value) > LONGEST_KEY and name in SHORT_TEXTS:
            return f"This is longer than {LONGEST_KEY} characters."
    elif type(value) is datetime:
        if (offset := value.utcoffset()) is None:
            return "A time needs its offset, as in 2026-01-31T09:00:00Z."
        if abs(offset) > WIDEST_OFFSET:
            return "The offset is out of range."
        if value.year not in YEARS:
            return "The year is out of range."
    elif type(value) is int and not 0 <= value <= LARGEST.get(name, LARGEST_COUNT):
        return f"This has to be from 0 to {LARGEST.get(name, LARGEST_COUNT):,}."
    return ""


def _check_ids(ids: Iterable[str], place: Place) -> None:
    seen = set()
    for index, id_ in enumerate(ids):
        if not id_:
            refuse((*place, index), "Its id is empty.")
        if id_ in seen:
            refuse((*place, index), f"{id_} is in the list twice.")
        seen.add(id_)
