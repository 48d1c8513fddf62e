"""Clocks for functions and for programs."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence

Figures = dict[str, float]
TURN = "turn"
"""What a measuring process is sent for each round of those that sizes take in turns."""


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def side_by_side(rounds: Iterable[object], works: Mapping[str, Callable[[], object]]) -> Figures:
    """The median of each. They take turns, so that a busy moment costs all alike."""
    taken = [{name: seconds(work) for name, work in works.items()} for _ in rounds]
    return {name: statistics.median(each[name] for each in taken) for name in works}


def run_quietly(command: Sequence[str]) -> None:
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def peak_megabytes(command: Sequence[str]) -> float:
    """A child's peak starts at its parent's size, so a small process stands in between."""
    parent = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(subprocess.check_output([sys.executable, "-c", parent, *command])) / 1024
