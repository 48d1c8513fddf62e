"""A Markdown file as lines that can be read, and changed one at a time.

A full parser would normalise the text and forget where its parts were. Writing back needs every
byte kept, so this finds only what gaps depend on: fences, comments, strikes and headings.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from stalework.repository.files import UnreadableError
from stalework.repository.markdown import LONGEST_LINE, plain, words
from stalework.repository.report import Report
from stalework.repository.rewrite import EditRefusedError
from stalework.repository.text import line_ending, read_text

MOST_LINES = 100_000

_IMAGE = re.compile(r";base64,[A-Za-z0-9+/=]++")
_LINE_END = re.compile(r"(\r\n|\r|\n)")
_FENCE = re.compile(r"[\s>]*+(?:[-*+] ++|\d{1,9}[.)] ++)?(`{3,}+(?=[^`]*+$)|~{3,}+)(.*)")
_COMMENT_START = re.compile(r"\\.|`[^`]*+`|(<!--)")
_STRIKE = re.compile(r"\\.|`[^`\n]*+`|(~~|</?(?:del|s)>)")
_HEADING = re.compile(r" {0,3}(#{1,6})\s(.*)")
_UNDERLINE = re.compile(r" {0,3}(={3,}+|-{3,}+)\s*+$")
FOOTNOTE = re.compile(r"\[answered M-\w{8}\]: #(\S++)\s*+$")
STARTS_BLOCK = re.compile(r"[\s>]*+(?:$|[-*+]\s|\d{1,9}[.)]\s|#{1,6}\s|\|)")


@dataclass(frozen=True)
class Heading:
    line: int
    level: int
    title: str

    @property
    def name(self) -> str:
        """The title's words, without a number before them or a remark after."""
        return words(self.title.partition("(")[0]).lstrip("0123456789_")


class Page:
    """Lines count from 0 and exclude their endings."""

    def __init__(self, text: str) -> None:
        if max(text.count("\n"), text.count("\r")) > MOST_LINES:
            raise UnreadableError(f"it has more than {MOST_LINES:,} lines")
        parts = _LINE_END.split(text)
        self.lines, self._endings = parts[::2], [*parts[1::2], ""]
        self._newline = line_ending(text)
        if excess := _excess(self.lines):
            raise UnreadableError(excess)

    @property
    def text(self) -> str:
        """An edit must not leave a file that can no longer be read."""
        if excess := _excess(self.lines):
            raise EditRefusedError(f"It is not written, since then {excess}.")
        return "".join(map(str.__add__, self.lines, self._endings))

    @cached_property
    def visible(self) -> list[str]:
        """The lines, with spaces in place of code fences, comments and large images."""
        return _hide_fences_and_comments(
            [
                _IMAGE.sub(lambda data: " " * len(data[0]), line)
                if len(line) > LONGEST_LINE
                else line
                for line in self.lines
            ]
        )

    @cached_property
    def standing(self) -> list[str]:
        """The visible lines, with spaces in place of what is struck through too."""
        return [line for block in _blocks(self.visible) for line in _hide_strikes(block)]

    @cached_property
    def headings(self) -> list[Heading]:
        found = []
        for number, line in enumerate(self.visible):
            above = self.visible[number - 1] if number else ""
            if heading := _HEADING.match(line):
                found.append(Heading(number, len(heading[1]), plain(heading[2].rstrip("# "))))
            elif _UNDERLINE.match(line) and not STARTS_BLOCK.match(above) and "|" not in above:
                found.append(Heading(number - 1, 1 if "=" in line else 2, plain(above)))
        return found

    def section(self, name: str) -> range | None:
        """The lines of the first section so named, from its heading on."""
        heading = next((h for h in self.headings if h.name == words(name)), None)
        if heading is None:
            return None
        later = (
            h.line for h in self.headings if h.line > heading.line and h.level <= heading.level
        )
        return range(heading.line, next(later, len(self.lines)))

    def replace(self, number: int, line: str) -> None:
        self.lines[number] = line
        self._changed()

    def insert(self, number: int, lines: Sequence[str]) -> None:
        """Put lines before line `number`, which may be just past the last."""
        if number == len(self.lines):
            self._endings[-1] = self._newline
            self.lines.append("")
            self._endings.append("")
        self.lines[number:number] = lines
        self._endings[number:number] = [self._newline] * len(lines)
        self._changed()

    def remove(self, span: range) -> None:
        del self.lines[span.start : span.stop], self._endings[span.start : span.stop]
        self._changed()

    def splice(self, start: int, end: int, text: str) -> None:
        """Replace characters, which are counted as if each line ended in one line feed."""
        whole = "\n".join(self.lines)
        first, last = whole.count("\n", 0, start), whole.count("\n", 0, end)
        head, tail = whole[:start].rpartition("\n")[2], whole[end:].partition("\n")[0]
        lines = f"{head}{text}{tail}".split("\n")
        self.lines[first : last + 1] = lines
        self._endings[first:last] = [self._newline] * (len(lines) - 1)
        self._changed()

    def add_footnote(self, line: str) -> None:
        end = len(self.lines) - (not self.lines[-1])
        above = self.lines[end - 1]
        self.insert(end, ["", line] if above.strip() and not FOOTNOTE.match(above) else [line])

    def remove_footnote(self, number: int) -> None:
        is_alone = number and not "".join(self.lines[number - 1 : number + 2 : 2]).strip()
        self.remove(range(number - bool(is_alone), number + 1))

    def append_to(self, title: str, lines: Sequence[str]) -> None:
        """Add a paragraph or list item to a section, which is created if it is missing."""
        section = self.section(title)
        if section is None:
            section, lines = range(len(self.lines)), [f"## {title}", "", *lines]
        end = self._end_of_text(section)
        continues_list = lines[0].startswith("- ") and self.lines[end - 1].startswith("- ")
        before = [""] if end and not continues_list else []
        after = [""] if end < len(self.lines) and self.lines[end].strip() else []
        self.insert(end, [*before, *lines, *after])

    def _end_of_text(self, section: range) -> int:
        """Past the section's last text, and before footnotes or a rule that closes it."""
        for number in reversed(section):
            line = self.lines[number].strip()
            if FOOTNOTE.match(line):
                continue
            if line and not (line == "---" and not self.lines[number - 1].strip()):
                return number + 1
        return section.start

    def _changed(self) -> None:
        for name in ("visible", "standing", "headings"):
            self.__dict__.pop(name, None)


def _excess(lines: list[str]) -> str:
    for number, line in enumerate(lines, 1):
        if len(line) > LONGEST_LINE and len(_IMAGE.sub("", line)) > LONGEST_LINE:
            return f"line {number} has {len(line):,} characters, and the limit is {LONGEST_LINE:,}"
    return ""


def read_page(root: Path, path: str, report: Report, *, may_be_empty: bool = False) -> Page | None:
    """None for no path, and for a file that cannot be read, which is reported."""
    if not path:
        return None
    try:
        text = read_text(root, path).text
        if not (text.strip() or may_be_empty):
            raise UnreadableError("it is empty")
        return Page(text)
    except UnreadableError as error:
        report.unreadable(error)
        return None


def page_or_blank(root: Path, path: str) -> Page:
    """For a file that can only show work to be finished. If it is unread, nothing is hidden."""
    return read_page(root, path, Report("")) or Page("")


def _hide_fences_and_comments(lines: list[str]) -> list[str]:
    """One that is never closed hides nothing, so that a slip cannot make gaps vanish."""
    closers = _longest_closers(lines)
    last_comment_end = max(
        ((n, line.rfind("-->")) for n, line in enumerate(lines) if "-->" in line), default=(-1, 0)
    )
    shown = []
    fence, in_comment = "", False
    for number, line in enumerate(lines):
        if fence:
            fence = "" if _closer(line).startswith(fence) else fence
            line = " " * len(line)
        elif (
            not in_comment
            and (opener := _FENCE.match(line))
            and closers[number].get(opener[1][0], 0) >= len(opener[1])
        ):
            fence, line = opener[1], " " * len(line)
        elif number <= last_comment_end[0] and (in_comment or "<!--" in line):
            limit = last_comment_end[1] if number == last_comment_end[0] else len(line)
            line, in_comment = _hide_comments(line, in_comment, limit)
        shown.append(line)
    return shown


def _closer(line: str) -> str:
    marks = line.strip(" \t>")
    return marks if marks[:3] in ("```", "~~~") and not marks.strip(marks[0]) else ""


def _longest_closers(lines: list[str]) -> list[dict[str, int]]:
    """For each line, the longest closing fence of each kind that follows it."""
    longest: dict[str, int] = {}
    found = []
    for line in reversed(lines):
        found.append(longest)
        if (marks := _closer(line)) and len(marks) > longest.get(marks[0], 0):
            longest = longest | {marks[0]: len(marks)}
    return found[::-1]


def _hide_comments(line: str, in_comment: bool, last_start: int) -> tuple[str, bool]:
    parts = []
    position = 0
    while position < len(line):
        if in_comment:
            close = line.find("-->", position)
            end, in_comment = (len(line), True) if close < 0 else (close + 3, False)
            parts.append(" " * (end - position))
        else:
            starts = (m.start() for m in _COMMENT_START.finditer(line, position) if m[1])
            end = next(starts, len(line))
            end = end if end < last_start else len(line)
            in_comment = end < len(line)
            parts.append(line[position:end])
        position = end
    return "".join(parts), in_comment


def _blocks(lines: list[str]) -> Iterator[list[str]]:
    start = 0
    for number in range(1, len(lines)):
        if STARTS_BLOCK.match(lines[number]):
            yield lines[start:number]
            start = number
    yield lines[start:]


def _hide_strikes(block: list[str]) -> list[str]:
    text = "\n".join(block)
    marks = [mark for mark in _STRIKE.finditer(text) if mark[1]]
    parts = []
    position = 0
    for opening, closing in zip(marks[::2], marks[1::2], strict=False):
        struck = text[opening.start() : closing.end()]
        parts += [text[position : opening.start()], re.sub(".", " ", struck)]
        position = closing.end()
    return "".join([*parts, text[position:]]).split("\n")
