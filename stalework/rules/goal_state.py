"""What a fix loop's results and values amount to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from typing import Any, Protocol, Self

from stalework.rules.causes import Cause
from stalework.rules.measures import (
    Direction,
    Measure,
    find_direction,
    has_new_best,
    meets,
    number_in,
    read_measure,
    shortfall,
    without_unit,
)
from stalework.rules.verdict import latest

SUCCESSES = frozenset({"achieved", "success"})
RESULTS = ("not_achieved", "partial", "failed", "blocked", "success", "achieved")
_RESULT_SYNONYMS = {
    "success": "succeeded successful pass passed ok done complete completed fixed green",
    "partial": "improved progress in_progress",
    "failed": "fail failure error timeout reverted regressed regression unchanged no_change red",
    "blocked": "waiting",
}
_MEANINGS = {result: result for result in RESULTS} | {
    word: result for result, words in _RESULT_SYNONYMS.items() for word in words.split()
}
ACHIEVED_STATUSES = frozenset({
    "achieved", "verified_acceptable", "complete", "completed", "done", "finished", "fixed",
    "met", "passed", "resolved", "succeeded", "success", "verified",
})  # fmt: skip
DROPPED_STATUSES = frozenset({
    "abandoned", "canceled", "cancelled", "closed", "obsolete", "skipped", "wont_fix", "wontfix",
})  # fmt: skip
ENDED_STATUSES = ACHIEVED_STATUSES | DROPPED_STATUSES | {"deferred"}
RECENT = 3
"""How many of the latest iterations speak for the present."""


class Recorded(Protocol):
    """What the rules need of one iteration. It may also have a time, `at`."""

    @property
    def result(self) -> str: ...
    @property
    def value(self) -> Measure | None: ...
    @property
    def why(self) -> str: ...


@dataclass(frozen=True, kw_only=True)
class GoalState:
    status: str = ""
    iteration: int = 0
    results: Sequence[str] = ()
    values: Sequence[Measure] = ()
    """Both in the order of their iterations, leaving out those that recorded none."""
    target: Measure | None = None
    last_iteration_at: datetime | None = None
    restart_iteration: int = 0
    restarted_at: datetime | None = None
    """Where a person last sent the goal on. The iteration count itself is never reset."""
    direction: str = ""
    """`lower` or `higher`, if the loop says which is better."""
    current: Measure | None = None
    unmeasured: int = 0
    """How many iterations have come since the last one with a value."""
    unmet: bool = False
    """The loop's own measurement says that the target is not reached."""
    blockers: str = ""
    checkpoint: str = ""
    """What the loop has asked a person, who has not answered."""
    paused_until: datetime | None = None
    """Of the agent that runs the loop."""
    deferred_iteration: int | None = None
    """Where a person deferred it, which a loop that is not stopped will pass."""
    times: Sequence[datetime] = ()
    """Of the iterations that recorded one."""
    running_at: datetime | None = None
    """When its loop last showed that it runs. None if none does, and it is then never quiet."""
    worked_at: datetime | None = None
    """When the run that seems to drive it last used a tool."""
    is_cut_off: bool = False
    """The site went down as its loop fell silent, and may have missed word of its end."""
    gauge: str = ""
    progress_iteration: int = 0
    """The last that made progress by its `Gauge`, if it has one."""
    first_seen_at: datetime | None = None

    @classmethod
    def after(cls, iterations: Iterable[Recorded], **facts: Any) -> Self:
        """The state after these iterations, whether they are stored or were just read."""
        recorded = list(iterations)
        measured = [read_measure(each.value) for each in recorded]
        if recorded and not facts.get("blockers"):
            facts["blockers"] = recorded[-1].why
        return cls(
            results=[each.result for each in recorded if each.result],
            values=[value for value in measured if value is not None],
            times=[at for each in recorded if (at := getattr(each, "at", None))],
            unmeasured=len(list(takewhile(lambda value: value is None, reversed(measured)))),
            **facts,
        )

    @property
    def heard_at(self) -> datetime | None:
        """Where its silence counts from."""
        return latest(self.last_iteration_at, self.running_at, self.restarted_at, self.worked_at)

    @property
    def has_halted(self) -> bool:
        """The loop has stopped for a person, so no further iteration is to be waited for."""
        is_sent_on = self.restarted_at is not None and self.restart_iteration == self.iteration
        return bool(self.checkpoint) or (self.status == "blocked" and not is_sent_on)

    @property
    def is_blocked(self) -> bool:
        last = meaning_of(self.results[-1]) if self.results else ""
        return bool(self.checkpoint) or "blocked" in (self.status, last)

    @property
    def better(self) -> Direction | None:
        return find_direction(self.values, self.target, self.direction)

    @property
    def pattern(self) -> Cause:
        if self.gauge:
            return Cause.NONE
        pattern = find_pattern(self.values, self.target, direction=self.direction)
        return Cause.NONE if pattern is Cause.CONVERGING and not self.is_measured else pattern

    @property
    def is_measured(self) -> bool:
        """A missing value is skipped, but old values do not vouch for a loop for ever."""
        return bool(self.values) and self.unmeasured < RECENT

    @property
    def is_improving(self) -> bool:
        if pattern := self.pattern:
            return pattern is Cause.CONVERGING
        shortfalls = _shortfalls(self.values, self.target, self.better)
        return self.is_measured and has_new_best(shortfalls, within=RECENT - 1)

    @property
    def latest_value(self) -> Measure | None:
        return self.values[-1] if self.is_measured else read_measure(self.current)

    @property
    def is_on_target(self) -> bool:
        return not self.unmet and meets(self.latest_value, self.target, self.better)

    @property
    def is_off_target(self) -> bool:
        """Neither is true of a goal that cannot be compared with a target."""
        if self.unmet or self.status == "not_achieved":
            return True
        return None not in (self.target, self.latest_value) and not self.is_on_target


def meaning_of(result: str) -> str:
    """The one of `RESULTS` that the word stands for; empty if it is unknown."""
    return _MEANINGS.get(result, "")


def find_pattern(
    values: Sequence[Measure], target: Measure | None, *, direction: str = ""
) -> Cause:
    """`plateau`, `oscillating`, `regression`, `converging`, or nothing."""
    better = find_direction(values, target, direction)
    values = [without_unit(value) for value in values]
    if not all(meets(value, target, better) for value in values[-2:]):
        if len(values) >= 3 and values[-1] == values[-2] == values[-3]:
            return Cause.PLATEAU
        if len(values) >= 4 and values[-1] == values[-3] and values[-2] == values[-4]:
            return Cause.OSCILLATING
    shortfalls = _shortfalls(values, target, better)
    first, before, last = [None, None, None, *shortfalls][-3:]
    if before is None or last is None:
        return Cause.NONE
    if last > before:
        return Cause.REGRESSION
    if first is not None and (first > before > last or has_new_best(shortfalls, within=1)):
        return Cause.CONVERGING
    return Cause.NONE


def distance(value: Measure | None, target: Measure | None) -> float | None:
    number, aim = number_in(value), number_in(target)
    return None if number is None or aim is None else abs(number - aim)


def _shortfalls(
    values: Sequence[Measure], target: Measure | None, better: Direction | None
) -> list[float | None]:
    return [shortfall(value, target, better) for value in values]
