"""The geometry of the charts. Widths are percentages, so that their text never scales."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import ceil, floor, log10

TOP, BASE = 18, 128
"""Where a column chart's highest gridline and its axis lie, in pixels."""
BAR_PITCH = 36


@dataclass(frozen=True)
class Shape:
    x: float = 0
    y: float = 0
    width: float = 0
    height: float = 0
    text: str = ""
    tone: str = ""


@dataclass(frozen=True)
class Datum:
    name: str
    value: float | None
    tone: str = "blue"


@dataclass(frozen=True)
class Chart:
    label: str
    """What it shows, in words, for whoever cannot see it."""
    height: int
    bars: list[Shape]
    gridlines: list[Shape] = field(default_factory=list)
    ticks: list[Shape] = field(default_factory=list)
    markers: list[Shape] = field(default_factory=list)


def whole(value: float) -> str:
    return f"{value:,.0f}"


def round_up(highest: float) -> float:
    """An even, round number for the top of an axis, so that its half is whole too."""
    step = max(2, 10 ** floor(log10(max(highest, 1))))
    return float(max(1, ceil(highest / step)) * step)


def columns(
    label: str,
    data: Sequence[Datum],
    *,
    ticks: Sequence[Shape],
    over: Sequence[Sequence[Datum]] = (),
    markers: Sequence[Shape] = (),
    spell: Callable[[float], str] = whole,
    unit: float = 1,
) -> Chart:
    """A column for each datum that has a value. A zero keeps a sliver, to tell it from no data.

    Each series in `over` is a part of the one before, and is drawn on it.
    """
    top = round_up(max(datum.value or 0 for datum in data) / unit) * unit
    pitch = 100 / len(data)
    bars = []
    parts = (part for series in over for part in enumerate(series) if part[1].value)
    for place, datum in [*enumerate(data), *parts]:
        if datum.value is not None:
            height = max(1.5, (BASE - TOP) * datum.value / top)
            text = f"{datum.name}: {spell(datum.value)}"
            bars.append(
                Shape((place + 0.12) * pitch, BASE - height, pitch * 0.76, height, text, datum.tone)
            )
    gridlines = [
        Shape(y=BASE - (BASE - TOP) * share, text=spell(top * share) if share else "0")
        for share in (0, 0.5, 1)
    ]
    return Chart(label, BASE + 22, bars, gridlines, list(ticks), list(markers))


def bars(
    label: str, data: Sequence[Datum], *, out_of: float = 0, spell: Callable[[float], str] = whole
) -> Chart:
    """A named bar for each datum. `ticks` has each one's figure."""
    longest = out_of or max(datum.value or 0 for datum in data) or 1
    shapes, figures = [], []
    for place, datum in enumerate(data):
        value, y = datum.value or 0, place * BAR_PITCH
        shapes.append(Shape(y=y, width=100 * value / longest, text=datum.name, tone=datum.tone))
        figures.append(Shape(y=y, text=spell(value)))
    listed = ", ".join(f"{datum.name} {spell(datum.value or 0)}" for datum in data)
    return Chart(f"{label}: {listed}", len(data) * BAR_PITCH, shapes, ticks=figures)
