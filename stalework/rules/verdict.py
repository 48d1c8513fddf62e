"""What every rule returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import IntEnum, StrEnum

from stalework.rules.causes import Cause
from stalework.rules.proposals import Proposal

DORMANT_AFTER = timedelta(days=7)
"""What had stood still for this long when it was first seen is no news."""


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"
    STALE = "stale"


class Severity(IntEnum):
    """Lower is more urgent, so that ascending order is the inbox's order."""

    CRITICAL = 0
    HIGH = 1
    LOW = 2


@dataclass(frozen=True)
class Verdict:
    level: Level = Level.OK
    reason: str = ""
    """For people to read. Code goes by `cause`."""
    cause: Cause = Cause.NONE
    escalate: bool = False
    since: datetime | None = None
    """When the work stopped, if the facts say."""
    changes_at: datetime | None = None
    """When the verdict will next change if nothing happens."""
    detail: str = ""
    """For a reason that begins with the idle time: the rest of it."""
    question_number: int = 0
    """Which of a waiting agent's questions this is."""
    provisional: bool = False
    """It does not escalate only because its holder has had no chance to report yet."""
    proposal: Proposal | None = None


@dataclass(frozen=True)
class Sentences:
    """What one rule says for each level and cause that it can find."""

    templates: Mapping[tuple[Level, Cause], str]

    def verdict(
        self,
        level: Level,
        cause: Cause,
        *,
        since: datetime | None = None,
        changes_at: datetime | None = None,
        **facts: object,
    ) -> Verdict:
        """It escalates if it is stale. `facts` fill in the sentence."""
        reason = self.templates[level, cause].format(**facts)
        return Verdict(level, reason, cause, level is Level.STALE, since, changes_at)


def earliest(*moments: datetime | None) -> datetime | None:
    return min((moment for moment in moments if moment is not None), default=None)


def latest(*moments: datetime | None) -> datetime | None:
    return max((moment for moment in moments if moment is not None), default=None)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
