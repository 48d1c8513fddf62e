"""Durations as people write them: `90s`, `1h30m`, `1.5h`, `5 minutes`, `2 days`."""

import re
from datetime import timedelta

_SECONDS = {"w": 604_800, "d": 86_400, "h": 3_600, "m": 60, "s": 1}
_UNIT = r"w(?:(?:ee)?ks?)?|d(?:ays?)?|h(?:(?:ou)?rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?"
_PART = re.compile(rf"([0-9]{{1,12}}(?:\.[0-9]{{1,6}})?)\s?({_UNIT})(?![a-z])")
_WHOLE = re.compile(rf"{_PART.pattern}(?:,?\s?{_PART.pattern})*")
LONGEST = timedelta(days=36_500)


def parse_duration(text: str) -> timedelta:
    """Read a duration, or raise ValueError saying how to write one."""
    cleaned = " ".join(text.lower().split())
    if not _WHOLE.fullmatch(cleaned):
        raise ValueError(
            f"{text!r} is not a duration. Use numbers with units, "
            "such as 90s, 30m, 2h, 1d, 1w or 1h30m."
        )
    seconds = round(sum(float(n) * _SECONDS[unit[0]] for n, unit in _PART.findall(cleaned)))
    if seconds > LONGEST.total_seconds():
        raise ValueError(f"{text!r} is longer than 100 years.")
    return timedelta(seconds=seconds)


def format_duration(duration: timedelta, *, exact: bool = False) -> str:
    """Write whole units and leave out zeros: `45m`, `1h30m`, `2d3h`.

    Seconds appear only under a minute, or when `exact` asks for text that parses back unchanged.
    """
    remaining = max(0, int(duration.total_seconds()))
    parts = []
    for unit in "dhms" if exact or remaining < 60 else "dhm":
        count, remaining = divmod(remaining, _SECONDS[unit])
        if count:
            parts.append(f"{count}{unit}")
    return "".join(parts) or "0s"
