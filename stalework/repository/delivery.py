"""One round of write-back, the same for a path on the server and for a clone elsewhere."""

import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from stalework.repository.edits import Outcome, PendingEdit
from stalework.repository.formats.base import Round
from stalework.repository.write import apply_orders

HANGING_SECONDS = 10
"""A tracker that got nowhere in this long would cost its timeout for each remaining bead."""
TRACKER_HANGS = "The tracker did not answer in time for an earlier change"


def deliver_orders(
    root: Path,
    orders: Sequence[PendingEdit],
    *,
    write: bool,
    is_still_wanted: Callable[[int], bool],
    report: Callable[[list[Outcome]], None],
    environment: Mapping[str, str] | None = None,
) -> list[Outcome]:
    """Apply the orders, and `report` each outcome as soon as it is known.

    A tracker is slow, and an agent that comes back meanwhile keeps its bead. So `is_still_wanted`
    is asked about each change to a bead, by the number of its change, just before it is made.
    """
    outcomes: list[Outcome] = []

    def tell(news: list[Outcome]) -> None:
        if news:
            report(news)
            outcomes.extend(news)

    round_ = Round(root, write, environment=environment or {})
    moves = {o.change: o for o in orders if write and o.edit.takes_work}
    tell(apply_orders(round_, [order for order in orders if order.change not in moves]))
    for number in list(moves):
        order = moves.pop(number)
        if not is_still_wanted(number):
            continue
        began = time.monotonic()
        tell(apply_orders(round_, [order]))
        if outcomes[-1].result == "waiting" and time.monotonic() - began > HANGING_SECONDS:
            tell([Outcome(change=rest, result="waiting", reason=TRACKER_HANGS) for rest in moves])
            break
    return outcomes
