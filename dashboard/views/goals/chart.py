"""Lays out a goal's metric against its target, for the template that draws it."""

from collections.abc import Sequence
from dataclasses import dataclass

from stalework.models import Iteration
from stalework.rules.goals import Measure, describe_values, format_measure
from stalework.rules.measures import number_in

WIDTH, HEIGHT = 400, 170
LEFT, RIGHT, TOP, BOTTOM = 42, 390, 14, 146
LETTER_WIDTH = 7
MOST_POINTS = 60


@dataclass(frozen=True)
class Mark:
    label: str
    x: float = 0
    y: float = 0


@dataclass(frozen=True)
class Chart:
    label: str
    points: list[Mark]
    target: Mark | None
    consultations: list[Mark]
    levels: list[Mark]
    ticks: list[Mark]
    left: int
    width, height = WIDTH, HEIGHT
    right, top, bottom = RIGHT, TOP, BOTTOM


def _number(value: Measure | None) -> float | None:
    """Only one small enough that the span between two cannot overflow."""
    number = number_in(value)
    return number if number is not None and abs(number) < 1e300 else None


def _short(number: float, digits: int) -> str:
    for size, unit in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if 10 * size <= abs(number) < 1e12:
            return f"{number / size:.{digits}g}{unit}"
    return f"{number:.{digits}g}"


def _axis_labels(ends: Sequence[float]) -> list[str]:
    """With as few digits as tell them apart."""
    spellings = ([_short(end, digits) for end in ends] for digits in range(4, 18))
    return next((each for each in spellings if len(set(each)) == len(ends)), list(map(repr, ends)))


def lay_out(
    iterations: Sequence[Iteration], target: Measure | None, consulted_at: Sequence[int]
) -> Chart | None:
    """Nothing unless some value is a number."""
    numbered = ((each.number, _number(each.value)) for each in iterations)
    measured = [(number, value) for number, value in numbered if value is not None][-MOST_POINTS:]
    if not measured:
        return None
    values, goal = [value for _, value in measured], _number(target)
    shown = values if goal is None else [*values, goal]
    low, high = min(shown), max(shown)
    ends = sorted({low, high})
    labels = _axis_labels(ends)
    left = max(LEFT, LETTER_WIDTH * (1 + max(map(len, labels))))
    first = measured[0][0]
    consulted = sorted({number for number in consulted_at if number >= first})
    last = max([measured[-1][0], first + 1, *consulted])

    def x(number: int) -> float:
        return round(left + 8 + (RIGHT - left - 8) * (number - first) / (last - first), 1)

    def y(value: float) -> float:
        share = (value - low) / (high - low) if high > low else 0.5
        return round(BOTTOM - 8 - (BOTTOM - TOP - 8) * share, 1)

    label = f"The latest values: {describe_values(values, target)}."
    if consulted:
        label += f" Consulted at iteration {', '.join(map(str, consulted))}."
    return Chart(
        label=label,
        points=[Mark(f"Iteration {n}: {format_measure(v)}", x(n), y(v)) for n, v in measured],
        target=None if goal is None else Mark(f"Target {format_measure(goal)}", y=y(goal)),
        consultations=[Mark(f"Consulted at iteration {n}", x=x(n)) for n in consulted],
        levels=[Mark(text, y=y(end)) for text, end in zip(labels, ends, strict=True)],
        left=left,
        ticks=[Mark(str(n), x=x(n)) for n in range(first, last + 1, (last - first) // 10 + 1)],
    )
