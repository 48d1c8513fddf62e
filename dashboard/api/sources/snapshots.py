"""Holds a snapshot from elsewhere to what the readers promise of their own."""

from collections.abc import Iterable
from datetime import MAXYEAR, MINYEAR, datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

from dashboard.api.bodies import LARGEST_NUMBER, Place, check_storable, refuse
from stalework.models import Gap
from stalework.repository.report import LARGEST_COUNT
from stalework.repository.snapshot import LONGEST_KEY, Snapshot
from stalework.repository.times import MARGIN_YEARS
from stalework.rules.policy import Policy

SHORT_TEXTS = frozenset({
    "id", "status", "issue_type", "assignee", "loop_status",
    "severity", "result", "branch", "default_branch", "fingerprint", "convergence", "confidence",
})  # fmt: skip
LARGEST = {"priority": 4, "change": LARGEST_NUMBER}
YEARS = range(MINYEAR + MARGIN_YEARS, MAXYEAR - MARGIN_YEARS + 1)


def check_snapshot(snapshot: Snapshot) -> None:
    """Raise a 400 that names the first part that could not have been read from a repository."""
    check_facts(snapshot, ("snapshot",))
    for key, value in (snapshot.settings or {}).items():
        try:
            Policy().overridden({key: value})
        except ValueError as error:
            refuse(("snapshot", "settings", key), str(error))
    for name, reading in snapshot.readings.items():
        _check_ids((item.id for item in reading.items), ("snapshot", name, "items"))
    for index, spec in enumerate(snapshot.specs.items):
        place = ("snapshot", "specs", "items", index, "gaps")
        _check_ids((gap.id for gap in spec.gaps), place)
        for position, gap in enumerate(spec.gaps):
            if gap.status not in Gap.Status.values:
                refuse((*place, position, "status"), f"Use one of {', '.join(Gap.Status.values)}.")
    for index, goal in enumerate(snapshot.goals.items):
        numbers = (str(iteration.number) for iteration in goal.iterations)
        _check_ids(numbers, ("snapshot", "goals", "items", index, "iterations"))


def check_facts(facts: Struct, place: Place = ()) -> None:
    for name, value in zip(facts.__struct_fields__, astuple(facts), strict=True):
        if not value:
            continue
        if isinstance(value, tuple | list):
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


def _fault(name: str, value: Any) -> str:
    """Decoding has already refused wrong types, lone surrogates and numbers that are not finite."""
    if type(value) is str:
        if "\x00" in value:
            return "Text cannot hold NUL."
        if len(value) > LONGEST_KEY and name in SHORT_TEXTS:
            return f"This is longer than {LONGEST_KEY} characters."
    elif type(value) is datetime:
        if value.tzinfo is None:
            return "A time needs its offset, as in 2026-01-31T09:00:00Z."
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
