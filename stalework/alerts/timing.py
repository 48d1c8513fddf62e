"""When a delivery is due."""

from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

FIRST_RETRY = timedelta(seconds=30)
LONGEST_RETRY = timedelta(minutes=15)
LONGEST_DAY = timedelta(hours=25)
CLOCK_SLACK = timedelta(minutes=1)
"""By how much the clocks of two machines may differ before one counts as set back."""


def retry_delay(tries: int) -> timedelta:
    """The wait after this many failures: 30s, 1m, 2m, and so on up to 15m."""
    return min(FIRST_RETRY * (1 << min(tries - 1, 10)), LONGEST_RETRY)


def next_summary(now: datetime, *, hour: int, time_zone: str) -> datetime:
    """The next time that a clock in `time_zone` shows `hour`."""
    local = now.astimezone(_zone(time_zone))
    today = local.replace(hour=hour, minute=0, second=0, microsecond=0, fold=0)
    return (today if today > local else today + timedelta(days=1)).astimezone(UTC)


def _zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return UTC
