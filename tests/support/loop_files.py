"""The files that loops keep, with the times that a test gives them."""

import json
import os

from django.utils import timezone

from stalework.repository.read import read_repository
from stalework.repository.verdicts import goal_verdicts
from stalework.rules.durations import parse_duration
from stalework.rules.policy import Policy

RALPH = ".claude/ralph-loop.local.md"
HEADER = "commit\tval_bpb\tmemory_gb\tstatus\tdescription\n"


def ago(duration):
    return timezone.now() - parse_duration(duration)


def put(root, path, text, age="0s"):
    file = root / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    os.utime(file, (ago(age).timestamp(),) * 2)
    return file


def ralph(iteration, started="2020-06-01T00:00:00Z", prompt="Fix the tests", limit=0):
    return (
        f"---\nactive: true\niteration: {iteration}\nmax_iterations: {limit}\n"
        f'completion_promise: "say "DONE": now"\nstarted_at: "{started}"\n---\n\n{prompt}\n'
    )


def prd(passes, branch="ralph/cart"):
    """`passes` is such as `xx..`."""
    stories = [
        {"id": f"US-{n}", "title": f"Story {n}", "passes": mark == "x"}
        for n, mark in enumerate(passes, 1)
    ]
    return json.dumps({"project": "Cart", "branchName": branch, "userStories": stories}, indent=2)


def tasks(ticks):
    lines = (f"- [{mark.replace('.', ' ')}] T{n} Do it\n" for n, mark in enumerate(ticks, 1))
    return "# Tasks: Cart\n\n" + "".join(lines)


def results(*rows, discards=0, header=HEADER):
    rows = [*rows, *[(9.5, "discard")] * discards]
    lines = (f"c{n}\t{v}\t4.0\t{status}\ttry {n}\n" for n, (v, status) in enumerate(rows, 1))
    return header + "".join(lines)


def ralph_status(count, status="running"):
    return json.dumps(
        {"timestamp": timezone.now().isoformat(), "loop_count": count, "status": status}
    )


def judged(root):
    """Each goal with its verdict, by id, as `check` finds them."""
    snapshot = read_repository(root)
    assert snapshot.problems == []
    found = goal_verdicts(snapshot, Policy(), timezone.now())
    return {goal.id: (goal, verdict) for goal, _, verdict in found}
