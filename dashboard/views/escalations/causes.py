"""What the filters call each cause."""

from collections.abc import Container

from stalework.rules.causes import Cause
from stalework.rules.wording import CAUSES

_OF_HOLDERS = {cause: wording.tag for cause, wording in CAUSES.items()} | {
    Cause.NEEDS_REASSIGNING: "Agent gone, bead kept",
    Cause.WAITING: "Asked a question",
    Cause.STAYS_PAUSED: "Run stays paused",
}
_GROUPS: dict[str, dict[str, str]] = {
    "Beads and agents": dict(sorted(_OF_HOLDERS.items(), key=lambda pair: pair[1])),
    "Gaps and goals": {
        Cause.IDLE: "Idle",
        Cause.AGE: "Old marker",
        Cause.ITERATIONS: "Open for many iterations",
        Cause.LAST_ITERATION: "Out of iterations",
        Cause.ESCALATED: "Escalated by its loop",
        Cause.STUCK: "Stuck",
        Cause.QUIET: "Loop stopped",
        Cause.BLOCKED: "Loop blocked",
        Cause.REDISCOVERY: "Re-discovery",
        Cause.DEFERRED: "Deferred",
        Cause.RUNS_ON: "Loop runs on",
        Cause.UNDELIVERED: "Not in the files",
    },
    "Sources": {
        Cause.UNREADABLE: "Unreadable",
        Cause.EMPTY: "Empty",
        Cause.TRUNCATED: "Truncated",
        Cause.LATE: "Late",
    },
}
_NAMED = {cause for causes in _GROUPS.values() for cause in causes}
_OTHERS = {
    each: each.replace("_", " ").capitalize() for each in Cause if each and each not in _NAMED
}


def cause_choices(
    offered: Container[str] = tuple(Cause),
) -> list[tuple[str, list[tuple[str, str]]]]:
    return [
        (group, found)
        for group, causes in (_GROUPS | {"Others": _OTHERS}).items()
        if (found := [(str(cause), label) for cause, label in causes.items() if cause in offered])
    ]
