"""The entries under a heading: list items, paragraphs that ask, subheadings, or a table's rows."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from stalework.repository.formats.open_questions import wordings
from stalework.repository.formats.open_questions.traces import REOPENED, Trace, read_trace
from stalework.repository.markdown import escape, escape_cell, plain
from stalework.repository.page import Page
from stalework.repository.questions import question_id
from stalework.repository.tables import Row, read_tables, set_cell

LONGEST_TEXT = 2000
_LONGEST_TITLE = 200
_ITEM = re.compile(r"(\s*+)((?:[-*+•]|\d{1,9}[.)、])\s++)(\[[ xX]\]\s*+)?")
_NUMBERED = re.compile(
    r"(?:o?q(?:uestion)?[ -]?\d{0,3}\s?[:\uff1a]|(?:o?q-?)?\d{1,3}[.)]\s|o?q-?\d)", re.I
)
_ITS_LABEL = re.compile(r"(?:o?q(?:uestion)?[ -]?\d{0,3}\s?[:\uff1a]|\d{1,3}[.)]\s)\s*+", re.I)
_FOLLOWS = re.compile(
    r"\W*+(?:a\d{0,3}|answer|recommendation|what we know|what's unclear)\s?[:(]", re.I
)
_ADVICE = re.compile(r"(?<=[?.] )(?=recommend(?:ation|ed)?:)", re.IGNORECASE)
_FIRST_SENTENCE = re.compile(r".{15,}?(?:[?\uff1f]|\.(?= )|(?= \u2014 ))")
_RULE = re.compile(r"\s*+(?>(?:[-*_=]\s*+){3,})$")
_MIXED = re.compile(r"risk|assumption|decision|next step", re.IGNORECASE)
_OUTCOMES = ("answer", "decision", "resolution")


@dataclass
class Entry:
    line: int
    end: int
    """Past its last line of text."""
    head: str
    references: str = ""
    """What kind of entry it is, if not an open question."""
    indent: int = 0
    """That of a list item under it."""
    box: int | None = None
    """Where in its line its checkbox is ticked."""
    cell: tuple[int, str] | None = None
    """For a table's row, the position and the Markdown of the cell that asks."""
    is_closed: bool = False
    goes_by_box: bool = False
    """Only a tick closes it, whatever its words say."""
    below: list[str] = field(default_factory=list)

    @property
    def id(self) -> str:
        return question_id("Q-", self.question)

    @property
    def question(self) -> str:
        asked = _ADVICE.split(self.head, maxsplit=1)[0].strip()
        first = _FIRST_SENTENCE.match(asked) if len(asked) > _LONGEST_TITLE else None
        return (first[0] if first else asked)[:LONGEST_TEXT]

    @property
    def detail(self) -> str:
        rest = self.head.removeprefix(self.question).strip(" \N{EM DASH}")
        return "\n".join([rest, *self._remarks]).strip()[:LONGEST_TEXT]

    @property
    def traces(self) -> list[Trace]:
        return [trace for line in self.below if (trace := read_trace(line))]

    @property
    def is_answered(self) -> bool:
        """In the tool's own manner, whatever Stalework's traces say."""
        if self.is_closed or self.goes_by_box:
            return self.is_closed
        return wordings.is_answered(self.head) or wordings.any_answers(self._remarks)

    @property
    def _remarks(self) -> list[str]:
        return [line for line in self.below if not read_trace(line)]

    def add(self, page: Page, text: str, *, settles: bool) -> None:
        if self.cell:
            set_cell(page, self.line, self.cell[0], f"{self.cell[1]}<br>{escape_cell(text)}")
            return
        if self.box is not None:
            line = page.lines[self.line]
            page.replace(
                self.line, f"{line[: self.box]}{'x' if settles else ' '}{line[self.box + 1 :]}"
            )
        page.insert(self.end, [" " * self.indent + list_line(text)])


def list_line(text: str) -> str:
    label, _, said = text.partition(": ")
    return f"- {label}: {escape(said)}"


def entries_under(page: Page, is_wanted: Callable[[str], bool]) -> Iterator[Entry]:
    """Those of every section whose title is wanted, and which is not within another."""
    end = 0
    for position, heading in enumerate(page.headings):
        if heading.line < end or not is_wanted(heading.title):
            continue
        later = (each.line for each in page.headings[position + 1 :] if each.level <= heading.level)
        end = next(later, len(page.lines))
        span, is_mixed = range(heading.line + 1, end), _MIXED.search(heading.title)
        for entry in _entries(page, span):
            entry.is_closed |= wordings.closes_what_follows(heading.title)
            if not wordings.is_none(entry.head) and (wordings.asks(entry.head) or not is_mixed):
                yield entry


def _entries(page: Page, span: range) -> Iterator[Entry]:
    titles = {heading.line: heading.title for heading in page.headings}
    tables = read_tables(page, span)
    rows = {row.line: row for table in tables if table.rule for row in table.rows}
    is_closed, is_recipe, number = False, False, span.start
    while number < span.stop:
        line, entry = page.visible[number], None
        text = titles.get(number) or plain(line.lstrip("> "))
        if number in rows:
            entry = _row(rows[number])
        elif not text or "|" in line[:2] or _RULE.match(line):
            pass
        elif number not in titles and _ITEM.match(line):
            entry = list_item(page, number)
            is_recipe &= line.lstrip()[0].isdigit()
        elif _starts_question(line, text) or (number in titles and wordings.asks(text)):
            entry = _block(page, range(number, span.stop), titles)
        elif number in titles or text.endswith(":") or line.startswith("**"):
            is_closed = wordings.closes_what_follows(text)
            is_recipe = wordings.heads_steps(text)
        else:
            is_closed |= wordings.closes_what_follows(text)
        if entry and (wordings.asks(entry.head) or not is_recipe):
            entry.is_closed |= is_closed
            yield entry
        number = entry.end if entry else number + 1


def _starts_question(line: str, text: str) -> bool:
    is_bold = line.startswith(("**", "~~")) and wordings.asks(text)
    asks = is_bold or text.endswith(("?", "\uff1f")) or _NUMBERED.match(text)
    return bool(asks) and not (line[0].isspace() or _ITEM.match(line) or _FOLLOWS.match(text))


def list_item(page: Page, start: int) -> Entry:
    """With what is indented under it, what wraps, and an answer that follows at any depth."""
    item = _ITEM.match(page.visible[start])
    depth, lead = (len(item[1].expandtabs(4)), item.end()) if item else (0, 0)
    entry = _begun(page, start, lead)
    entry.indent = len(page.visible[start][: item.end(2) if item else 0].expandtabs(4))
    for number in range(start + 1, len(page.lines)):
        line = page.visible[number]
        if not line.strip():
            continue
        is_under = len(line[: -len(line.lstrip())].expandtabs(4)) > depth + 1
        is_new = _ITEM.match(line) or line.lstrip().startswith(("#", "|")) or _RULE.match(line)
        wraps = number == entry.end and not is_new and not _NUMBERED.match(plain(line))
        if not (is_under or wraps or _FOLLOWS.match(plain(line))):
            break
        _take(entry, page, number)
    if item and item[3]:
        entry.box = item.start(3) + 1
        traces = entry.traces
        is_ours = traces and traces[-1].action != REOPENED
        entry.is_closed |= item[3][1] != " " and not is_ours
    return entry


def _block(page: Page, span: range, titles: dict[int, str]) -> Entry:
    """A heading or a paragraph, with all that follows it up to the next of its kind."""
    first = page.visible[span.start]
    entry = _begun(page, span.start, len(first) - len(first.lstrip("#> ")))
    is_heading = span.start in titles
    for number in span[1:]:
        line = page.visible[number]
        if not line.strip():
            continue
        # A list of questions below an answer is no part of that answer.
        is_listed = number > entry.end and _ITEM.match(line) and not line[0].isspace()
        asks_anew = is_listed and wordings.asks(line) and entry.is_answered
        is_next = not is_heading and (asks_anew or _starts_question(line, plain(line)))
        if number in titles or _RULE.match(line) or is_next:
            break
        _take(entry, page, number, may_wrap=not is_heading)
    return entry


def _begun(page: Page, number: int, lead: int) -> Entry:
    head = plain(page.visible[number][lead:])
    if found := _ITS_LABEL.match(head):
        head = head[found.end() :]
    shown, standing = page.visible[number][lead:], page.standing[number][lead:]
    # What is struck through further on is only a correction.
    is_struck = 2 * len(standing.split()) <= len(shown.split()) or shown.lstrip("*")[:2] == "~~"
    return Entry(number, number + 1, head, is_closed=is_struck)


def _take(entry: Entry, page: Page, number: int, *, may_wrap: bool = True) -> None:
    line = page.visible[number]
    item = _ITEM.match(line)
    text = plain(line[item.end() :] if item else line)
    wraps = may_wrap and number == entry.end and not item and not line.lstrip().startswith("**")
    if wraps and entry.below and not read_trace(entry.below[-1]):
        entry.below[-1] += f" {text}"
    elif wraps and not (entry.below or _FOLLOWS.match(text) or wordings.answers(text)):
        entry.head += f" {text}"
    else:
        entry.below.append(text)
    entry.end = number + 1


def _row(row: Row) -> Entry | None:
    names = (name for name in row.columns if re.search("question|blocker|concern|issue", name))
    asking = (name for name in row.columns if wordings.asks(row.markdown(name)))
    if not (column := next(names, "") or next(asking, "")):
        return None
    markdown = row.markdown(column).strip()
    head, *below = map(plain, markdown.split("<br>"))
    is_closed = (
        markdown.startswith("~~")
        or any(wordings.answers(plain(cell)) for cell in row.cells if "<br>" not in cell)
        or any(row[name] and wordings.is_answer(row[name]) for name in _OUTCOMES)
    )
    cell = row.columns[column], markdown
    return Entry(row.line, row.line + 1, head, cell=cell, is_closed=is_closed, below=below)
