"""What a loop's measured values say: which way is better, and whether they go that way."""

import math
import re
from collections.abc import Sequence
from enum import StrEnum
from itertools import pairwise

Measure = float | str

_WITH_UNIT = re.compile(
    r"""[~≈$€£¥]?\s*+
    (?P<sign>[+\-\N{MINUS SIGN}])?
    (?: (?P<grouped>[1-9]\d{0,2}(?>(?:[,\s_]\d{3})+)(?:\.\d++)?(?!\d))
      | (?P<plain>(?:\d++(?:,\d++|\.\d*+)?|\.\d++)(?:[eE][+-]?\d++)?) )
    (?:\s*+(?:/|of|out\ of)\s*+\d++)?
    \D*+""",
    re.VERBOSE,
)
_COLOUR = re.compile(r"\x1b\[[\d;]*+[mK]")
_NOTHING = frozenset({"", "-", "?", "n/a", "na", "null", "unknown"})


class Direction(StrEnum):
    """Which values are the better ones."""

    LOWER = "lower"
    HIGHER = "higher"


class Gauge(StrEnum):
    """What counts as progress. All but the first are for loops that are read from their files."""

    TREND = ""
    CHANGES = "changes"
    """Any change in the checkout."""
    TICKS = "ticks"
    """One more item of its plan done, within so many iterations."""
    ITEMS = "items"
    """One more item done, within so much time. Only those count as its iterations."""
    EXPERIMENTS = "experiments"
    """A new best value."""


def number_in(value: Measure | None) -> float | None:
    """The number, also of `85%`, `1,200 ms` or `29 of 50 tests`. Not of `1.2.3`."""
    if not isinstance(value, str):
        return value
    if not (found := _WITH_UNIT.fullmatch(_COLOUR.sub("", value).strip())):
        return None
    grouped = found["grouped"]
    number = float(re.sub(r"[,\s_]", "", grouped) if grouped else found["plain"].replace(",", "."))
    if not math.isfinite(number):
        return None
    return number if found["sign"] in (None, "+") else -number


def without_unit(value: Measure) -> Measure:
    number = number_in(value)
    return value if number is None else number


def read_measure(value: Measure | None) -> Measure | None:
    """None also for a word that only says that nothing was measured."""
    return None if value is None or str(value).lower() in _NOTHING else without_unit(value)


def find_direction(
    values: Sequence[Measure], target: Measure | None, given: str = ""
) -> Direction | None:
    """The given one; else from the first value toward the target; else that of most moves."""
    if given:
        return Direction(given)
    numbers = [number for value in values if (number := number_in(value)) is not None]
    if (aim := number_in(target)) is not None:
        moves = [(number, aim) for number in numbers if number != aim][:1]
    else:
        moves = [(before, after) for before, after in pairwise(numbers) if before != after]
    rises = [after > before for before, after in moves]
    if not rises:
        return None
    is_rising = rises[0] if 2 * sum(rises) == len(rises) else 2 * sum(rises) > len(rises)
    return Direction.HIGHER if is_rising else Direction.LOWER


def shortfall(
    value: Measure | None, target: Measure | None, direction: Direction | None
) -> float | None:
    """Less is better, and None cannot be compared. With a target, 0 is on it or beyond it."""
    number, aim = number_in(value), number_in(target)
    if number is None or (direction is None and aim is None):
        return None
    above = number - (aim or 0)
    if direction is None:
        return abs(above)
    short = above if direction == Direction.LOWER else -above
    return short if aim is None else max(short, 0)


def meets(value: Measure | None, target: Measure | None, direction: Direction | None) -> bool:
    if number_in(target) is not None:
        return shortfall(value, target, direction) == 0
    return target is not None and str(value).casefold() == str(target).casefold()


def has_new_best(shortfalls: Sequence[float | None], *, within: int) -> bool:
    """Whether one of the last `within` beats all before it."""
    best, found_at = None, None
    for position, short in enumerate(shortfalls):
        if short is not None and (best is None or short < best):
            best, found_at = short, None if best is None else position
    return found_at is not None and found_at >= len(shortfalls) - within
