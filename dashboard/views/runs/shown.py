"""A run as a row and a panel show it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from dashboard.templatetags.stalework import words
from stalework.models import Bead, Run
from stalework.queries.runs.reach import obstacle
from stalework.rules.run_states import AT_WORK, OUT_OF_TOUCH_AFTER, State, Wait
from stalework.rules.run_verdicts import gist
from stalework.rules.wording import OUT_OF_TOUCH, Wording, of_run


@dataclass
class ShownRun:
    run: Run
    beads: list[Bead]
    now: datetime

    @property
    def is_known(self) -> bool:
        return self.run.is_known(self.now)

    @property
    def wording(self) -> Wording:
        return self._last_wording if self.is_known else OUT_OF_TOUCH

    @property
    def since(self) -> datetime | None:
        return self.run.state_since if self.is_known else self.run.machine.heard_at

    @property
    def lapses_at(self) -> datetime | None:
        """When it turns unknown, unless its machine is heard from again."""
        heard_at = self.run.machine.heard_at
        is_watched = self.is_known and not self.run.has_ended
        return heard_at + OUT_OF_TOUCH_AFTER if heard_at and is_watched else None

    @property
    def needs_person(self) -> bool:
        is_stuck = self.run.state in (State.WAITING, State.LOOPING)
        return self.is_known and (is_stuck or (self.run.has_ended and bool(self.beads)))

    @property
    def is_at_work(self) -> bool:
        return self.is_known and self.run.state in AT_WORK

    @property
    def is_using_tool(self) -> bool:
        return self.is_known and self.run.state == State.WORKING and bool(self.run.tool_since)

    @property
    def can_be_reached(self) -> bool:
        """Whether mail gets to it without anyone going to its terminal."""
        return self.is_known and not obstacle(self.run)

    @property
    def reason(self) -> str:
        """What its tag leaves out."""
        run = self.run
        if not self.is_known:
            return f"{self._why_unknown}. Last seen as “{self._last_wording.tag}”"
        if run.state == State.LOOPING:
            return f"{run.loop_count} times: {run.loop_failure or run.loop_line}"
        if run.state == State.PAUSED:
            return ": ".join(filter(None, (words(run.error), run.error_line)))
        if run.waits_for in (Wait.PERMISSION, Wait.ANSWER) and run.question:
            return gist(run.question, run.waits_for)
        return self.wording.meaning

    @property
    def _last_wording(self) -> Wording:
        return of_run(self.run.state, self.run.waits_for)

    @property
    def _why_unknown(self) -> str:
        machine = self.run.machine
        if machine.is_disconnected:
            return f"The machine {machine.name} is no longer connected"
        if machine.has_left:
            return f"The watcher on {machine.name} has stopped"
        if machine.is_in_touch(self.now):
            return f"The watcher on {machine.name} cannot see its process, and hears nothing of it"
        silence = self.now - (machine.heard_at or machine.enrolled_at)
        if silence <= OUT_OF_TOUCH_AFTER:
            return f"The machine {machine.name} is still sending what it missed"
        return f"The machine {machine.name} is out of touch: asleep, offline or not watched"


def shown_runs(runs: Sequence[Run], now: datetime) -> list[ShownRun]:
    held: dict[int | None, list[Bead]] = {run.pk: [] for run in runs}
    beads = Bead.objects.unfinished().filter(run__in=runs).only("run", "key", "title")
    for bead in beads.order_by("key"):
        held[bead.run_id].append(bead)
    return [ShownRun(run, held[run.pk], now) for run in runs]
