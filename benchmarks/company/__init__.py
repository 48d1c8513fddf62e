"""What a whole company asks of one installation, on SQLite and on PostgreSQL.

Each scenario is a module with `measure(lab)`, which yields its rows.
"""

import importlib
import sys
from collections.abc import Sequence

from benchmarks.company.lab import DATABASES, laboratory

SCENARIOS: dict[str, str] = {
    "syncing": "benchmarks.company.syncing",
    "timeliness": "benchmarks.company.timeliness",
    "bursts": "benchmarks.company.bursts",
    "pages": "benchmarks.company.pages",
    "specs": "benchmarks.company.specs",
    "events": "benchmarks.company.events",
    "spread": "benchmarks.company.spread",
}


def main(scenarios: Sequence[str], databases: Sequence[str] = DATABASES) -> None:
    print("| Work | Database | Figure | Baseline | Target | Met |\n" + "|---" * 6 + "|")
    for name in scenarios:
        for database in databases:
            print(f"Measuring {name} on {database}", file=sys.stderr)
            with laboratory(database) as lab:
                for row in importlib.import_module(SCENARIOS[name]).measure(lab):
                    cells = (row.work, database, row.figure, row.baseline, row.target)
                    print(f"| {' | '.join(cells)} | {'Yes' if row.met else 'No'} |", flush=True)
