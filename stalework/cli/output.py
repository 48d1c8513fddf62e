"""What commands print. Text from repositories and agents never gets to control the terminal."""

import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import IO, Any

import click
import msgspec

from stalework.repository.snapshot import Problem

BAD_INPUT = 2
NARROWEST_PROSE = 24
MOST_STYLED_ROWS = 500
"""Laying out a row for a terminal takes about a millisecond, so longer tables are plain."""

_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
_BREAK = re.compile("[\t\n\r]+")
_UNSAFE_IN_JSON = re.compile(f"(?!\n){_UNSAFE.pattern}")


class CommandError(click.ClickException):
    """A wrong call, or input that could not be read."""

    exit_code = BAD_INPUT

    def show(self, file: IO[Any] | None = None) -> None:
        click.echo(safe_lines(f"Error: {self.message}"), file=file, err=True)


def safe(text: object) -> str:
    """One line, with control and text-direction characters spelled out."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], _BREAK.sub(" ", str(text)))


def safe_lines(text: str) -> str:
    """As `safe`, but line breaks stay."""
    return "\n".join(safe(line) for line in text.replace("\r\n", "\n").split("\n"))


def print_text(text: str = "") -> None:
    """Print a result on standard output."""
    click.echo(safe_lines(text))


def print_notice(text: str) -> None:
    """Print a message on standard error."""
    click.echo(safe_lines(text), err=True)


def print_json(value: object) -> None:
    """Print UTF-8 JSON whatever the locale."""
    text = msgspec.json.format(msgspec.json.encode(value)).decode()
    if not text.isascii() or "\x7f" in text:
        text = _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    click.echo(text.encode())


def print_problems(problems: Iterable[Problem]) -> None:
    for problem in problems:
        click.echo(safe(f"{'Warning' if problem.warning else 'Error'}: {problem}"), err=True)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """Print a table. Nothing is cut off, and only the last column wraps, in a terminal."""
    table = [list(columns), *([safe(cell) for cell in row] for row in rows)]
    if title:
        click.secho(safe(title), bold=True)
    if sys.stdout.isatty() and len(table) <= MOST_STYLED_ROWS:
        _print_styled(table)
    else:
        _print_plain(table)


def _print_plain(table: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    widths[-1] = 0
    click.echo("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table))


def _print_styled(table: list[list[str]]) -> None:
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    *fixed, _ = (max(map(cell_len, column)) + 2 for column in zip(*table, strict=True))
    width = shutil.get_terminal_size().columns
    if sum(fixed) + NARROWEST_PROSE > width:
        _print_plain(table)
        return
    *names, last = table[0]
    columns = [Column(Text(name), no_wrap=True) for name in names]
    styled = Table(*columns, Column(Text(last), overflow="fold"), box=None, pad_edge=False)
    colours = {"stale": "red", "warning": "yellow"}
    for row in table[1:]:
        styled.add_row(*(Text(cell, style=colours.get(cell, "")) for cell in row))
    Console(width=width).print(styled)


@contextmanager
def show_progress(label: str = "Reading beads") -> Iterator[Callable[[int], None]]:
    """Give a function that shows a count on standard error, if that is a terminal.

    Nothing appears until its first call, so a short read stays quiet.
    """
    with ExitStack() as stack:
        status = None

        def update(count: int) -> None:
            nonlocal status
            if not sys.stderr.isatty():
                return
            from rich.console import Console
            from rich.text import Text

            text = Text(f"{safe(label)}: {count:,}")
            status = status or stack.enter_context(Console(stderr=True).status(text))
            status.update(text)

        yield update


@contextmanager
def show_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Give a function that shows how many of a total are done, if standard error is a terminal."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console, hidden = Console(stderr=True), not sys.stderr.isatty()
    with Progress(*columns, console=console, transient=True, disable=hidden) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
