"""Beads for tests: exports written by hand, and repositories behind `bd`.

A module that wants the `bd_repository` fixture imports it. Each test that uses it runs against the
real `bd` 0.62, and against the stand-in for 1.3 in both of its modes.
"""

import json
import os
import shutil
import subprocess
import sys
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from msgspec.structs import replace

from stalework.repository.beads import read_beads
from stalework.repository.edits import ReassignBead
from tests.support.programs import require

REAL = pytest.param("0.62", marks=pytest.mark.bd)
NEWER = ["1.3-embedded", "1.3-proxied-server"]
_SEEN = datetime(2026, 1, 3, 1, 30, tzinfo=UTC)
EDIT = ReassignBead(
    at=_SEEN + timedelta(hours=1),
    by="patrol",
    bead="app-1",
    assignee="Bob",
    seen_assignee="Ann",
    seen_status="in_progress",
    seen_updated_at=_SEEN,
    comment="--Ann's run exited.\nSee `log` $HOME",
)


def decide(repository, bead, assignee="Bob"):
    """The change that a patrol would ask for, having just read the repository."""
    [seen] = [found for found in read_beads(repository.root).items if found.id == bead]
    return replace(
        EDIT,
        at=datetime.now(UTC),
        bead=bead,
        assignee=assignee,
        seen_updated_at=seen.updated_at,
        seen_heartbeat_at=seen.heartbeat_at,
    )


def record(id="app-1", **fields):
    """One line of an export, as a mapping."""
    return {
        "id": id,
        "title": f"Work on {id}",
        "status": "in_progress",
        "priority": 2,
        "issue_type": "task",
        "created_at": "2026-01-01T00:00:00Z",
        "updated_at": "2026-01-03T01:30:00Z",
    } | fields


def as_lines(*records):
    """An export's bytes. A record given as bytes is a line as it stands."""
    lines = (r if isinstance(r, bytes) else json.dumps(r).encode() for r in records)
    return b"".join(line + b"\n" for line in lines)


def write_export(root, *records, name="issues.jsonl"):
    path = root / ".beads" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_lines(*records))
    return path


def name_a_database(root):
    (root / ".beads").mkdir(parents=True, exist_ok=True)
    (root / ".beads" / "metadata.json").write_text('{"backend": "dolt"}')


def stand_in_for_bd(monkeypatch, folder, code):
    """Put a Python script on PATH as `bd`, for failures that the real one cannot be made to have.

    The script has `arguments`, and `real(*arguments)`, which runs the real `bd` if there is one.
    """
    program = folder / "stand-in" / "bd"
    program.parent.mkdir()
    program.write_text(
        f"#!{sys.executable}\nimport subprocess, sys, time\narguments = sys.argv[1:]\n"
        f"real = lambda *given: subprocess.call([{shutil.which('bd')!r}, *given])\n{code}\n"
    )
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    return program


def install_newer_bd(monkeypatch, folder):
    program = folder / "newer" / "bd"
    program.parent.mkdir()
    program.write_text(
        f"#!{sys.executable} -IS\n{Path(__file__).with_name('newer_bd.py').read_text()}"
    )
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    for name in ("HOST", "PORT"):  # Those of the real one's server.
        monkeypatch.delenv(f"BEADS_DOLT_SERVER_{name}", raising=False)


@dataclass
class BdRepository:
    root: Path
    prefix: str
    version: str

    @classmethod
    def create(cls, root, version="0.62", *options):
        require("bd")
        # Left to itself, `bd` would start a database server that outlives the test.
        if version == "0.62" and "BEADS_DOLT_SERVER_PORT" not in os.environ:
            stop = pytest.fail if os.environ.get("CI") else pytest.skip
            stop("needs a database behind bd: run under tests/tools/with-bd")
        subprocess.run([require("git"), "init", "-q", root], check=True)
        repository = cls(root, f"t{uuid.uuid4().hex[:8]}", version)
        repository.run(
            "init", "--prefix", repository.prefix, "--skip-hooks", "--skip-agents", *options
        )
        return repository

    def run(self, *arguments, actor="tester", **variables):
        done = subprocess.run(
            ["bd", "--actor", actor, *arguments],
            cwd=self.root,
            env=os.environ | variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def add(self, number=1, *, holder=""):
        """Create a bead, claimed by `holder` if given, and return its id."""
        bead = f"{self.prefix}-{number}"
        self.run("create", "--id", bead, "--title", f"Work on {bead}")
        if holder:
            self.claim(bead, holder)
        return bead

    def claim(self, bead, holder):
        """A lease from the very second of a decision would count as newer than the decision."""
        self.run("update", "--claim", bead, actor=holder, NEWER_BD_LAG="2")

    def release(self, bead):
        """As its holder would."""
        self.run("update", "--assignee=", "--status=open", bead, actor=self.show(bead)["assignee"])

    def comments(self, bead):
        return [(each["author"], each["text"]) for each in self.show(bead).get("comments", [])]

    def comment(self, bead, author, text):
        self.run("comments", "add", "--author", author, "--", bead, text)

    def show(self, bead):
        flags = [] if self.version == "0.62" else ["--include-comments"]
        return json.loads(self.run("show", "--json", *flags, "--", bead))[0]


@pytest.fixture(params=[REAL, *NEWER])
def bd_repository(request, tmp_path, monkeypatch):
    version, _, mode = request.param.partition("-")
    if not mode:
        return BdRepository.create(tmp_path / "repository")
    install_newer_bd(monkeypatch, tmp_path)
    return BdRepository.create(tmp_path / "repository", version, f"--mode={mode}")
