"""Why a rule gave its verdict. Code decides by these, and people read sentences made from them."""

from enum import StrEnum


class Cause(StrEnum):
    """The values are stored, and the API returns them, so none may change."""

    NONE = ""
    IDLE = "idle"
    """Nothing has happened for too long: to a bead, to a goal, or in a gap's loop."""

    # Gaps
    ITERATIONS = "iterations"
    LAST_ITERATION = "last_iteration"
    AGE = "age"
    SETTLED = "settled"
    """A marker is still in the text, but the work around it shows that it has been answered."""
    DEFERRED = "deferred"
    """Also of a goal, whose loop has gone on although a person deferred it."""
    ESCALATED = "escalated"
    RUNS_ON = "runs_on"
    UNDELIVERED = "undelivered"
    """Of an escalation only: a decision about its gap did not reach the files."""

    # Goals
    STUCK = "stuck"
    REDISCOVERY = "rediscovery"
    PLATEAU = "plateau"
    OSCILLATING = "oscillating"
    REGRESSION = "regression"
    CONVERGING = "converging"
    BLOCKED = "blocked"
    """The loop says that it waits for something, which no advice would bring."""
    QUIET = "quiet"
    """Its loop was running, and has fallen silent."""

    # Beads, by their times alone
    ABANDONED = "abandoned"
    CLOCK = "clock"
    DEFERRAL_LAPSED = "deferral_lapsed"
    IGNORED = "ignored"
    """A person said that it is not stalled."""

    # Beads that are not in progress
    BLOCKED_ON_PERSON = "blocked_on_person"
    ASSIGNEE_GONE = "assignee_gone"
    UNCLAIMED = "unclaimed"
    """The patrol released it, and nobody has claimed it since."""

    # Beads and agents, by what is known of the holder. These are the values of `Presence`.
    NOBODY = "nobody"
    PERSON = "person"
    WAITING = "waiting"
    PAUSED = "paused"
    ALIVE = "alive"
    DEAD = "dead"
    SILENT = "silent"
    UNKNOWN = "unknown"
    NEEDS_REASSIGNING = "held"
    """Its holder is gone, and something forbids reassigning it without a person."""

    # Runs, and the beads that they hold. One that waits for an answer is `WAITING`.
    PERMISSION = "permission"
    LOOPING = "looping"
    STAYS_PAUSED = "stays_paused"
    """It has had its time to go on by itself."""
    TOO_FEW_AGENTS = "too_few_agents"
    """Of a project, which has ready beads."""

    # Sources
    UNREADABLE = "unreadable"
    EMPTY = "empty"
    TRUNCATED = "truncated"
    LATE = "late"


OF_THE_AGENT = frozenset({Cause.WAITING, Cause.PERMISSION, Cause.LOOPING, Cause.STAYS_PAUSED})
"""The agent itself needs a person, whatever anyone thinks of its bead."""
