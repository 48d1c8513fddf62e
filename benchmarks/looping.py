"""Scores the looping rule on labelled runs: `python -m benchmarks.looping RUNS.jsonl`.

Each line is a run, with a `label` of `looping` or `healthy` and its `steps`. A step has `tool`,
`short_head`, `input_hash`, `output_hash`, `failed`, and perhaps a `turn`, which rises at a prompt.
"""

from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

import click
import msgspec

from stalework.rules.looping import Step, find_loop

Rule = Callable[[Sequence[Step]], object]


class RecordedStep(msgspec.Struct):
    tool: str
    input_hash: str
    output_hash: str | None
    failed: bool | None
    short_head: str = ""
    turn: int = 0


class Run(msgspec.Struct):
    label: Literal["looping", "healthy"]
    steps: list[RecordedStep]


class Score(NamedTuple):
    caught: int
    loops: int
    false_alarms: int
    healthy: int


def openhands(steps: Sequence[Step]) -> bool:
    """One call and result four times in a row, or two that alternate for six steps."""
    pairs = [(step.tool, step.input_hash, step.output_hash) for step in steps[-6:]]
    return _ends_in_cycle(pairs, length=1, times=4) or _ends_in_cycle(pairs, length=2, times=3)


def gemini(steps: Sequence[Step]) -> bool:
    """A cycle of one to five calls, five times in a row, whatever their results."""
    calls = [(step.tool, step.input_hash) for step in steps[-25:]]
    return any(_ends_in_cycle(calls, length=length, times=5) for length in range(1, 6))


def without_exit_statuses(steps: Sequence[Step]) -> object:
    """The worst case in Codex: no failure is reported, and none can be read from the output."""
    return find_loop([step._replace(failed=None) for step in steps])


RULES: dict[str, Rule] = {
    "Stalework": find_loop,
    "Stalework, told of no failure": without_exit_statuses,
    "OpenHands": openhands,
    "Gemini CLI": gemini,
}


def read_runs(path: Path) -> list[Run]:
    runs = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").split("\n"), 1):
        try:
            runs += [msgspec.json.decode(line, type=Run)] if line.strip() else []
        except msgspec.DecodeError as error:
            raise click.ClickException(f"{path}, line {number}: {error}") from error
    return runs


def score(rule: Rule, runs: Sequence[Run]) -> Score:
    loops = [_is_flagged(rule, run) for run in runs if run.label == "looping"]
    healthy = [_is_flagged(rule, run) for run in runs if run.label == "healthy"]
    return Score(sum(loops), len(loops), sum(healthy), len(healthy))


def _is_flagged(rule: Rule, run: Run) -> bool:
    """Each rule is asked after every step, and starts afresh at a person's prompt."""
    for _, turn in groupby(run.steps, key=lambda step: step.turn):
        steps = [
            Step(s.tool, s.short_head, s.input_hash, s.output_hash or "", s.failed) for s in turn
        ]
        if any(rule(steps[: end + 1]) for end in range(len(steps))):
            return True
    return False


def _ends_in_cycle(items: Sequence[object], *, length: int, times: int) -> bool:
    return len(items) >= length * times and items[-length * times :] == [*items[-length:]] * times


@click.command(help=__doc__)
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(file: Path) -> None:
    runs = read_runs(file)
    click.echo("| Rule | Loops caught | Healthy runs flagged |\n|---|---|---|")
    for name, rule in RULES.items():
        caught, loops, false_alarms, healthy = score(rule, runs)
        click.echo(f"| {name} | {caught} of {loops} | {false_alarms} of {healthy} |")


if __name__ == "__main__":
    main()
