"""Spec Kit's `[NEEDS CLARIFICATION: question]` markers."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from stalework.repository.formats.spec_kit.page import Page
from stalework.repository.markdown import plain, wording

ID_PREFIX = "M-"
LONGEST_QUESTION = 2000

_OPENING = re.compile(
    r"\[[*_\s]{0,9}+needs[\s_-]{1,9}+clarification[*_\s]{0,9}+[:\uff1a\u2013\u2014-]++(?:\*\*|__)?",
    re.IGNORECASE,
)
_BRACKET_OR_BREAK = re.compile(r"[\[\]]|\n[^\S\n]*+\n")
_NO_QUESTIONS = ("", "specific question")
_TEMPLATE_SENTENCES = {
    "auth method not specified email password sso oauth": "system must authenticate users via",
    "retention period not specified": "system must retain user data for",
}
REQUIREMENT = re.compile(r"\b(?:FR|NFR|SC)-\d{1,9}[a-z]?\b")


@dataclass(frozen=True)
class Marker:
    question: str
    line: int
    references: str

    @property
    def id(self) -> str:
        return marker_id(self.question)


def marker_id(question: str) -> str:
    return ID_PREFIX + hashlib.sha256(wording(question).encode()).hexdigest()[:8]


def find_markers(page: Page) -> dict[str, Marker]:
    """The real markers by id. A question that is asked twice is one marker, at its first place."""
    markers: dict[str, Marker] = {}
    for marker in _occurrences("\n".join(page.standing)):
        markers.setdefault(marker.id, marker)
    return markers


def _occurrences(text: str) -> Iterator[Marker]:
    openings = list(_OPENING.finditer(text))
    limits = [opening.start() for opening in openings[1:]] + [len(text)]
    line = position = 0
    for opening, limit in zip(openings, limits, strict=False):
        line += text.count("\n", position, opening.start())
        before = text[position : opening.start()].rpartition("\n")[2]
        position = opening.start()
        question = _question(text[opening.end() : min(limit, opening.end() + LONGEST_QUESTION)])
        if _is_real(question, before):
            requirement = REQUIREMENT.search(before)
            yield Marker(question, line, requirement[0] if requirement else "")


def _question(rest: str) -> str:
    """Up to the matching bracket; if the paragraph has none, to the end of the line."""
    depth = 1
    inner = rest.partition("\n")[0]
    for found in _BRACKET_OR_BREAK.finditer(rest):
        if found[0] not in "[]":
            break
        depth += 1 if found[0] == "[" else -1
        if not depth:
            inner = rest[: found.start()].removesuffix("\\")
            break
    return plain(inner.replace("\n>", "\n"))


def _is_real(question: str, before: str) -> bool:
    asked = wording(question)
    example = _TEMPLATE_SENTENCES.get(asked)
    return asked not in _NO_QUESTIONS and not (example and wording(before).endswith(example))
