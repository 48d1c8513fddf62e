"""Beads for tests: exports written by hand, and repositories behind the real `bd`.

A module that wants the `bd_repository` fixture imports it, and marks its tests `bd`.
"""

import json
import os
import shutil
import subprocess
import sys
import uuid
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.programs import require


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


@dataclass
class BdRepository:
    root: Path
    prefix: str

    @classmethod
    def create(cls, root):
        require("bd")
        # Left to itself, `bd` would start a database server that outlives the test.
        if "BEADS_DOLT_SERVER_PORT" not in os.environ:
            stop = pytest.fail if os.environ.get("CI") else pytest.skip
            stop("needs a database behind bd: run under tests/tools/with-bd")
        subprocess.run([require("git"), "init", "-q", root], check=True)
        repository = cls(root, f"t{uuid.uuid4().hex[:8]}")
        repository.run("init", "--prefix", repository.prefix, "--skip-hooks", "--skip-agents")
        return repository

    def run(self, *arguments, actor="tester"):
        done = subprocess.run(
            ["bd", "--actor", actor, *arguments], cwd=self.root, capture_output=True, text=True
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
        self.run("update", "--claim", bead, actor=holder)

    def comment(self, bead, author, text):
        self.run("comments", "add", "--author", author, "--", bead, text)

    def show(self, bead):
        return json.loads(self.run("show", "--json", "--", bead))[0]


@pytest.fixture
def bd_repository(tmp_path):
    return BdRepository.create(tmp_path / "repository")
