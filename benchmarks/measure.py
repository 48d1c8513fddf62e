"""Every measurement at one size, on a database of its own."""

import json
import shutil
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median

from django.conf import settings
from django.core import mail
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext, override_settings
from django.utils import timezone

from benchmarks import load
from benchmarks.repository import generate
from benchmarks.timing import TURN, Figures, peak_megabytes, run_quietly, seconds, side_by_side
from dashboard.frame import revision_stamp
from stalework.alerts.outbox import deliver
from stalework.models import Bead, Project, User
from stalework.repository.snapshot import BeadFacts
from stalework.services.beads.ingest import store_beads
from stalework.services.patrol import patrol
from stalework.services.people.accounts import add_user
from stalework.services.people.tokens import create_token
from stalework.services.projects.settings import create_project, register
from stalework.services.sources.sync import sync_local

PAGES = {"inbox": "/", "gaps": "/gaps/", "goals": "/goals/", "beads": "/beads/"}
HEARTBEATS = "/api/v1/projects/app/heartbeats/"
JQ_FILTER = (
    'select(.status == "in_progress" and ($now - (.updated_at | fromdate)) > 1800)'
    " | {id, title, status, assignee, updated_at}"
)


@override_settings(
    EMAIL_BACKEND="django.core.mail.backends.locmem.EmailBackend", STALEWORK_EMAIL_CONFIGURED=True
)
def measure(folder: Path, size: int) -> Figures:
    now = timezone.now()
    export = generate(folder / "app", size, now)
    figures = _list(export, now)
    project = register(folder / "app", write=False, now=now)
    add_user("lead@example.com", project=project, role="admin", by="benchmark", now=now)
    token = create_token(project, name="load", role="agent", by="benchmark", now=now)[1]
    client = Client(SERVER_NAME="127.0.0.1")
    client.force_login(User.objects.get())

    port = load.free_port()
    with load.running(load.site(port), port):
        figures |= _first_sync(folder, project, client, token, port)
        figures |= _heartbeats(port, token)
    figures["idle MB"] = load.idle_megabytes()
    figures |= _at_rest(project, client) | _pages(client)
    figures["sync of one new bead"] = _sync_one_more(project, export)
    return figures | _escalating(100) | _escalating(1000)


def _list(export: Path, now: datetime) -> Figures:
    ours = [sys.executable, "-m", "stalework", "list", str(export), "--stale", "30m", "--json"]
    commands = {"list": partial(run_quietly, ours)}
    if jq := shutil.which("jq"):
        theirs = [jq, "-c", "--argjson", "now", str(now.timestamp()), JQ_FILTER, str(export)]
        commands["jq"] = partial(run_quietly, theirs)
    return {"list MB": peak_megabytes(ours)} | side_by_side(range(7), commands)


def _first_sync(folder: Path, project: Project, client: Client, token: str, port: int) -> Figures:
    cookie = f"{settings.SESSION_COOKIE_NAME}={client.session.session_key}"
    requests: list[tuple[str, dict[str, str], object]] = [
        ("/", {"Cookie": cookie}, None),
        (HEARTBEATS, {"Authorization": f"Bearer {token}"}, {"agent": "a"}),
    ]
    with load.trickle(port, requests) as taken:
        figures = {
            "first sync": seconds(lambda: sync_local(project, now=timezone.now())),
            "executemany": executemany(folder, project),
            "first patrol": seconds(lambda: patrol(project, now=timezone.now())),
        }
    deliver(now=timezone.now())
    return figures | {"slowest request meanwhile": max(taken, default=0)}


def executemany(folder: Path, project: Project) -> float:
    """The rows that the sync stored, ready in memory, into a copy of the table and its indexes."""
    table = Bead._meta.db_table
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as original:
        schema = original.execute("SELECT sql FROM sqlite_master WHERE tbl_name = ?", [table])
        statements = [sql for (sql,) in schema if sql]
        ours = f"SELECT * FROM {table} WHERE project_id = ? ORDER BY id"
        rows = original.execute(ours, [project.pk]).fetchall()
    with closing(sqlite3.connect(folder / "baseline.sqlite3")) as copy:
        copy.executescript(";".join(["PRAGMA journal_mode=WAL", *statements]))
        insert = f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})"
        return seconds(lambda: copy.executemany(insert, rows)) + seconds(copy.commit)


def _at_rest(project: Project, client: Client) -> Figures:
    """These are compared across sizes, so the sizes take turns."""
    works: dict[str, Callable[[], object]] = {
        "unchanged sync": lambda: sync_local(project, now=timezone.now()),
        "quiet patrol": lambda: patrol(project, now=timezone.now()),
    }
    works |= {name: partial(client.get, path) for name, path in PAGES.items()}
    return side_by_side(_turns(), works)


def _turns() -> Iterator[None]:
    """Say that this process is idle, and wait until it is told to take a turn or to go on."""
    while input("idle\n") == TURN:
        yield


def _sync_one_more(project: Project, export: Path) -> float:
    bead = {"id": "app-new", "status": "open", "updated_at": timezone.now().isoformat()}
    with export.open("a") as file:
        print(json.dumps(bead), file=file)
    return seconds(lambda: sync_local(project, now=timezone.now()))


def _pages(client: Client) -> Figures:
    figures: Figures = {}
    for name, path in PAGES.items():
        with CaptureQueriesContext(connection) as queries:
            response = client.get(path)
        if response.status_code != 200:
            raise RuntimeError(f"{path} answered {response.status_code}")
        figures |= {f"{name} queries": len(queries), f"{name} kB": len(response.content) / 1000}
    until = int(timezone.now().timestamp()) + 600
    poll = partial(
        client.get, "/pulse/", {"stamp": revision_stamp(response.wsgi_request), "until": str(until)}
    )
    if poll().status_code != 204:
        raise RuntimeError("The poll did not find the page unchanged")
    bare = partial(client.get, "/bare/signed-in/")
    return figures | side_by_side(range(201), {"poll": poll, "bare view": bare})


def _heartbeats(port: int, token: str) -> Figures:
    real = partial(load.heartbeat_rate, port, HEARTBEATS, token)
    bare = partial(load.heartbeat_rate, port, "/bare/write/", token)
    real(1)
    reals, bares = zip(*((real(2), bare(2)) for _ in range(5)), strict=True)
    return {
        "heartbeats/s": median(rate for rate, _ in reals),
        "heartbeat errors": sum(errors for _, errors in reals),
        "bare writes/s": median(rate for rate, _ in bares),
    }


def _escalating(count: int) -> Figures:
    """From the patrol that finds them to the email, beside the large project."""
    now = timezone.now()
    project = create_project(slug=f"burst-{count}", by="benchmark", now=now)
    add_user(f"{project.slug}@example.com", project=project, role="admin", by="benchmark", now=now)
    idle = now - timedelta(hours=2)
    beads = [
        BeadFacts(id=f"b-{n}", status="in_progress", assignee=f"agent-{n % 20}", updated_at=idle)
        for n in range(count)
    ]
    store_beads(project, beads, now=now)
    deliver(now=now)
    mail.outbox = []
    with CaptureQueriesContext(connection) as queries:
        taken = seconds(lambda: (patrol(project, now=now), deliver(now=now)))
    return {
        f"{count} escalating": taken,
        f"{count} escalating queries": len(queries),
        f"{count} escalating emails": len(mail.outbox),
    }


def main(folder: str, size: str) -> None:
    (Path(folder) / "figures.json").write_text(json.dumps(measure(Path(folder), int(size))))
