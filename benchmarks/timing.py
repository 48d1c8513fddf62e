"""Clocks for functions and for programs."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence

Figures = dict[str, float]


def seconds(work: Callable[[], object], repeat: int = 1) -> float:
    """The median."""
    taken = []
    for _ in range(repeat):
        began = time.perf_counter()
        work()
        taken.append(time.perf_counter() - began)
    return statistics.median(taken)


def peak_megabytes(command: Sequence[str]) -> float:
    """Run a program to its end, and return its largest resident size."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command[0]} failed with status {status}")
    return usage.ru_maxrss / 1024
