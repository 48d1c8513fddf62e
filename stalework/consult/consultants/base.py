"""What every consultant is."""

from dataclasses import dataclass
from typing import ClassVar


class ConsultantError(Exception):
    """The consultant gave no reply. The message says why, in whole sentences."""


@dataclass(frozen=True)
class Reply:
    text: str
    model: str
    prompt_tokens: int | None = None
    reply_tokens: int | None = None


@dataclass(frozen=True, kw_only=True)
class Consultant:
    name: ClassVar[str]
    model: str = ""
    timeout: float = 180

    def ask(self, prompt: str) -> Reply | None:
        """The reply to exactly `prompt`, or nothing if it will come later, through the site."""
        raise NotImplementedError


def token_count(reported: object) -> int | None:
    """A count that a server or a program reported, if it is one."""
    return reported if isinstance(reported, int) and 0 <= reported < 2**31 else None
