"""The task lists of a Markdown file."""

import re
from dataclasses import dataclass

from stalework.repository.markdown import plain
from stalework.repository.page import Page

_BOX = re.compile(r"[\s>]*+(?:[-*+]|\d{1,9}[.)]|#{1,6})\s++\[([ xX✓✔✅~/-]?)\](?!\()(.*)")


@dataclass(frozen=True)
class Checkbox:
    line: int
    """From 0, as in a page."""
    text: str
    done: bool


def find_checkboxes(page: Page) -> list[Checkbox]:
    """Without those in a fence or a comment, or struck through. `[~]` and `[-]` are not done."""
    found = ((number, _BOX.match(line)) for number, line in enumerate(page.standing))
    return [
        Checkbox(number, text, done=box[1] not in " ~/-")
        for number, box in found
        if box and (text := plain(box[2]))
    ]


def count_if_all_done(page: Page) -> int:
    """How many tasks there are; 0 while one is open."""
    boxes = find_checkboxes(page)
    return len(boxes) if all(box.done for box in boxes) else 0
