"""Time in which an agent could not have reported is never evidence against it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

STAMP_EVERY = timedelta(seconds=3)
LAPSE = timedelta(seconds=15)
"""A site that has not said for this long that it listens is taken to be down."""


@dataclass(frozen=True)
class Listening:
    """The unbroken stretch in which the site has taken heartbeats. It is empty while that is down.

    Stretches do not add up, since an agent's every try may have fallen between them.
    """

    since: datetime
    until: datetime

    def would_have_heard(self, last_report: datetime, window: timedelta) -> bool:
        """Whether it has been up since that report, or else for long enough to get the next."""
        return self.is_up and (self.since <= last_report or self.until > self.since + window)

    @property
    def is_up(self) -> bool:
        return self.until > self.since


def look_again_at(deadline: datetime, now: datetime) -> datetime:
    """A deadline that has passed counts only once the site has said that it still listened."""
    return deadline if deadline >= now else now + STAMP_EVERY
