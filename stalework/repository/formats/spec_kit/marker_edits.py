"""Puts an answer in its marker's place, and the marker back."""

import re
from itertools import takewhile

from stalework.repository.formats.spec_kit import passages
from stalework.repository.formats.spec_kit.footnotes import Footnote, find_footnotes
from stalework.repository.formats.spec_kit.markers import find_markers, marker_id
from stalework.repository.formats.spec_kit.notes import find_notes
from stalework.repository.markdown import escape, escape_cell, wording
from stalework.repository.page import Page

_CONTEXT = 24
_ENOUGH_CONTEXT = 10


def put_answer(page: Page, gap: str, answer: str) -> None:
    if (marker := find_markers(page).get(gap)) is None:
        return
    for place in reversed(marker.places):
        text, start, end = "\n".join(page.lines), place.start, place.end
        if text[start - 1 : start] == text[end : end + 1] == "`":
            start, end = start - 1, end + 1
        lead = text[:start].rpartition("\n")[2]
        if lead.lstrip().startswith("|"):
            written = escape_cell(answer)
        else:
            written = escape(answer) if wording(lead + place.kept).strip("0123456789 ") else ""
        written = f"{place.kept} {written or passages.list_item(answer)}".lstrip()
        around = text[:start][-_CONTEXT:], text[end : end + _CONTEXT]
        note = Footnote(marker.question, marker.references, text[start:end], written, *around)
        page.splice(start, end, written)
        page.add_footnote(note.line(gap))


def restore_marker(page: Page, gap: str) -> None:
    """If the answer has been reworded since, it stays, and the marker goes beside it."""
    notes = {n: note for n, note in find_footnotes(page).items() if marker_id(note.question) == gap}
    for number in reversed(notes):
        page.remove_footnote(number)
    for note in reversed(notes.values()):
        if (start := _place_of(page, note)) is not None:
            page.splice(start, start + len(note.answer), note.marker)
    if notes and gap not in find_markers(page):
        _ask_again(page, next(iter(notes.values())))


def _place_of(page: Page, note: Footnote) -> int | None:
    """Where the answer stands amid most of the text that it was written into."""
    lines = [*page.standing]
    for block in find_notes(page):
        lines[block.start : block.end] = (" " * len(n) for n in lines[block.start : block.end])
    text = "\n".join(page.lines)

    def likeness(found: re.Match[str]) -> int:
        before = text[max(found.start() - _CONTEXT, 0) : found.start()]
        ahead = _shared_start(before[::-1], note.before[::-1])
        behind = _shared_start(text[found.end() : found.end() + _CONTEXT], note.after)
        line = text[text.rfind("\n", 0, found.start()) + 1 : found.start()]
        return ahead + behind if note.references in line else -1

    best = max(re.finditer(re.escape(note.answer), "\n".join(lines)), key=likeness, default=None)
    return (
        best.start() if best and likeness(best) >= min(_ENOUGH_CONTEXT, len(note.before)) else None
    )


def _shared_start(one: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def _ask_again(page: Page, note: Footnote) -> None:
    marker = f"[NEEDS CLARIFICATION: {escape(note.question)}]"
    defines = re.compile(rf"[\W_]*+{re.escape(note.references)}\b")
    number = next((n for n, line in enumerate(page.standing) if defines.match(line)), None)
    if note.references and number is not None:
        page.replace(number, f"{page.lines[number]} {marker}")
    else:
        page.append_to(passages.OPEN_QUESTIONS, [f"- {marker}"])
