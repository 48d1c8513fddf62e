"""A seeded repository of any size."""

import json
import random
from datetime import datetime, timedelta
from pathlib import Path

SEED = 7
IN_PROGRESS, OPEN = 0.02, 0.18
BEADS_PER_SPEC = BEADS_PER_GOAL = 2000
GAPS_PER_SPEC = 10
WORDS = "cart order index query retry token cache queue schema report export limit".split()  # noqa: SIM905


def generate(root: Path, beads: int, now: datetime) -> Path:
    """Beads of about 1 kB, with a spec and a goal for every 2,000. Returns the export."""
    dice = random.Random(SEED)
    export = root / ".beads" / "issues.jsonl"
    export.parent.mkdir(parents=True)
    texts = [" ".join(dice.choices(WORDS, k=115)) for _ in range(100)]
    with export.open("w") as file:
        for number in range(beads):
            file.write(json.dumps(_bead(number, dice, texts, now), separators=(",", ":")) + "\n")
    for number in range(max(1, beads // BEADS_PER_SPEC)):
        _write(root / f"specs/{number:03}-feature/index.md", _index(dice, now))
    for number in range(max(1, beads // BEADS_PER_GOAL)):
        _write(root / f"docs/acis/goals/G{number}.json", json.dumps(_goal(number, dice)))
    return export


def _bead(number: int, dice: random.Random, texts: list[str], now: datetime) -> dict[str, object]:
    roll = dice.random()
    status = (
        "in_progress" if roll < IN_PROGRESS else "open" if roll < IN_PROGRESS + OPEN else "closed"
    )
    # Half of the work in progress is idle past 30m. None crosses a threshold during a run.
    minutes = dice.uniform(120, 1200) if dice.random() < 0.5 else 0
    key = f"app-{number}"
    bead: dict[str, object] = {
        "id": key,
        "title": " ".join(dice.choices(WORDS, k=6)).capitalize(),
        "description": dice.choice(texts),
        "status": status,
        "priority": dice.randrange(5),
        "issue_type": "task",
        "created_at": _time(now - timedelta(days=30)),
        "updated_at": _time(now - timedelta(minutes=minutes)),
    }
    if status != "open" and dice.random() < 0.7:
        bead["assignee"] = f"agent-{dice.randrange(200)}"
    if number and dice.random() < 0.2:
        kind, other = dice.choice(["blocks", "parent-child"]), f"app-{dice.randrange(number)}"
        bead["dependencies"] = [{"issue_id": key, "depends_on_id": other, "type": kind}]
    return bead


def _index(dice: random.Random, now: datetime) -> str:
    rows = "".join(
        f"| Important | G-{n:03} | What limits the {dice.choice(WORDS)}? | pending "
        f"| Iter {dice.randint(1, 5)} |\n"
        for n in range(GAPS_PER_SPEC)
    )
    return (
        "## Priority Loop State\n\n| Field | Value |\n|---|---|\n| Loop Status | clarifying |\n"
        f"| Current Iteration | 5 / 10 |\n| Last Activity | {_time(now)} |\n\n"
        "## Gap Priority Queue\n\n| Priority | Gap ID | Question | Status | First Seen |\n"
        f"|---|---|---|---|---|\n{rows}"
    )


def _goal(number: int, dice: random.Random) -> dict[str, object]:
    counts = [dice.randrange(5, 9) for _ in range(dice.randint(1, 6))]
    history = [{"iteration": n, "count": count} for n, count in enumerate(counts, 1)]
    return {
        "id": f"G{number}",
        "source": {"severity": "high", "original_comment": f"Fix the {dice.choice(WORDS)}"},
        "target": {"type": "zero"},
        "progress": {"status": "in_progress", "iterations": len(counts), "history": history},
    }


def _time(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
