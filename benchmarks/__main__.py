"""`python -m benchmarks [SIZE...]`: measure each size in a fresh process, and print one table."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import Figures

SIZES = (10_000, 100_000, 1_000_000)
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


def run(size: int) -> Figures:
    print(f"Measuring {size:,} beads", file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix="stalework-bench-") as folder:
        env = {name: value for name, value in os.environ.items() if "STALEWORK_" not in name}
        env |= {"STALEWORK_HOME": f"{folder}/home", "DJANGO_SETTINGS_MODULE": "benchmarks.settings"}
        subprocess.run([sys.executable, "-c", _MEASURE, folder, str(size)], env=env, check=True)
        figures: Figures = json.loads((Path(folder) / "figures.json").read_text())
    return figures


def shown(name: str, figures: Figures) -> str:
    if name in _RATIOS:
        over, under = (figures.get(part) for part in _RATIOS[name])
        return f"{over / under:.2f}" if over and under else "not measured"
    value = figures[name]
    if name.endswith(_COUNTS):
        return f"{value:,.0f}"
    return f"{value * 1000:.1f} ms" if value < 1 else f"{value:.1f} s"


def main() -> None:
    results = {size: run(size) for size in [int(size) for size in sys.argv[1:]] or SIZES}
    print(f"| Beads | {' | '.join(f'{size:,}' for size in results)} |")
    print("|---" * (len(results) + 1) + "|")
    for name in [*next(iter(results.values())), *_RATIOS]:
        print(f"| {name} | {' | '.join(shown(name, figures) for figures in results.values())} |")


if __name__ == "__main__":
    main()
