import json
from datetime import timedelta

import pytest

from stalework.repository.formats.base import Visit
from stalework.repository.formats.bd.format import Bd
from tests.support.bd import record


class Database:
    """Dolt's files, and a `bd` that counts its exports."""

    def __init__(self, root):
        self.root, self.known, self.folder = root, "", root / ".beads"
        self.folder.mkdir()
        (root / "bd").write_text(f"#!/bin/sh\ncd {root}\necho >> exports\n. ./also\ncat rows\n")
        (root / "bd").chmod(0o755)
        (root / "also").touch()
        self.keep_in("embedded", "embeddeddolt")

    def keep_in(self, mode, store):
        (self.folder / "metadata.json").write_text(json.dumps({"dolt_mode": mode}))
        self.manifest = self.folder / store / "app/.dolt/noms/manifest"
        self.manifest.parent.mkdir(parents=True, exist_ok=True)
        self.write("Ann")

    def write(self, assignee):
        (self.root / "rows").write_text(json.dumps(record(assignee=assignee)) + "\n")
        self.manifest.write_text(f"root {assignee}")

    def exports_in(self, reads):
        (self.root / "exports").write_text("")
        for _ in range(reads):
            self.reading = Bd().read(Visit(self.root, self.known))
            self.known = self.reading.fingerprint
        return (self.root / "exports").stat().st_size


@pytest.fixture
def database(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")
    for name in ("HOST", "PORT"):
        monkeypatch.delenv(f"BEADS_DOLT_SERVER_{name}", raising=False)
    return Database(tmp_path)


def test_it_is_exported_once_for_each_change(database):
    assert database.exports_in(3) == 1
    database.write("Bob")
    assert database.exports_in(1) == 1
    assert database.reading.items[0].assignee == "Bob"
    assert database.exports_in(3) == 0


@pytest.mark.parametrize("hours", [1, -1])
def test_its_files_are_believed_for_an_hour(database, clock, hours):
    database.exports_in(1)
    clock.shift(timedelta(hours=hours))
    assert database.exports_in(3) == 1


def test_files_that_may_be_a_leftover_spare_nothing(database, monkeypatch):
    database.keep_in("server", "dolt")
    assert database.exports_in(3) == 3
    (database.folder / "dolt-server.pid").write_text("1")
    assert database.exports_in(3) == 1
    monkeypatch.setenv("BEADS_DOLT_SERVER_HOST", "127.0.0.1")
    assert database.exports_in(3) == 3


@pytest.mark.parametrize(
    ("name", "text", "exports"),
    [
        ("config.yaml", "dolt.shared-server: true", 3),
        ("config.yaml", "dolt:\n  host: 127.0.0.1", 3),
        ("config.yaml", "# dolt.shared-server: true\nexport: true", 1),
        ("metadata.json", '{"dolt_mode": "embedded", "dolt_server_port": 3308}', 3),
        ("metadata.json", '{"dolt_mode": "embedded", "dolt_data_dir": "../elsewhere"}', 3),
    ],
)
def test_nor_do_those_of_a_database_that_has_moved(database, name, text, exports):
    (database.folder / name).write_text(text)
    assert database.exports_in(3) == exports


def test_a_write_ahead_of_a_journals_zeros_is_seen(database):
    journal = database.manifest.with_name("v" * 32)
    for record_ in (b"first", b"later"):
        journal.write_bytes(record_.ljust(3 * 2**20, b"\0"))
        assert database.exports_in(2) == 1


def test_a_write_during_an_export_is_read_next(database):
    database.exports_in(1)
    database.manifest.write_text("no bead changed")
    (database.root / "also").write_text(f"echo later >> {database.manifest}")
    database.exports_in(1)
    (database.root / "also").write_text("")
    (database.root / "rows").write_text(json.dumps(record(assignee="Bob")))
    database.exports_in(1)
    assert database.reading.items[0].assignee == "Bob"


def test_an_export_that_itself_writes_calls_for_no_endless_more(database):
    (database.root / "also").write_text(f"echo opened >> {database.manifest}")
    assert database.exports_in(6) == 2
    database.write("Bob")
    database.exports_in(1)
    assert database.reading.items[0].assignee == "Bob"
