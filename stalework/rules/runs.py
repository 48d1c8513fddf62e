"""Which of an agent's runs speaks for it. One name is often restarted, or started twice."""

from collections.abc import Sequence
from typing import NamedTuple

REMEMBERED = 20


class Run(NamedTuple):
    id: str
    exited: bool = False
    overlaps: bool = False
    """It reported after the newest run began, so that run did not replace it."""


def hear(runs: Sequence[Run], run_id: str, *, exited: bool) -> tuple[list[Run], bool]:
    """The runs after a heartbeat, the current one last, and whether the heartbeat is that one's.

    An exit counts only when no run is left that may still be working.
    """
    others = [run for run in runs if run.id != run_id][-REMEMBERED:]
    is_known = any(run.id == run_id for run in runs)
    if not runs or (runs[-1].exited and not (exited and is_known)):
        return [*others, Run(run_id, exited)], True
    current = runs[-1]
    if run_id == current.id:
        survivor = next((run for run in reversed(others) if run.overlaps), None)
        if exited and survivor:
            others.remove(survivor)
            return [*others, Run(run_id, exited), Run(survivor.id)], False
        return [*others, Run(run_id, exited)], True
    if exited or is_known:
        return [*others[:-1], Run(run_id, exited, overlaps=not exited), current], False
    return [*others, Run(run_id)], True
