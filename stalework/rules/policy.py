"""Every number and switch that a project can set, with its default.

Overrides are a flat mapping such as `{"patrol.stale_threshold": "2h"}`, with the values as
`stalework.yaml` spells them. The project's page and the file both produce one.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import timedelta
from typing import Any, TypeVar

from stalework.rules.durations import format_duration, parse_duration

T = TypeVar("T")
Value = timedelta | bool | int | str | tuple[str, ...]
Written = bool | int | str | list[str]
ACTIONS = ("ping_agent", "notify_orchestrator", "force_reassign")


def _setting(default: T, meaning: str, **limits: Any) -> T:
    return field(default=default, metadata={"meaning": meaning, **limits})


@dataclass(frozen=True)
class PatrolPolicy:
    interval: timedelta = _setting(timedelta(minutes=5), "Time between patrols")
    stale_threshold: timedelta = _setting(timedelta(minutes=30), "Idle time until a bead is stale")
    escalation_threshold: timedelta = _setting(timedelta(hours=1), "Idle time until it escalates")
    abandoned_threshold: timedelta = _setting(timedelta(days=1), "Idle time until it is abandoned")
    actions: tuple[str, ...] = _setting(ACTIONS, "What the patrol may do", choices=ACTIONS)
    active_statuses: tuple[str, ...] = _setting((), "Statuses that count as in progress too")
    heartbeat_window: timedelta = _setting(timedelta(minutes=10), "How long a heartbeat is fresh")
    ping_timeout: timedelta = _setting(timedelta(minutes=10), "How long a ping may go unanswered")
    max_ping_replies: int = _setting(3, "Replies in a row that count as activity", least=0)
    max_pause: timedelta = _setting(timedelta(hours=12), "The longest pause an agent can declare")
    max_reassignments: int = _setting(2, "Automatic reassignments of one bead", least=0)
    outage_agents: int = _setting(3, "Agents dying together that suggest an outage")
    silent_is_dead: bool = _setting(False, "Treat an agent that ignores a ping as dead")
    ignore_labels: tuple[str, ...] = _setting((), "Labels of beads that are never stale")

    @property
    def active(self) -> frozenset[str]:
        return frozenset({"in_progress", "hooked", *self.active_statuses})

    @property
    def escalate_after(self) -> timedelta:
        """A bead never escalates for idleness before it is stale."""
        return max(self.stale_threshold, self.escalation_threshold)


@dataclass(frozen=True)
class GapPolicy:
    warning_threshold: int = _setting(2, "Iterations until a question is refined")
    stale_threshold: int = _setting(3, "Iterations until a gap is stale")
    idle_threshold: timedelta = _setting(timedelta(days=7), "Idle loop time until gaps are stale")
    marker_warning: timedelta = _setting(timedelta(days=3), "Age at which a marker is a warning")
    marker_stale: timedelta = _setting(timedelta(days=7), "Age at which a marker is stale")


@dataclass(frozen=True)
class GoalPolicy:
    stuck_threshold: int = _setting(4, "Iterations until a goal can be stuck")
    idle_threshold: timedelta = _setting(timedelta(days=7), "Time without an iteration until stale")
    consultation_wait: int = _setting(3, "Iterations between the steps of the ladder")
    max_consultations: int = _setting(2, "Consultations before re-discovery", least=0)
    skip_codex: bool = _setting(False, "Never call a model; consult a person")
    daily_cap: int = _setting(20, "Model calls in a day", least=0)
    context: str = _setting("", "What the application is, for consultants")
    constraints: str = _setting("", "What any solution must respect, for consultants")
    quiet_threshold: timedelta = _setting(
        timedelta(hours=1), "The least silence after which a running loop has stopped"
    )
    experiment_threshold: int = _setting(12, "Experiments without a new best until a loop is stuck")


@dataclass(frozen=True)
class AlertPolicy:
    remind_after: timedelta = _setting(timedelta(hours=4), "Time until a reminder")
    max_reminders: int = _setting(2, "Reminders; the last goes to admins too", least=0)
    lapse_after: timedelta = _setting(timedelta(days=1), "Time until an acknowledgement lapses")
    summary_hour: int = _setting(8, "Hour of the daily summary", least=0, most=23)
    sync_period: timedelta = _setting(timedelta(days=1), "Time until a pushed source is late")
    delivery_deadline: timedelta = _setting(
        timedelta(minutes=15), "Time for a change or a reply to arrive"
    )
    work_deadline: timedelta = _setting(
        timedelta(hours=2), "Time for advice, guidance or an edit by hand"
    )


@dataclass(frozen=True)
class AgentPolicy:
    waiting_threshold: timedelta = _setting(
        timedelta(minutes=2), "Time until a run that waits, or is dead with a bead, escalates"
    )
    expected: int = _setting(0, "Runs that should be at work while there are ready beads", least=0)
    nudge: bool = _setting(True, "Tell a run that it loops, or has left its bead unfinished")


@dataclass(frozen=True)
class Policy:
    patrol: PatrolPolicy = PatrolPolicy()
    gaps: GapPolicy = GapPolicy()
    goals: GoalPolicy = GoalPolicy()
    alerts: AlertPolicy = AlertPolicy()
    agents: AgentPolicy = AgentPolicy()

    def overridden(self, overrides: Mapping[str, object]) -> "Policy":
        """This policy with `overrides` on top. Raises ValueError for one that is not valid."""
        blocks: dict[str, Any] = {block.name: getattr(self, block.name) for block in fields(self)}
        for key, written in overrides.items():
            setting = find_setting(key)
            changed = {setting.name: setting.parse(written)}
            blocks[setting.block] = replace(blocks[setting.block], **changed)
        return Policy(**blocks)


@dataclass(frozen=True)
class Setting:
    """One key of the policy: what it means, and how its value is read and written."""

    block: str
    name: str
    default: Value
    meaning: str
    least: int = 1
    most: int = 100_000
    choices: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return f"{self.block}.{self.name}"

    def parse(self, written: object) -> Value:
        """Read a value, or raise ValueError saying what was expected."""
        if isinstance(self.default, timedelta):
            if not (duration := parse_duration(str(written))):
                raise ValueError("The duration must be longer than zero.")
            return duration
        if isinstance(self.default, bool):
            if not isinstance(written, bool):
                raise ValueError(f"{written!r} is not true or false.")
            return written
        if isinstance(self.default, int):
            return self._parse_count(written)
        if isinstance(self.default, tuple):
            return self._parse_names(written)
        if isinstance(written, list) and all(isinstance(line, str) for line in written):
            return "\n".join(written)
        if not isinstance(written, str):
            raise ValueError(f"{written!r} is not text.")
        return written

    def written(self, policy: Policy) -> Written:
        """The value that `policy` gives this key, as the file would spell it."""
        value: Value = getattr(getattr(policy, self.block), self.name)
        if isinstance(value, timedelta):
            return format_duration(value, exact=True)
        return list(value) if isinstance(value, tuple) else value

    def _parse_count(self, written: object) -> int:
        text = str(written).strip()
        if not (text.isdecimal() and len(text) < 10 and self.least <= int(text) <= self.most):
            raise ValueError(f"{written!r} is not a whole number from {self.least} to {self.most}.")
        return int(text)

    def _parse_names(self, written: object) -> tuple[str, ...]:
        names = written.replace(",", " ").split() if isinstance(written, str) else written
        if not isinstance(names, list | tuple) or not all(isinstance(n, str) for n in names):
            raise ValueError(f"{written!r} is not a list of names.")
        for name in names:
            if self.choices and name not in self.choices:
                raise ValueError(f"{name!r} is not one of {', '.join(self.choices)}.")
        return tuple(names)


def _all_settings() -> dict[str, Setting]:
    defaults = Policy()
    settings = (
        Setting(block.name, key.name, getattr(values, key.name), **key.metadata)
        for block in fields(defaults)
        for values in [getattr(defaults, block.name)]
        for key in fields(values)
    )
    return {setting.key: setting for setting in settings}


SETTINGS = _all_settings()


def find_setting(key: str) -> Setting:
    if key not in SETTINGS:
        raise ValueError(f"{key} is not a setting.")
    return SETTINGS[key]


def find_faults(overrides: Mapping[str, object]) -> dict[str, str]:
    """What is wrong with each override that is not valid, by key."""
    faults = {}
    for key, written in overrides.items():
        try:
            find_setting(key).parse(written)
        except ValueError as error:
            faults[key] = str(error)
    return faults
