"""Whether the tracker bears out a run's `bd` command, and for how long it goes on doing so."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto

from stalework.rules.beads import CLOCK_TOLERANCE

LAPSES_AFTER = timedelta(minutes=30)
"""An export may lag behind its tracker, so a claim that it does not show yet is kept this long."""


class Standing(Enum):
    ASKED = auto()
    HELD = auto()
    OVER = auto()


@dataclass(frozen=True, kw_only=True)
class Tracked:
    """A bead as it was last read. The defaults are for one that has never been."""

    read_at: datetime
    is_in_progress: bool = False
    assignee: str = ""
    updated_at: datetime | None = None
    started_at: datetime | None = None
    reassigned_at: datetime | None = None

    def changed_around(self, moment: datetime) -> bool:
        times = filter(None, (self.updated_at, self.started_at))
        return any(abs(time - moment) <= CLOCK_TOLERANCE for time in times)


def judge_asked(
    bead: Tracked, *, at: datetime, name: str, rival_at: datetime | None = None
) -> Standing:
    """`rival_at` is when another run that is still there claimed the bead that it now holds."""
    if bead.reassigned_at and bead.reassigned_at > at:
        return Standing.OVER
    if not bead.is_in_progress or not bead.updated_at:
        return Standing.OVER if bead.read_at > at + LAPSES_AFTER else Standing.ASKED
    if rival_at is None and bead.assignee in ("", name):
        is_shown = bead.read_at >= at or bead.updated_at >= at - CLOCK_TOLERANCE
    else:
        # `bd` refuses a bead that is taken, and not every program says that a command failed.
        is_shown = bead.changed_around(at) and (rival_at is None or bead.updated_at > rival_at)
    if is_shown:
        return Standing.HELD
    return Standing.OVER if bead.read_at > at + CLOCK_TOLERANCE else Standing.ASKED


def judge_held(bead: Tracked, *, at: datetime, name: str, assignee: str) -> Standing:
    """`assignee` is the one that it was confirmed with. Taking the run's own name is no move."""
    was_reassigned = bead.reassigned_at is not None and bead.reassigned_at > at
    stays = bead.is_in_progress and bead.assignee in (assignee, name) and not was_reassigned
    return Standing.HELD if stays else Standing.OVER
