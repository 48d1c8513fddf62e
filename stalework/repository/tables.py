"""Markdown tables, whose columns are found by name."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from stalework.repository.markdown import escape_cell, plain, row_line, value, words
from stalework.repository.page import Page

_BAR = re.compile(r"\\.|(\|)")
_RULE = re.compile(r"[\s|:]*+-[\s|:-]*+$")
_ID = re.compile(r"\w-?\d")
_SYNONYMS = {
    "id": "gap_id",
    "gap": "gap_id",
    "gapid": "gap_id",
    "description": "question",
    "stale": "stale_count",
    "fr": "fr_reference",
    "fr_ref": "fr_reference",
    "fr_references": "fr_reference",
    "chk": "chk_source",
    "check_source": "chk_source",
    "severity": "priority",
    "iter": "iteration",
    "first_seen_iteration": "first_seen",
    "clarification_id": "clarification",
    "date": "timestamp",
    "time": "timestamp",
}


@dataclass
class Row:
    line: int
    columns: Mapping[str, int]
    cells: list[str]

    def markdown(self, column: str) -> str:
        position = self.columns.get(column, len(self.cells))
        return self.cells[position] if position < len(self.cells) else ""

    def __getitem__(self, column: str) -> str:
        return value(self.markdown(column))


@dataclass
class Table:
    line: int
    width: int
    columns: dict[str, int]
    rule: int | None
    rows: list[Row] = field(default_factory=list)

    @property
    def end(self) -> int:
        return (self.rows[-1].line if self.rows else self.rule or self.line) + 1


def read_tables(page: Page, span: range) -> Iterator[Table]:
    """The tables among these lines. Rows after a blank line still belong to the table above."""
    table = None
    for number in span:
        line = page.visible[number]
        if "|" not in line or _RULE.match(line):
            continue
        ruled = number + 1 < span.stop and _is_rule(page.visible[number + 1])
        if not (ruled or line.lstrip().startswith("|") or (table and table.end == number)):
            continue
        cells = [line[start:end] for start, end in _cell_spans(line)]
        # A row of dashes also follows real rows, as a filler. Those have ids, and headers do not.
        if table is None or (ruled and table.end != number and not _ID.search(line)):
            if table:
                yield table
            table = Table(number, len(cells), _columns(cells), number + 1 if ruled else None)
        else:
            table.rows.append(Row(number, table.columns, cells))
    if table:
        yield table


def _is_rule(line: str) -> bool:
    return "|" in line and bool(_RULE.match(line))


def _columns(titles: list[str]) -> dict[str, int]:
    names = [words(plain(title)) for title in titles]
    synonyms = {_SYNONYMS[name]: at for at, name in enumerate(names) if name in _SYNONYMS}
    return synonyms | {name: at for at, name in enumerate(names)}


def _cell_spans(line: str) -> list[tuple[int, int]]:
    bars = [bar.start() for bar in _BAR.finditer(line) if bar[1]]
    spans = list(zip([0, *(bar + 1 for bar in bars)], [*bars, len(line)], strict=True))
    if not line[slice(*spans[-1])].strip():
        spans.pop()
    if spans and not line[slice(*spans[0])].strip():
        spans.pop(0)
    return spans


def set_cell(page: Page, number: int, position: int, markdown: str) -> None:
    page.replace(number, with_cell(page, number, position, markdown))


def with_cell(page: Page, number: int, position: int, markdown: str) -> str:
    """The line with one cell changed, keeping the spaces around it. A short row is filled up."""
    line = page.lines[number]
    spans = _cell_spans(page.visible[number])
    if position >= len(spans):
        closed = spans and page.visible[number][spans[-1][1] :].startswith("|")
        end = spans[-1][1] + 1 if closed else len(line)
        added = ("" if closed else " |") + " |" * (position - len(spans)) + f" {markdown} |"
        return line[:end] + added + line[end:]
    start, end = spans[position]
    shown = page.visible[number][start:end]
    if shown.strip():
        start, end = end - len(shown.lstrip()), start + len(shown.rstrip())
    else:
        end, markdown = start, f" {markdown}" + ("" if shown else " ")
    return line[:start] + markdown + line[end:]


def ensure_column(page: Page, table: Table, title: str) -> int:
    """The position of a column, which is added at the right if it is missing."""
    if words(title) not in table.columns:
        table.columns[words(title)] = table.width
        set_cell(page, table.line, table.width, title)
        if table.rule is not None:
            set_cell(page, table.rule, table.width, "---")
        table.width += 1
    return table.columns[words(title)]


def append_row(page: Page, table: Table, typed: Mapping[str, str]) -> None:
    """Add a row of plain text, given by the titles of its columns."""
    placed = {ensure_column(page, table, title): text for title, text in typed.items()}
    cells = [escape_cell(placed.get(position, "")) for position in range(table.width)]
    page.insert(table.end, [row_line(cells)])
