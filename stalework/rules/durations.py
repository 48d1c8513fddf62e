"""Durations as people write them: `90s`, `30m`, `1h30m`, `2d`, `1w`."""

import re
from datetime import timedelta

_SECONDS = {"w": 604_800, "d": 86_400, "h": 3_600, "m": 60, "s": 1}
_PART = re.compile(r"([0-9]{1,12})([wdhms])")
_WHOLE = re.compile(rf"(?:{_PART.pattern} ?)+")
LONGEST = timedelta(days=36_500)


def parse_duration(text: str) -> timedelta:
    """Read a duration, or raise ValueError saying how to write one."""
    cleaned = text.strip().lower()
    if not _WHOLE.fullmatch(cleaned):
        raise ValueError(
            f"{text!r} is not a duration. Use whole numbers with units, "
            "such as 90s, 30m, 2h, 1d, 1w or 1h30m."
        )
    seconds = sum(int(count) * _SECONDS[unit] for count, unit in _PART.findall(cleaned))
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
