"""Times as the sources spell them."""

from datetime import MAXYEAR, MINYEAR, UTC, datetime

MARGIN_YEARS = 101
"""Thresholds are added to times and taken from them, which must not overflow."""


def parse_time(text: str) -> datetime:
    """Read an ISO 8601 time or date as UTC, which is also what no offset means."""
    try:
        moment = datetime.fromisoformat(text.upper().strip().removesuffix("UTC").strip())
    except ValueError:
        raise ValueError(f"{text[:40]!r} is not a time such as 2026-01-31T09:00:00Z") from None
    if not MINYEAR + MARGIN_YEARS < moment.year < MAXYEAR - MARGIN_YEARS:
        raise ValueError(f"the year of {text[:40]!r} is out of range")
    return moment.replace(tzinfo=UTC) if moment.tzinfo is None else moment.astimezone(UTC)


def format_time(moment: datetime) -> str:
    """Spell a time as the sources do, with milliseconds if it has any."""
    precision = "milliseconds" if moment.microsecond >= 1000 else "seconds"
    return moment.astimezone(UTC).isoformat(timespec=precision).replace("+00:00", "Z")


def same_time(written: datetime | None, moment: datetime) -> bool:
    """Whether a time read from a file is what `format_time` made of `moment`."""
    return written is not None and format_time(written) == format_time(moment)
