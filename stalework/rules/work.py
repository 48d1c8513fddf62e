"""Where the work on a bead is."""

from dataclasses import dataclass
from enum import StrEnum


class Work(StrEnum):
    """Furthest first. The values are stored, and `check` and the API return them."""

    LANDED = "landed"
    PUSHED = "pushed"
    COMMITTED = "committed"
    UNCOMMITTED = "uncommitted"
    NONE = "none"


@dataclass(frozen=True, kw_only=True)
class Whereabouts:
    work: Work | None = None
    """None if no clone has said, which is not the same as having found none."""
    words: str = ""
    is_finished: bool = False
    """It has landed, and nothing newer waits on a branch or in a worktree."""
    is_unpushed: bool = False
    """Some of it is on one machine only."""
    is_untouched: bool = False
    """Git was asked, and has no trace of it."""
    doubt: str = ""
    """Why git, although it was asked, may not have shown all."""


UNKNOWN = Whereabouts()
