"""What the filters call each cause."""

from collections.abc import Container

import django_filters

from dashboard.views.lists import ProjectFilterSet
from stalework.queries.projects.health import total_counts
from stalework.rules.causes import Cause
from stalework.rules.wording import CAUSES

_ANY = "Any cause"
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
_OTHERS: dict[str, str] = {
    each: each.replace("_", " ").capitalize() for each in Cause if each and each not in _NAMED
}
CAUSE_LABELS = {k: v for causes in (*_GROUPS.values(), _OTHERS) for k, v in causes.items()}


class CauseFilter(django_filters.ChoiceFilter):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(choices=_choices(tuple(Cause)), empty_label=_ANY)


def offer_causes(filters: ProjectFilterSet, *, of_beads: bool = False) -> None:
    """Shorten the menu to the causes that the inbox has now. The URL may still name any."""
    counts, asked = total_counts(list(filters.projects.values())), filters.data.get("cause")
    offered = [each for each in (_OF_HOLDERS if of_beads else Cause) if counts[f"cause_{each}"]]
    filters.form.fields["cause"].widget.choices = [("", _ANY), *_choices([*offered, asked])]


def _choices(offered: Container[str]) -> list[tuple[str, list[tuple[str, str]]]]:
    return [
        (group, found)
        for group, causes in (_GROUPS | {"Others": _OTHERS}).items()
        if (found := [(str(cause), label) for cause, label in causes.items() if cause in offered])
    ]
