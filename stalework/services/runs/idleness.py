"""Whether a run whose turn is over is ready or waiting depends on its beads, not on its events."""

from collections.abc import Sequence

from stalework.models import Run
from stalework.queries.runs.holding import beads_of
from stalework.rules.run_states import State, Wait
from stalework.services import history
from stalework.services.batches import assign


def settle_idle(runs: Sequence[Run]) -> None:
    """Call it, with the project locked, whenever the beads that these runs hold have changed."""
    idle = [run for run in runs if run.state == State.READY or run.waits_for == Wait.IDLE]
    held = beads_of(idle)
    for run in idle:
        state, wait = (State.WAITING, Wait.IDLE) if held[run.pk] else (State.READY, Wait.NOTHING)
        if assign(run, state=state.value, waits_for=wait.value):
            run.save(update_fields=["state", "waits_for"])
            history.touch(run.project_id)
