"""What a reviewer can do with beads, as the dashboard and the admin put it."""

from collections.abc import Sequence
from dataclasses import dataclass

from stalework.models import Bead
from stalework.rules.causes import OF_THE_AGENT
from stalework.rules.verdict import Level


@dataclass(frozen=True)
class Action:
    label: str
    meaning: str
    note: str = "Reason (optional)"
    takes_work: bool = True
    deed: str = ""
    """What it does to some beads, if that is not the label followed by them."""
    fields: tuple[str, ...] = ()

    def of(self, beads: str) -> str:
        return (self.deed or f"{self.label} {{}}").format(beads)


ACTIONS = {
    "reassign": Action(
        "Reassign",
        "The old holder is told to stop, and the new one gets a hand-over note.",
        "Hand-over note (optional)",
        fields=("live", "assignee"),
    ),
    "release": Action(
        "Release", "Each becomes open and unassigned, and its holder is told to stop."
    ),
    "close": Action(
        "Close", "Each is closed with this reason, and its holder is told to stop.", "Reason"
    ),
    "defer": Action(
        "Defer",
        "Its holder is told to stop. On that day each is open again, for any agent to claim.",
        fields=("until",),
    ),
    "ignore": Action(
        "Not stalled",
        "Each leaves the inbox, and the patrol leaves it alone. Nothing is written to the tracker.",
        takes_work=False,
        deed="Mark {} not stalled",
        fields=("extent",),
    ),
    "ping": Action(
        "Ping",
        "Each holder is asked whether it is still at work. Nothing is taken from it.",
        "Message (optional)",
        takes_work=False,
    ),
    "wake": Action("Wake", "Each deferral ends now, and the bead is open.", takes_work=False),
    "watch": Action(
        "Watch again", "Each is judged like any other.", takes_work=False, deed="Watch {} again"
    ),
}


def actions_for(beads: Sequence[Bead]) -> dict[str, str]:
    """The label of each action that could do something to one of the beads."""
    applies = {
        "release": any(bead.assignee or bead.status != "open" for bead in beads),
        "ignore": any(map(_may_stall, beads)),
        "ping": any(bead.assignee or bead.run_id for bead in beads),
        "wake": any(bead.status == "deferred" for bead in beads),
        "watch": any(bead.is_ignored for bead in beads),
    }
    labels = {name: action.label for name, action in ACTIONS.items() if applies.get(name, True)}
    return labels if any(bead.assignee for bead in beads) else labels | {"reassign": "Assign"}


def _may_stall(bead: Bead) -> bool:
    is_watched = bead.level != Level.OK or bead.is_in_progress
    return is_watched and not bead.is_ignored and bead.cause not in OF_THE_AGENT
