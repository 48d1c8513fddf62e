"""`python -m benchmarks [SIZE...]`: measure each size in a fresh process, and print one table.

`hook` in place of the sizes measures the hook and the watcher, and `replay` that command. `company`
measures every scenario of that package, and a scenario's name that one; `sqlite` or `postgresql`
keeps them to one database. With no argument, all is measured.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE

from benchmarks import company, hooks, replay
from benchmarks.company.lab import DATABASES
from benchmarks.timing import TURN, Figures

SIZES = (10_000, 100_000, 1_000_000)
TURNS = 51
_APART = {"hook": hooks.main, "replay": replay.main}
_COUNTS = ("queries", "emails", "errors", "MB", "kB", "/s")
_RATIOS = {
    "jq ÷ list": ("jq", "list"),
    "first sync ÷ executemany": ("first sync", "executemany"),
    "poll ÷ bare view": ("poll", "bare view"),
    "heartbeats ÷ bare writes": ("heartbeats/s", "bare writes/s"),
    "1000 ÷ 100 escalating": ("1000 escalating", "100 escalating"),
}
_MEASURE = (
    "import sys, django; django.setup(); from django.core.management import call_command;"
    "call_command('migrate', verbosity=0); from benchmarks.measure import main; main(*sys.argv[1:])"
)


def run(sizes: Sequence[int]) -> dict[int, Figures]:
    """Only one of the processes works at any time."""
    with tempfile.TemporaryDirectory(prefix="stalework-bench-") as scratch, ExitStack() as stack:
        folders = {size: Path(scratch, str(size)) for size in sizes}
        processes = []
        for size, folder in folders.items():
            print(f"Measuring {size:,} beads", file=sys.stderr)
            processes.append(stack.enter_context(_start(folder, size)))
            _wait_until_idle(processes[-1])
        for process in processes * TURNS:
            print(TURN, file=process.stdin, flush=True)
            _wait_until_idle(process)
        for process in processes:
            process.communicate("go on\n")
        return {size: json.loads((f / "figures.json").read_text()) for size, f in folders.items()}


def _start(folder: Path, size: int) -> subprocess.Popen[str]:
    env = {name: value for name, value in os.environ.items() if "STALEWORK_" not in name}
    env |= {"STALEWORK_HOME": f"{folder}/home", "DJANGO_SETTINGS_MODULE": "benchmarks.settings"}
    command = [sys.executable, "-c", _MEASURE, str(folder), str(size)]
    return subprocess.Popen(command, env=env, stdin=PIPE, stdout=PIPE, text=True)


def _wait_until_idle(process: subprocess.Popen[str]) -> None:
    if not (process.stdout and process.stdout.readline()):
        raise SystemExit("A measurement failed, with the error above.")


def shown(name: str, figures: Figures) -> str:
    if name in _RATIOS:
        over, under = (figures.get(part) for part in _RATIOS[name])
        return f"{over / under:.2f}" if over and under else "not measured"
    value = figures[name]
    if name.endswith(_COUNTS):
        return f"{value:,.0f}"
    return f"{value * 1000:.1f} ms" if value < 1 else f"{value:.1f} s"


def main() -> None:
    asked = sys.argv[1:] or [*map(str, SIZES), *_APART, "company"]
    known = [*_APART, "company", *company.SCENARIOS, *DATABASES]
    if unknown := [each for each in asked if each not in known and not each.isdecimal()]:
        raise SystemExit(f"{unknown[0]} is neither a size nor one of {', '.join(known)}.")
    if sizes := [int(size) for size in asked if size.isdecimal()]:
        _print_sizes(sizes)
    for name, measure in _APART.items():
        if name in asked:
            measure()
    if scenarios := [name for name in company.SCENARIOS if {name, "company"} & {*asked}]:
        company.main(scenarios, [name for name in DATABASES if name in asked] or DATABASES)


def _print_sizes(sizes: Sequence[int]) -> None:
    results = run(sizes)
    print(f"| Beads | {' | '.join(f'{size:,}' for size in results)} |")
    print("|---" * (len(results) + 1) + "|")
    for name in [*next(iter(results.values())), *_RATIOS]:
        print(f"| {name} | {' | '.join(shown(name, figures) for figures in results.values())} |")


if __name__ == "__main__":
    main()
