"""The measurements of `syncing`, in a process with Django set up."""

import hashlib
import json
import os
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import httpx
from django.db import connection
from django.utils import timezone

from benchmarks import load
from benchmarks.measure import executemany
from benchmarks.repository import generate
from benchmarks.timing import Figures, seconds
from stalework.cli.connection import Connection
from stalework.cli.syncing import sync_remotely
from stalework.models import Bead, Project
from stalework.services.patrol import patrol
from stalework.services.people.tokens import create_token
from stalework.services.projects.settings import create_project, set_path
from stalework.services.sources.sync import sync_local

ROUNDS = 9


class Meter(httpx.HTTPTransport):
    """Adds up what a sync sends, with its headers, and how long it waits for the server."""

    sent, waited = 0, 0.0

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        headers = sum(len(name) + len(value) + 4 for name, value in request.headers.raw)
        self.sent += len(request.url.raw_path) + headers + len(request.content)
        began = time.perf_counter()
        response = super().handle_request(request)
        response.read()
        self.waited += time.perf_counter() - began
        return response


class Clone:
    def __init__(self, root: Path, size: int, port: int) -> None:
        now = timezone.now()
        self.root, self.size, self.port, self.changes = root, size, port, 0
        self.export = generate(root, size, now)
        self.project: Project = create_project(slug=root.name, by="benchmark", now=now)
        self.token = create_token(self.project, name="ci", role="agent", by="benchmark", now=now)[1]

    def push(self) -> Meter:
        meter = Meter()
        client = httpx.Client(
            transport=meter,
            base_url=f"http://127.0.0.1:{self.port}/api/v1/",
            headers={"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"},
            timeout=60,
        )
        with Connection(client) as server:
            sync_remotely(server, self.project.slug, self.root, watch=False, write=False)
        return meter

    def read_here(self) -> None:
        sync_local(self.project, now=timezone.now())

    def settle(self) -> None:
        patrol(self.project, now=timezone.now())

    @contextmanager
    def one_change(self) -> Iterator[None]:
        """By turns a bead is claimed and one is closed. The sync within has to store that."""
        self.changes += 1
        old, new = ("open", "in_progress") if self.changes % 2 else ("in_progress", "closed")
        data = self.export.read_bytes()
        place = data.index(f'"status":"{old}"'.encode(), len(data) * (self.changes % 7) // 10)
        start, end = data.rfind(b"\n", 0, place) + 1, data.index(b"\n", place)
        bead = json.loads(data[start:end])
        bead |= {"status": new, "assignee": "agent-1", "updated_at": timezone.now().isoformat()}
        line = json.dumps(bead, separators=(",", ":")).encode()
        self.export.write_bytes(b"".join([data[:start], line, data[end:]]))
        os.sync()  # Or the database's next commit waits until the whole export is on the disk.
        yield
        if self.project.beads.get(key=bead["id"]).status != new:
            raise RuntimeError(f"The change of {bead['id']} was not stored")

    def hash(self) -> None:
        with self.export.open("rb") as file:
            hashlib.file_digest(file, "sha256")

    def put_in_git(self) -> None:
        git = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
        for command in ("init -q -b main", "add specs docs", "commit -q -m Begin"):
            subprocess.run([*git, *command.split()], cwd=self.root, check=True)


def measure(folder: str, large: int, small: int) -> Figures:
    port = load.free_port()
    sizes = {"large": large, "small": small}
    clones = {name: Clone(Path(folder, name), size, port) for name, size in sizes.items()}
    with load.running(load.site(port), port):
        clones["small"].push()
        began = time.perf_counter()
        meter = clones["large"].push()
        figures = {"first": time.perf_counter() - began}
        figures |= {"first server": meter.waited, "first bytes": meter.sent}
        figures["copy"] = _copy(Path(folder), clones["large"].project)
        figures |= _remote("remote", clones)
        figures |= _local(clones["large"])
        for clone in clones.values():
            clone.put_in_git()
            clone.push()
        return figures | _remote("remote, in git", clones)


def _remote(place: str, clones: dict[str, Clone]) -> Figures:
    meters = defaultdict(list)
    for clone in clones.values():
        clone.settle()
    for _ in range(ROUNDS):
        for name, clone in clones.items():
            with clone.one_change():
                meters[name].append(clone.push())
    figures = {f"{place} {name}": median(m.waited for m in each) for name, each in meters.items()}
    return figures | {f"{place} bytes": max(meter.sent for meter in meters["large"])}


def _local(clone: Clone) -> Figures:
    now = timezone.now()
    set_path(clone.project, path=str(clone.root), write=False, by="benchmark", now=now)
    clone.read_here()
    clone.settle()
    syncs, hashes = [], []
    for _ in range(ROUNDS):
        with clone.one_change():
            hashes.append(seconds(clone.hash))
            syncs.append(seconds(clone.read_here))
    return {"local": median(syncs), "hash": median(hashes)}


def _copy(folder: Path, project: Project) -> float:
    """The rows that the sync stored, ready in memory, into a copy of the table and its indexes."""
    if connection.vendor == "sqlite":
        return executemany(folder, project)
    table = Bead._meta.db_table
    cursor: Any
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE TABLE baseline (LIKE {table} INCLUDING ALL)")
        keys = "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE contype = 'f'"
        cursor.execute(f"{keys} AND conrelid = %s::regclass", [table])
        for (key,) in cursor.fetchall():
            cursor.execute(f"ALTER TABLE baseline ADD {key}")
        ours = f"SELECT * FROM {table} WHERE project_id = {project.pk} ORDER BY id"
        with cursor.copy(f"COPY ({ours}) TO STDOUT") as out:
            rows = b"".join(out)

        def copy_in(data: bytes) -> None:
            with cursor.copy("COPY baseline FROM STDIN") as into:
                into.write(data)

        taken = seconds(partial(copy_in, rows))
        cursor.execute("DROP TABLE baseline")
        cursor.execute("ANALYZE")  # As autovacuum would within a minute.
    return taken
