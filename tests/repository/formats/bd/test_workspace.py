"""Beads are found where `bd` finds them."""

import json
import shutil
import subprocess

import pytest

from stalework.repository.beads import read_beads
from stalework.repository.formats.bd.source import find_source
from stalework.repository.formats.bd.write import reassign
from tests.support import bd as real_bd
from tests.support.bd import decide, record, stand_in_for_bd, write_export
from tests.support.commands import run

bd_repository = real_bd.bd_repository


def git(root, *arguments):
    who = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    subprocess.run(["git", *who, *arguments], cwd=root, check=True, capture_output=True)


def add_worktree(root, place):
    git(root, "commit", "--allow-empty", "-m", "Start")
    git(root, "worktree", "add", place)
    return place


def redirect(root, written):
    (root / ".beads").mkdir(parents=True, exist_ok=True)
    (root / ".beads/redirect").write_text(written, encoding="utf-8")
    return root


def describe(root, **metadata):
    (root / ".beads").mkdir(exist_ok=True)
    (root / ".beads/metadata.json").write_text(json.dumps(metadata))


def ids(root, **environment):
    return [bead.id for bead in read_beads(root, environment=environment).items]


def complaint(root, **environment):
    reading = read_beads(root, environment=environment)
    assert (reading.state, reading.items, reading.complete) == ("unreadable", [], False)
    return str(reading.problems[0])


@pytest.mark.parametrize(
    "written",
    [
        "../main/.beads",
        "\ufeff# shared\r\n\r\n ../main/.beads/ \r\n",
        "..\\main\\.beads",
        "{}/main/.beads",
    ],
)
def test_a_redirect_is_followed_past_the_old_copy(tmp_path, written):
    write_export(tmp_path / "main", record("new-1"))
    write_export(tmp_path / "work", record("old-1"))
    work = redirect(tmp_path / "work", written.format(tmp_path))
    assert (ids(work), read_beads(work).origin) == (["new-1"], "../main/.beads/issues.jsonl")


def test_a_second_redirect_is_not_followed(tmp_path):
    write_export(tmp_path / "second", record("second-1"))
    write_export(tmp_path / "third", record("third-1"))
    redirect(tmp_path / "second", "../third/.beads")
    assert ids(redirect(tmp_path / "first", "../second/.beads")) == ["second-1"]


@pytest.mark.parametrize("written", ["../gone/.beads", "../notes", "../linked/.beads", "a\x00b"])
def test_a_redirect_to_anything_else_is_a_problem(tmp_path, written):
    write_export(tmp_path / "work", record("old-1"))
    write_export(tmp_path, record()).parent.rename(tmp_path / "notes")
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked/.beads").symlink_to(tmp_path / "notes")
    assert complaint(redirect(tmp_path / "work", written)).startswith(".beads/redirect: ")


def test_a_redirect_yields_no_file_outside_its_folder(tmp_path):
    (tmp_path / "main/.beads").mkdir(parents=True)
    notes = write_export(tmp_path / "main/notes", record())
    (tmp_path / "main/.beads/issues.jsonl").symlink_to(notes)
    describe(tmp_path / "main", jsonl_export="../notes/.beads/issues.jsonl")
    reading = read_beads(redirect(tmp_path / "work", "../main/.beads"))
    assert reading.items == []
    assert "not a file's name" in reading.problems[0].message
    assert "leads out" in reading.problems[1].message


def test_the_search_goes_up_but_not_out_of_a_checkout(tmp_path):
    write_export(tmp_path, record())
    (deep := tmp_path / "inner/src").mkdir(parents=True)
    assert ids(deep) == ["app-1"]
    git(deep.parent, "init")
    assert read_beads(deep).state == "absent"


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_worktree_shares_the_main_checkouts_beads(tmp_path, is_committed):
    write_export(main := tmp_path / "main", record("old-1"))
    git(main, "init")
    if is_committed:
        git(main, "add", ".")
    (deep := add_worktree(main, tmp_path / "work") / "src").mkdir()
    write_export(main, record("new-1"))
    assert ids(deep) == ids(deep.parent) == ["new-1"]


@pytest.mark.parametrize("command", ["check", "list --stale 1h"])
def test_commands_honour_beads_dir(tmp_path, monkeypatch, command):
    write_export(tmp_path / "work", record("old-1"))
    write_export(tmp_path, record("new-1")).parent.rename(tmp_path / "tracker")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BEADS_DIR", "tracker")
    printed = run(f"{command} work").stdout
    assert ("new-1" in printed, "old-1" in printed) == (True, False)
    monkeypatch.setenv("BEADS_DIR", "typo")
    result = run(f"{command} work")
    assert (result.exit_code, "BEADS_DIR" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("metadata", "is_database"),
    [
        ({}, True),
        ({"database": "dolt"}, True),
        ({"database": "beads.db", "dolt_mode": "server"}, True),
        ({"database": "beads.db", "jsonl_export": "issues.jsonl"}, False),
    ],
)
def test_no_backend_means_dolt_unless_sqlite_left_it(tmp_path, monkeypatch, metadata, is_database):
    stand_in_for_bd(monkeypatch, tmp_path, "")
    write_export(tmp_path, record())
    describe(tmp_path, **metadata)
    assert bool(find_source(tmp_path).tracker) == is_database


@pytest.mark.parametrize("newer", ["issues.jsonl", "beads.jsonl", "tasks.jsonl"])
def test_of_several_exports_the_newest_row_counts(tmp_path, newer):
    for name in ("issues.jsonl", "beads.jsonl", "tasks.jsonl"):
        write_export(tmp_path, record(), name=name)
    write_export(tmp_path, record(status="closed", updated_at="2026-02-01T00:00:00Z"), name=newer)
    describe(tmp_path, database="beads.db", jsonl_export="tasks.jsonl")
    checked, listed = run(f"check {tmp_path}"), run(f"list {tmp_path} --stale 1h")
    assert (checked.stdout, listed.stdout) == ("Nothing is stale.\n", "")
    for result in (checked, listed):
        assert (result.exit_code, result.stderr.count("Another export")) == (0, 2)


class TestWithADatabase:
    @pytest.mark.parametrize("way", ["subfolder", "worktree", "redirect", "no backend"])
    def test_it_is_read_and_written_from_elsewhere(self, bd_repository, tmp_path, way):
        bead, place = bd_repository.add(holder="Ann"), bd_repository.root
        if way == "subfolder":
            (place := place / "src").mkdir()
        elif way == "worktree":
            git(place, "add", ".")
            place = add_worktree(place, tmp_path / "work")
        elif way == "redirect":
            place = redirect(tmp_path / "work", "../repository/.beads")
        else:
            metadata = json.loads((place / ".beads/metadata.json").read_text())
            describe(place, **{key: metadata[key] for key in metadata.keys() - {"backend"}})
        assert ids(place) == [bead]
        assert reassign(place, decide(bd_repository, bead), write=True)[0] == "written"
        assert bd_repository.show(bead)["assignee"] == "Bob"

    def test_an_empty_one_beside_a_full_export_is_a_problem(self, bd_repository):
        root = bd_repository.root
        empty = read_beads(root)
        assert (empty.state, empty.problems, empty.fingerprint) == ("read", [], "")
        write_export(root, record())
        assert "database is empty" in complaint(root)
        assert "STALEWORK_READ_EXPORT=1" in complaint(root)
        assert run(f"list {root}").exit_code == 2
        assert reassign(root, real_bd.EDIT, write=True)[0] == "waiting"

    def test_a_fresh_clone_can_be_told_to_read_the_export(self, bd_repository, monkeypatch):
        root = bd_repository.root
        metadata = json.loads((root / ".beads/metadata.json").read_text())
        shutil.rmtree(root / ".beads")
        describe(root, **metadata | {"dolt_database": "never_made"})
        write_export(root, record())
        assert "bd bootstrap" in complaint(root)
        assert "STALEWORK_READ_EXPORT=1" in complaint(root)
        monkeypatch.setenv("STALEWORK_READ_EXPORT", "1")
        result = run(f"check {root}")
        assert (result.exit_code, "app-1" in result.stdout) == (1, True)
        assert "may be out of date" in result.stderr
