"""What is known about a goal or a gap when advice is asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from stalework.rules.goals import Measure


@dataclass(frozen=True, kw_only=True)
class Tried:
    """An iteration of a goal, or an answer to a gap."""

    iteration: int | None
    approach: str = ""
    result: str = ""
    value: Measure | None = None
    why: str = ""


@dataclass(frozen=True, kw_only=True)
class Case:
    key: str
    title: str = ""
    severity: str = ""
    iteration: int = 0
    history: Sequence[Tried] = ()
    context: str = ""
    constraints: str = ""
    earlier_advice: str = ""


@dataclass(frozen=True, kw_only=True)
class GoalCase(Case):
    command: str = ""
    target: Measure | None = None
    current: Measure | None = None
    pattern: str = ""
    metric: str = ""
    five_whys: Sequence[Mapping[str, Any]] = ()
    convergence: str = ""
    blockers: str = ""
    snippets: Sequence[Mapping[str, Any]] = ()


@dataclass(frozen=True, kw_only=True)
class LoopCase(Case):
    """Its history is the run's latest tool calls."""

    loop: str = ""


@dataclass(frozen=True, kw_only=True)
class GapCase(Case):
    spec: str = ""
    references: str = ""
    why_open: str = ""
