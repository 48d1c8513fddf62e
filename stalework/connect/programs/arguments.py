"""How the watcher wakes, resumes and starts an agent program."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


def _unknown(event: dict[str, Any]) -> bool | None:
    return None


@dataclass(frozen=True, kw_only=True)
class Driving:
    """The arguments grant no permission and skip no trust step. Prompts go to standard input."""

    start: tuple[str, ...] = ()
    resume: tuple[str, ...] = ()
    attach: tuple[str, ...] = ()
    """What comes before the session's id when a person opens it."""
    headless_words: tuple[str, ...] = ()
    """Arguments with which it ends after one turn, and so cannot be woken."""
    can_wake: bool = False
    queue: tuple[str, ...] = ()
    """Wakes it with `{text}`, if no hook of its own can."""
    has_failed: Callable[[dict[str, Any]], bool | None] = _unknown
    """For a tool call whose event does not say."""
