"""500 runs report 1,000 events a second to `serve`, while a person loads the inbox."""

import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection
from typing import Any

import psutil

from benchmarks import load
from benchmarks.company.fleet import reporting
from benchmarks.company.lab import Installation, Lab, Row
from stalework.connect.watcher_checkout import BUSY_SECONDS
from tests.support.processes import wait_until

PROJECTS, MACHINES, RUNS = 10, 5, 10
STALLED = 20
"""Beads in each project, so that the inbox has a full page."""
SECONDS = 20
AGENTS, NOTES = 10, 60
HERE = __name__


def measure(lab: Lab) -> Iterator[Row]:
    site, port = lab.install(), load.free_port()
    sizes = {"projects": PROJECTS, "machines": MACHINES, "runs": RUNS, "silent": 0}
    seeded = site.call("benchmarks.company.fleet:seed", **sizes, settings={})
    site.call(f"{HERE}:stall")
    with site.serving(port) as server:
        with reporting(site.folder, seeded, [port]) as fleet:
            wait_until(fleet.has_told_all, "the claims")
            before = site.call(f"{HERE}:fill_timelines")
            fleet.set_busy(True)
            time.sleep(3)
            for machine in fleet.values():
                machine.answers.clear()
            began, taken, used = time.monotonic(), fleet.events(), _processor_seconds(server)
            busy = _inbox_times(port, seeded["cookie"], SECONDS, pause=0.5)
            seconds, taken = time.monotonic() - began, fleet.events() - taken
            cores = (_processor_seconds(server) - used) / seconds
            answers = [each for machine in fleet.values() for each in machine.answers]
            fleet.set_busy(False)
            wait_until(fleet.has_told_all, "the last events")
            lag = time.monotonic() - began - seconds
        idle = statistics.median(_inbox_times(port, seeded["cookie"], 6, pause=0.15))
    failures, inbox = sum(each.failures for each in fleet.values()), statistics.median(busy)
    yield Row(
        f"Events a second, from {PROJECTS * MACHINES * RUNS} runs",
        f"{taken / seconds:,.0f}, in {len(answers) / seconds:.0f} reports; {failures} failed; "
        f"the last stored within {lag:.1f} s; "
        f"{statistics.median(answers) * 1000:.0f} ms each; {cores:.2f} cores with the inbox",
        "",
        "1,000",
        taken / seconds >= 1000 and not failures and lag <= BUSY_SECONDS + 2,
    )
    yield Row(
        "The inbox meanwhile",
        f"{inbox * 1000:.0f} ms, {inbox / idle:.2f} times; "
        f"9 in 10 within {statistics.quantiles(busy, n=10)[-1] * 1000:.0f} ms",
        f"{idle * 1000:.0f} ms idle",
        "2 times",
        inbox <= 2 * idle,
    )
    yield _kept(f"{fleet.events():,} more events", before, site.call(f"{HERE}:stored", log="Step"))
    yield _heartbeats(site)


def _heartbeats(site: Installation) -> Row:
    before, after = site.call(f"{HERE}:send_notes")
    return _kept(f"{AGENTS * NOTES} more notes from {AGENTS} agents", before, after)


def _kept(more: str, before: list[int], after: list[int]) -> Row:
    figure, baseline = (f"{rows:,} rows, {size / 1000:,.0f} kB" for rows, size in (after, before))
    return Row(f"What stays after {more}", figure, baseline, "No more rows", after[0] <= before[0])


def _inbox_times(port: int, cookie: str, seconds: float, *, pause: float) -> list[float]:
    times: list[float] = []
    until = time.monotonic() + seconds
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        while (began := time.monotonic()) < until or len(times) < 2:
            if not load.ask(connection, "/", {"Cookie": cookie}):
                raise SystemExit("The inbox was refused.")
            times.append(time.monotonic() - began)
            time.sleep(pause)
    return times


def _processor_seconds(server: psutil.Process) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in server.children(recursive=True))


def stall() -> None:
    from stalework.models import Bead, Project
    from stalework.services.patrol import patrol

    now = datetime.now(UTC)
    idle = {"status": "in_progress", "updated_at": now - timedelta(hours=2), "due_at": now}
    for project in Project.objects.all():
        Bead.objects.bulk_create(
            Bead(project=project, key=f"idle-{number}", title="Left", assignee=f"a{number}", **idle)
            for number in range(STALLED)
        )
        patrol(project, now=datetime.now(UTC))


def fill_timelines() -> list[int]:
    """As after a few minutes at this pace: every run has all the steps that it keeps."""
    from django.db import connection

    from stalework.services.runs.timeline import STEPS_KEPT

    with connection.cursor() as cursor:
        cursor.execute(
            f"""WITH RECURSIVE n(i) AS (
                    SELECT 101 UNION ALL SELECT i + 1 FROM n WHERE i < {100 + STEPS_KEPT - 1})
                INSERT INTO stalework_step
                    (run_id, kind, at, tool, line, input_hash, output_hash, failure, subagent)
                SELECT id, 'tool', active_at, 'Bash',
                    'python -m pytest -q tests/shop/test_cart.py -k case_' || i,
                    'iiiiiiiiiiiii' || i, 'ooooooooooooo' || i, '', ''
                FROM n CROSS JOIN stalework_run"""
        )
        cursor.execute("ANALYZE" if connection.vendor == "postgresql" else "SELECT 1")
    return stored("Step")


def send_notes() -> list[list[int]]:
    """What is stored after more notes than are kept, and after as many again."""
    from stalework.models import Project
    from stalework.services.agents.heartbeats import record_heartbeat

    project, sizes = Project.objects.earliest("pk"), []
    for _ in range(2):
        for number in range(AGENTS * NOTES):
            note = f"Step {number:04}: the cart's tests pass, and the checkout's are next. " * 2
            agent = f"beating-{number % AGENTS}"
            record_heartbeat(project, agent=agent, note=note, now=datetime.now(UTC))
        sizes.append(stored("Heartbeat"))
    return sizes


def stored(log: str) -> list[Any]:
    """The rows of a model, and the bytes of its table and indexes, with free space in them."""
    from django.apps import apps
    from django.db import connection

    model = apps.get_model("stalework", log)
    size = {
        "postgresql": "SELECT pg_total_relation_size(%s)",
        "sqlite": """SELECT sum(pgsize) FROM dbstat
                     WHERE name IN (SELECT name FROM sqlite_master WHERE tbl_name = %s)""",
    }
    with connection.cursor() as cursor:
        cursor.execute(size[connection.vendor], [model._meta.db_table])
        return [model.objects.count(), *cursor.fetchone()]
