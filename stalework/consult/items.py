"""Lists of steps or risks, as a model writes them and as a person types them."""

import re
import textwrap
from collections.abc import Iterator

BULLET = re.compile(r"(?:[-*•]|\d{1,3}[.)]) +(?P<text>.*)")
STEP = re.compile(
    r"(?:#{1,6} +|[-*] )?(?P<bold>\*\*)?Step (?P<number>\d{1,3})"
    r"(?:(?(bold)(?P<closed>[:.]?\*\*(?::| [-\u2013\u2014](?= ))?)|(?!))"
    r"|[:.)]| [-\u2013\u2014] |$) *(?P<text>.*)",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"\d{1,3}[.)] +(?P<text>.*)")
_FENCE = re.compile(r"\s*(?P<bullet>(?:[-*•]|\d{1,3}[.)]) +)?(?P<fence>`{3,}|~{3,})(?P<info>.*)")


def lines_and_code(text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it belongs to a code block. A list item that opens one does not."""
    fence = ""
    for line in text.splitlines():
        found = _FENCE.fullmatch(line)
        if found and not fence and "`" not in found["info"]:
            fence = found["fence"]
            yield line, not found["bullet"]
        else:
            yield line, bool(fence)
            if found and line.strip() == found["fence"] and found["fence"].startswith(fence):
                fence = ""


def split_items(text: str) -> list[str]:
    """Numbered steps, each with everything under it. Otherwise one item for each line.

    Code stays with the item above it, and so does what is indented under a bullet.
    """
    lines = list(lines_and_code(text))
    numbering = _numbering([line for line, in_code in lines if line.strip() and not in_code])
    items: list[list[str]] = [[]]
    under_mark = False
    for line, in_code in lines:
        mark = None if in_code else (numbering or BULLET).fullmatch(line)
        is_indented = under_mark and line[:1].isspace()
        if mark or not (in_code or numbering or is_indented or not line.strip()):
            items.append([_after(mark) if mark else line])
            under_mark = bool(mark)
        else:
            items[-1].append(line)
    return _joined(items)


def typed_items(text: str) -> list[str]:
    """One item for each line, with what is indented or fenced under it.

    Numbers are the form's own, and so are bullets on every line. Any other mark is text.
    """
    items: list[list[str]] = []
    for line, in_code in lines_and_code(text.strip()):
        if items and (in_code or not line[:1].strip()):
            items[-1].append(line)
        else:
            items.append([line])
    mark = BULLET if all(BULLET.fullmatch(first) for first, *_ in items) else _NUMBERED
    for item in items:
        if found := mark.fullmatch(item[0]):
            item[0] = found["text"]
    return _joined(items)


def _joined(items: list[list[str]]) -> list[str]:
    joined = ("\n".join([*item[:1], textwrap.dedent("\n".join(item[1:]))]) for item in items)
    return [item for item in map(str.strip, joined) if item]


def join_items(items: list[str]) -> str:
    """The text that `split_items` and `typed_items` read as `items`."""
    return "\n".join(
        f"{number}. " + item.replace("\n", "\n   ") for number, item in enumerate(items, 1)
    )


def _numbering(prose: list[str]) -> re.Pattern[str] | None:
    """One line that happens to start with a number does not make the others part of it."""
    for marks in (STEP, _NUMBERED):
        if sum(bool(marks.fullmatch(line)) for line in prose) > 1:
            return marks
    return STEP if prose and STEP.fullmatch(prose[0]) else None


def _after(mark: re.Match[str]) -> str:
    """In `**Step 1: Add it**`, the closing stars are the mark's."""
    is_open = mark.re is STEP and mark["bold"] and not mark["closed"]
    return mark["text"].replace("**", "", 1) if is_open else mark["text"]
