"""Much at once: 10,000 beads stall and are reassigned, and 100 projects escalate."""

import json
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection
from pathlib import Path

from benchmarks import load
from benchmarks.company.lab import FIRST_RELEASE, Installation, Lab, Row

BEADS, AGENTS, AT_ONCE, PROJECTS = 10_000, 200, 5_000, 100
SUCCESSOR = "successor"
STEPS = "benchmarks.company.burst_steps"


def measure(lab: Lab) -> Iterator[Row]:
    ours, root = lab.install(), lab.folder / "app"
    export_stalled(root, BEADS)
    old, new = (
        each.call(f"{STEPS}:first_patrol", root=str(root), beads=BEADS, sync=sync)
        for each, sync in ((lab.install(FIRST_RELEASE), "sync"), (ours, "sources.sync"))
    )
    yield Row(
        f"First patrol of {BEADS:,} stalled beads",
        f"{new[1]:.1f} s, {old[1] / new[1]:.1f} times as fast; "
        f"with the sync before it, {sum(old) / sum(new):.1f} times",
        f"{old[1]:.1f} s in 0.1.0, after a sync of {old[0]:.1f} s",
        "4 times as fast",
        old[1] / new[1] >= 4,
    )
    yield _reassigning(ours, root)
    mail = ours.call(f"{STEPS}:escalate_together", projects=PROJECTS)
    yield Row(
        f"{PROJECTS} projects escalate together",
        f"{mail['at_once']} email at once, and {mail['later']} a minute later; "
        f"they name {mail['named']} projects",
        "One for each patrol",
        "The first at once, then at most one a minute",
        mail == {"at_once": 1, "later": 1, "named": PROJECTS},
    )


def export_stalled(root: Path, beads: int, successor: str = "") -> None:
    """Each has been idle for 2 to 20 hours, or has just been given to the `successor`."""
    dice, now = random.Random(7), datetime.now(UTC)
    (root / ".beads").mkdir(parents=True, exist_ok=True)
    with (root / ".beads" / "issues.jsonl").open("w") as file:
        for number in range(beads):
            idle = timedelta(hours=0 if successor else dice.uniform(2, 20))
            bead = {
                "id": f"app-{number}",
                "title": f"Move part {number} of the orders to the new schema",
                "description": "Keep the old columns until the report reads the new ones. " * 12,
                "status": "in_progress",
                "priority": number % 5,
                "issue_type": "task",
                "assignee": successor or f"agent-{number % AGENTS}",
                "updated_at": f"{now - idle:%Y-%m-%dT%H:%M:%SZ}",
            }
            print(json.dumps(bead), file=file)


def _reassigning(ours: Installation, root: Path) -> Row:
    """From the decision, through the patrols that look for it in the tracker and find it there."""
    port, tokens = load.free_port(), ours.call(f"{STEPS}:tokens")
    headers = {slug: {"Authorization": f"Bearer {token}"} for slug, token in tokens.items()}
    beats = [
        (f"/api/v1/projects/{slug}/heartbeats/", headers[slug], {"agent": "bystander"})
        for slug in tokens
    ]
    with ours.serving(port, "--no-worker"):
        site = HTTPConnection("127.0.0.1", port, timeout=300)
        load.ask(site, *beats[0])  # The first request loads the API.
        with load.trickle(port, beats) as waits:
            for start in range(0, BEADS, AT_ONCE):
                keys = [f"app-{number}" for number in range(start, start + AT_ONCE)]
                body = {"beads": keys, "assignee": SUCCESSOR}
                if not load.ask(site, "/api/v1/projects/app/reassignments/", headers["app"], body):
                    raise RuntimeError("The reassignment was refused")
            ours.call(f"{STEPS}:patrol_changes", state="pending", changes=BEADS)
            export_stalled(root, BEADS, SUCCESSOR)
            ours.call(f"{STEPS}:patrol_changes", state="applied", changes=BEADS)
    return Row(
        f"Reassigning {BEADS:,} beads",
        f"The slowest of {len(waits)} heartbeats took {max(waits):.2f} s",
        "",
        "No request waits over 1 s",
        max(waits) <= 1,
    )
