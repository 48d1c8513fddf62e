"""Fits a history of any length into a prompt, and keeps a note of what that cost."""

import re
from collections.abc import Callable, Sequence
from functools import cache

from stalework.consult.redaction import redact

CONTEXT_TOKENS = 800
_SCALES = (8, 4, 2.5, 1.6, 1.2, 1, 0.8, 0.6, 0.45, 0.3)
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def estimate_tokens(text: str) -> int:
    """About four ASCII characters make a token, and each other character is one of its own."""
    plain = len(text.encode("ascii", "ignore"))
    return -(-plain // 4) + len(text) - plain


class Room:
    """Hands out space at one scale. All text passes through it, and is redacted before any cut."""

    def __init__(self, scale: float, safe: Callable[[str], str]) -> None:
        self._scale = scale
        self._safe = safe
        self._left_out: list[str] = []
        self._shortened = False

    def count(self, usual: int) -> int:
        return max(1, int(usual * self._scale))

    def line(self, text: str, tokens: int) -> str:
        return self._cut(" ".join(self._safe(text).split()), tokens)

    def cell(self, text: str, tokens: int) -> str:
        return self._cut(" ".join(self._safe(text).split()).replace("|", "\\|"), tokens)

    def code(self, text: str, language: str, tokens: int) -> str:
        code = self._cut(self._safe(text).strip("\n").rstrip(), tokens)
        fence = "~~~~" if "```" in code else "```"
        name = language if re.fullmatch(r"[\w+#-]{1,20}", language, re.ASCII) else ""
        return f"{fence}{name}\n{code.replace('~~~~', '~~~')}\n{fence}"

    def leave_out(self, what: str) -> None:
        self._left_out.append(what)

    def omissions(self) -> str:
        cuts = ["the rest of each text that ends in …"] if self._shortened else []
        listed = "; ".join([*self._left_out, *cuts])
        return f"Left out for length: {listed}." if listed else ""

    def _cut(self, text: str, tokens: int) -> str:
        allowed = max(4, int(tokens * self._scale))
        kept = text[: allowed * 4]
        while (excess := estimate_tokens(kept) - allowed) > 0:
            kept = kept[:-excess]
        if kept == text:
            return text
        self._shortened = True
        # Without its last word, which may be half of one.
        return f"{kept.rpartition(' ')[0].rstrip() or kept} …"


def condense(write: Callable[[Room], Sequence[str]]) -> str:
    """The fullest of the texts that `write` makes which stays within `CONTEXT_TOKENS`."""
    safe = cache(lambda text: redact(_CONTROLS.sub("", text)))
    for scale in _SCALES:
        room = Room(scale, safe)
        text = "\n\n".join(filter(None, [*write(room), room.omissions()]))
        if estimate_tokens(text) <= CONTEXT_TOKENS:
            break
    return text


def section(title: str, *lines: str) -> str:
    body = "\n".join(filter(None, lines))
    return f"## {title}\n{body}" if body else ""


def fact(name: str, value: str) -> str:
    return f"- {name}: {value}" if value else ""
