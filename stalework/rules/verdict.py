"""What every rule returns."""

from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum, StrEnum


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
    cause: str = ""
    """A short, stable name for the row of the rule that decided."""
    escalate: bool = False
    since: datetime | None = None
    """When the work stopped, if the facts say."""
    changes_at: datetime | None = None
    """When the verdict will next change if nothing happens."""


def earliest(*moments: datetime | None) -> datetime | None:
    return min((moment for moment in moments if moment is not None), default=None)


def latest(*moments: datetime | None) -> datetime | None:
    return max((moment for moment in moments if moment is not None), default=None)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
