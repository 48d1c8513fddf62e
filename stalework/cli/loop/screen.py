"""What a loop shows. Only a terminal gets colours, the chart and the line that ticks."""

import errno
import io
import shutil
import signal
import sys
import time
from collections.abc import Sequence
from datetime import timedelta

import click

from stalework.cli.loop.endings import Interrupted
from stalework.cli.output import safe_lines
from stalework.rules.durations import format_duration
from stalework.rules.goals import format_measure

BLOCKS = " ▁▂▃▄▅▆▇█"
CHART_ROWS = 4
MOST_BARS = 20


class Screen:
    def __init__(self) -> None:
        self.is_terminal = sys.stdout.isatty()
        self._activity, self._began, self._ticking = "", 0.0, ""

    def say(self, text: str, colour: str | None = None, *, values: Sequence[float] = ()) -> None:
        bars = draw_bars(values, rows=1)[0] if self.is_terminal and len(values) > 1 else ""
        chart = click.style(f"  {bars}", fg="cyan") if bars else ""
        self._print(click.style(safe_lines(text), fg=colour, bold=bool(colour)) + chart)

    def notice(self, text: str) -> None:
        self._print(safe_lines(text), err=True)

    def relay(self, text: str) -> None:
        """What the agent printed."""
        lines = safe_lines(text.expandtabs(4)).split("\n")
        self._print(click.style("\n".join(f"  | {line}" for line in lines), dim=True), err=True)

    def ask(self, question: str) -> None:
        self._activity = ""
        self._print(f"{safe_lines(question)}\n> ", err=True, nl=False)

    def chart(self, values: Sequence[float]) -> None:
        if self.is_terminal and len(set(shown := values[-MOST_BARS:])) > 1:
            top, foot = format_measure(max(shown)), format_measure(min(shown))
            labels = [top, *[""] * (CHART_ROWS - 2), foot]
            for label, row in zip(labels, draw_bars(shown, rows=CHART_ROWS), strict=True):
                bars = click.style(" ".join(2 * bar for bar in row), fg="cyan")
                self._print(f"  {label:>{max(len(top), len(foot))}} │{bars}")

    def begin(self, activity: str) -> None:
        self._activity, self._began = activity, time.monotonic()

    def tick(self) -> None:
        if self.is_terminal and self._activity:
            spent = format_duration(timedelta(seconds=time.monotonic() - self._began), exact=True)
            line = f"{self._activity}… {spent}"[: shutil.get_terminal_size().columns - 1]
            if line != self._ticking:
                self._print(line, nl=False)
                self._ticking = line

    def wipe(self) -> None:
        self._print("", nl=False)

    def _print(self, text: str, *, err: bool = False, nl: bool = True) -> None:
        try:
            if self._ticking:
                self._ticking = ""
                click.echo("\r\x1b[K", nl=False)
            click.echo(text, err=err, nl=nl)
        except OSError as error:
            if error.errno not in (errno.EIO, errno.EPIPE):
                raise
            # Nobody sees more, and the loop has still to tidy up.
            sys.stdout = sys.stderr = io.StringIO()
            gone = signal.SIGHUP if error.errno == errno.EIO else signal.SIGPIPE
            raise Interrupted(gone) from None


def draw_bars(values: Sequence[float], *, rows: int) -> list[str]:
    """One column for each of the latest values, top row first. The least still shows."""
    values = values[-MOST_BARS:]
    least, span, steps = min(values), max(values) - min(values), len(BLOCKS) - 1
    shares = [(value - least) / span if span else 0.5 for value in values]
    heights = [1 + round(share * (rows * steps - 1)) for share in shares]
    return [
        "".join(BLOCKS[max(0, min(steps, height - row * steps))] for height in heights)
        for row in reversed(range(rows))
    ]
