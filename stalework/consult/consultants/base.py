"""What every consultant is."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from stalework.repository.programs import SECONDS_BETWEEN_LOOKS


class ConsultantError(Exception):
    """The consultant gave no reply. The message says why, in whole sentences."""


@dataclass(frozen=True)
class Reply:
    text: str
    model: str
    prompt_tokens: int | None = None
    reply_tokens: int | None = None
    is_cut_off: bool = False


def never() -> bool:
    return False


@dataclass(frozen=True, kw_only=True)
class Consultant:
    name: ClassVar[str]
    model: str = ""
    timeout: float = 180
    """For the whole of a call, however many tries it takes."""
    should_stop: Callable[[], bool] = never
    """Asked again and again during a call, in the caller's thread."""

    def ask(self, prompt: str) -> Reply | None:
        """The reply to exactly `prompt`, or nothing if it will come later, through the site."""
        raise NotImplementedError

    def wait(self, ends_within: Callable[[float], bool], *, late: str) -> None:
        """Return once a call has ended. Raise at the timeout, or when told to stop."""
        deadline = time.monotonic() + self.timeout
        while not ends_within(max(0, min(SECONDS_BETWEEN_LOOKS, deadline - time.monotonic()))):
            if time.monotonic() >= deadline:
                raise ConsultantError(f"{late} within {self.timeout:g}s, so the call was stopped.")
            if self.should_stop():
                raise ConsultantError("The call was cancelled.")


def token_count(reported: object) -> int | None:
    """A count that a server or a program reported, if it is one."""
    return reported if isinstance(reported, int) and 0 <= reported < 2**31 else None
