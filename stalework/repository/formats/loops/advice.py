"""Stalework's advice in a loop's own file.

It is one bullet on one line. So it can be found again whatever the agent writes around it, and
none of it can pass for front matter, a rule or a task.
"""

import re
from collections.abc import Mapping
from typing import Any

from stalework.repository.markdown import fold
from stalework.repository.page import Page

LEAD = "- Guidance from Stalework:"
PATTERNS = "Codebase Patterns"
"""The section of a story list's log that each iteration reads first."""

# A promise that the agent echoes ends its loop, and a comment would hide what follows.
_ACTIVE = re.compile(r"<(?=/?promise|!--)", re.IGNORECASE)
_LINE = re.compile(rf"(?<![^\r\n]){re.escape(LEAD)}[^\r\n]*+")


def advice_line(guidance: Mapping[str, Any]) -> str:
    parts = [guidance["approach"]]
    parts += [f"({number}) {step}" for number, step in enumerate(guidance.get("steps") or (), 1)]
    if guidance.get("pattern"):
        parts.append(f"Pattern: {guidance['pattern']}")
    return f"{LEAD} {_ACTIVE.sub('&lt;', fold(' '.join(parts)))}"


def has_advice(text: str) -> bool:
    return _LINE.search(text) is not None


def without_advice(text: str) -> str:
    """With every line where it was."""
    return _LINE.sub("", text)


def own_words(text: str) -> str:
    """What the loop wrote, which neither advice nor another line ending changes."""
    lines = (line.rstrip() for line in without_advice(text).splitlines())
    return "\n".join(line for line in lines if line and line != f"## {PATTERNS}")


def advised(text: str, guidance: Mapping[str, Any] | None, section: str = "") -> str:
    """The text with this guidance in place of any earlier, at its end or first in `section`."""
    line = advice_line(guidance) if guidance else ""
    page = Page(text)
    found = [number for number, each in enumerate(page.lines) if each.startswith(LEAD)]
    if line and found:
        page.replace(found.pop(0), line)
    elif line:
        _add(page, line, section)
    for number in reversed(found):
        is_last = number and not "".join([page.lines[number - 1], *page.lines[number + 1 :]])
        page.remove(range(number - bool(is_last), number + 1))
    return page.text


def _add(page: Page, line: str, section: str) -> None:
    if not section:
        end = len(page.lines) - (not page.lines[-1])
        page.insert(end, ["", line] if end else [line])
    elif heading := next((h for h in page.headings if section.lower() in h.title.lower()), None):
        page.insert(heading.line + 1, [line])
    else:
        page.insert(0, [f"## {section}", line, ""])
