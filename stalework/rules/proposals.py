"""The decision that Stalework proposes for a stalled item. Only a person accepts one."""

from dataclasses import dataclass
from enum import StrEnum


class Suggestion(StrEnum):
    """The values are stored, and `check` and the API return them, so none may change."""

    CLOSE = "close"
    RELEASE = "release"
    REASSIGN = "reassign"
    RESOLVE = "resolve"


@dataclass(frozen=True)
class Proposal:
    suggestion: Suggestion
    reason: str
    """One short sentence, which is also the reason or the answer that accepting it writes."""
    assignee: str = ""
    """To whom it would be reassigned."""
