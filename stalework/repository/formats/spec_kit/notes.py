"""What a spec records about its gaps: known-gap blocks, clarification blocks and answers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from stalework.repository.cells import time_in
from stalework.repository.markdown import plain, words
from stalework.repository.page import STARTS_BLOCK, Page

KNOWN_GAP = "known_gap"
CLARIFICATION = "clarification"
ANSWER = "answer"

_LEAD = r"(?>(?:[\s>#*_~`+\\-]|\d{1,9}[.)])*)"
_HEADER = re.compile(
    _LEAD + r"(\[)[*_ ]*+(known[ _-]gap|clarification)[*_ ]*+[:\uff1a]((?>(?:\\\[|[^\[\]])*))\]",
    re.IGNORECASE,
)
_QUESTION = re.compile(_LEAD + r"(Q)\d{0,3}[*_]*+:(?:\*\*|__)?")
_ANSWER_AFTER_ARROW = re.compile(r"(?:→|-{1,2}>|=>) ?[*_]{0,2}A\d{0,3}[*_]{0,2}:(?:\*\*|__)?")
_ANSWER = re.compile(r"(?<=\s)[*_]{0,2}A\d{0,3}[*_]{0,2}:(?:\*\*|__)?")
_ANSWER_LINE = re.compile(_LEAD + r"(?:→ ?)?A\d{0,3}[*_]*+:")
_FIELD = re.compile(
    _LEAD + r"(issue|reason|decision|documented|accepted|reopened|question|previous answer"
    r"|why still open|refined|please specify|gap id|gap)(?:\*\*|__)?:(?:\*\*|__)?(.*)",
    re.IGNORECASE,
)
_OTHER_FIELD = re.compile(r"[\s>~-]*+\*\*[^*:]{1,40}+(?:\*\*:|:\*\*)|\s*+(?:---|===|<{7}|>{7})")


@dataclass
class Note:
    kind: str
    label: str
    """The id after the colon; for an answer, its question."""
    start: int
    end: int
    struck: bool
    fields: dict[str, str] = field(default_factory=dict)

    def __getitem__(self, name: str) -> str:
        return self.fields.get(name, "")

    def time(self, name: str) -> datetime | None:
        return time_in(self[name])


def find_notes(page: Page) -> list[Note]:
    return list(_notes(page))


def _notes(page: Page) -> Iterator[Note]:
    for number, line in enumerate(page.visible):
        if header := _HEADER.match(line):
            struck = page.standing[number][header.start(1)] == " "
            label = plain(header[3].removesuffix("\\"))
            note = Note(words(header[2]), label, number, number + 1, struck)
            _read_fields(page, note)
            yield note
        elif (question := _QUESTION.match(line)) and (answer := _answer(page, number, question)):
            yield answer


def _starts_note(line: str) -> bool:
    return bool(_HEADER.match(line) or _QUESTION.match(line) or line.lstrip().startswith("#"))


def _read_fields(page: Page, note: Note) -> None:
    """A block runs to a blank line, and past it if one of its fields follows."""
    found: dict[str, list[str]] = {}
    current: list[str] = []
    for number in range(note.end, len(page.lines)):
        line = page.visible[number]
        named = _FIELD.match(line)
        if not line.strip(" \t>"):
            continue
        if _starts_note(line) or (number > note.end and (not named or words(named[1]) in found)):
            break
        if named:
            current = found.setdefault(words(named[1]), [])
            current.append(named[2])
        elif _OTHER_FIELD.match(line):
            current = []
        elif STARTS_BLOCK.match(line) and "please_specify" not in found and any(current[:1]):
            break
        else:
            current.append(line.lstrip("> "))
        note.end = number + 1
    note.fields |= {name: plain(" ".join(lines)) for name, lines in found.items()}


def _answer(page: Page, start: int, question: re.Match[str]) -> Note | None:
    """A `- Q: … → A: …` item, which may wrap or have its answer on the next line."""
    end = start + 1
    while end < len(page.lines) and _continues_item(page.visible[end]):
        end += 1
    text = " ".join(page.visible[start:end])[question.end() :]
    divider = _ANSWER_AFTER_ARROW.search(text) or _ANSWER.search(text)
    if not divider or not (answer := plain(text[divider.end() :])):
        return None
    struck = page.standing[start][question.start(1)] == " "
    note = Note(ANSWER, plain(text[: divider.start()]), start, end, struck, {ANSWER: answer})
    reopened = _FIELD.match(page.visible[end]) if end < len(page.lines) else None
    if reopened and words(reopened[1]) == "reopened":
        note.fields["reopened"] = plain(reopened[2])
    return note


def _continues_item(line: str) -> bool:
    if _ANSWER_LINE.match(line):
        return True
    return not (STARTS_BLOCK.match(line) or _starts_note(line) or _FIELD.match(line))
