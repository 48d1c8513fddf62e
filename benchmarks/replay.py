"""`stalework replay` on a long history of a large export."""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.repository import SEED, generate
from benchmarks.timing import peak_megabytes

COMMITS = BEADS = 5_000
BEGAN = datetime(2026, 1, 1, tzinfo=UTC)
AT_ONCE = 4


def commits(export: Path) -> Iterator[bytes]:
    """For `git fast-import`. Each commit closes a bead, starts another and edits a third."""
    dice, lines = random.Random(SEED), export.read_bytes().splitlines(keepends=True)
    working, now = dice.sample(range(len(lines)), AT_ONCE), BEGAN
    for _ in range(COMMITS):
        now += timedelta(minutes=dice.expovariate(1 / 15))
        working.append(dice.randrange(len(lines)))
        changes = {
            dice.randrange(len(lines)): {"priority": dice.randrange(5)},
            working[-1]: {"status": "in_progress"},
            working.pop(dice.randrange(AT_ONCE)): {"status": "closed"},
        }
        for number, change in changes.items():
            bead = json.loads(lines[number]) | change | {"updated_at": now.isoformat()}
            lines[number] = json.dumps(bead, separators=(",", ":")).encode() + b"\n"
        data = b"".join(lines)
        yield (
            f"commit refs/heads/main\ncommitter a <a@example.com> {now.timestamp():.0f} +0000\n"
            f"data 0\nM 100644 inline .beads/issues.jsonl\ndata {len(data)}\n"
        ).encode()
        yield data


def build(root: Path) -> Path:
    export = generate(root, BEADS, BEGAN)
    subprocess.run(["git", "init", "-q", "-b", "main", root], check=True)
    with subprocess.Popen(
        ["git", "fast-import", "--quiet"], cwd=root, stdin=subprocess.PIPE
    ) as git:
        if git.stdin:
            git.stdin.writelines(commits(export))
    return export


def main() -> None:
    print(f"Making {COMMITS:,} commits", file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix="stalework-bench-") as scratch:
        size = build(Path(scratch)).stat().st_size
        began = time.perf_counter()
        peak = peak_megabytes([sys.executable, "-m", "stalework", "replay", scratch, "--json"])
        taken = time.perf_counter() - began
    print("\n| Commits | Export | `replay` | Peak memory |\n|---|---|---|---|")
    print(f"| {COMMITS:,} | {BEADS:,} beads, {size / 1e6:.1f} MB | {taken:.1f} s | {peak:.0f} MB |")
