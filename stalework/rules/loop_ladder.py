"""What a looping run gets next: a word, advice, time to use either, or a person."""

from dataclasses import dataclass
from typing import Literal

LOOPS_ON = 3
"""Repeats after which a word or a piece of advice has had its chance."""


@dataclass(frozen=True, kw_only=True)
class Climb:
    """How far one loop has come."""

    may_tell: bool
    is_told: bool = False
    repeats: int = 0
    """Since it was last told or advised, or else since the loop was found."""
    advice: Literal["none", "awaited", "ready", "given"] = "none"
    why_no_advice: str = ""
    """Why none can be asked for, or why what came cannot be given."""


@dataclass(frozen=True)
class Rung:
    action: Literal["wait", "tell", "consult", "advise", "give_up"] = "wait"
    reason: str = ""


def next_rung(climb: Climb) -> Rung:
    loops_on = climb.repeats >= LOOPS_ON
    if not climb.may_tell:
        return Rung("give_up", "Nudging is switched off") if loops_on else Rung()
    if not climb.is_told:
        return Rung("tell")
    if climb.advice == "ready":
        return Rung("advise")
    if climb.advice == "awaited" or not loops_on:
        return Rung()
    if climb.advice == "given":
        return Rung("give_up", "It was sent a word and then advice, and loops on")
    if climb.why_no_advice:
        return Rung("give_up", f"It was sent a word, and loops on. {climb.why_no_advice}")
    return Rung("consult")
