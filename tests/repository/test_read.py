import os
import subprocess
import time
from datetime import UTC, datetime

import pytest
import time_machine

from stalework.repository.read import read_repository
from stalework.repository.text import LARGEST_FILE
from stalework.repository.times import parse_time
from tests.support.checkout import GOAL, GOAL_PATH, INDEX, SPEC, SPEC_PATH, Checkout
from tests.support.programs import require

COMMITTED = datetime(2026, 1, 5, 12, tzinfo=UTC)


def git(root, *arguments):
    require("git")
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), COMMITTED.isoformat())
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    environment = os.environ | dates | {"GIT_CONFIG_GLOBAL": os.devnull}
    subprocess.run(["git", *identity, *arguments], cwd=root, env=environment, check=True)


def commit(root):
    git(root, "init", "-q", "-b", "trunk")
    git(root, "add", ".")
    git(root, "commit", "-qm", "Start")


def states(snapshot):
    return [part.reading.state for part in snapshot.parts if not part.is_unused]


def test_a_missing_folder_is_an_error(tmp_path):
    assert "no such file" in read_repository(tmp_path / "gone").error


def test_an_empty_folder_has_no_sources_and_no_problems(tmp_path):
    snapshot = read_repository(tmp_path)
    assert (states(snapshot), snapshot.problems, snapshot.settings) == (["absent"] * 3, [], {})


def test_only_a_source_that_changed_is_read_again(tmp_path):
    checkout = Checkout(tmp_path, spec=SPEC, index=INDEX)
    checkout.put(GOAL_PATH, GOAL)
    with time_machine.travel(time.time() + 60):
        first = read_repository(tmp_path)
        known = {name: reading.fingerprint for name, reading in first.readings.items()}
        assert states(read_repository(tmp_path, known=known))[1:] == ["unchanged", "unchanged"]
        checkout.put(SPEC_PATH, f"{SPEC}More")
        assert states(read_repository(tmp_path, known=known))[1:] == ["read", "unchanged"]


def test_a_file_that_just_changed_has_no_fingerprint(tmp_path):
    Checkout(tmp_path, spec=SPEC)
    with time_machine.travel((tmp_path / SPEC_PATH).stat().st_ctime + 1, tick=False):
        assert read_repository(tmp_path).specs.fingerprint == ""


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.symlink_to(path.parents[3] / "outside.md"), "leads out"),
        (lambda path: path.symlink_to(path), "loop"),
        (lambda path: path.symlink_to("gone.md"), "no such file"),
        (os.mkfifo, "not a regular file"),
        (lambda path: path.write_bytes(b"x" * (LARGEST_FILE + 1)), "limit of 8 MiB"),
        (lambda path: path.write_bytes(b"x\n" * 100_001), "100,000 lines"),
        (lambda path: path.write_text("\n" + "x " * 100_001), "line 2 has 200,002 characters"),
    ],
)
def test_a_source_is_unreadable_only_when_none_of_its_files_can_be_read(tmp_path, make, cause):
    (tmp_path / "outside.md").write_text(SPEC)
    checkout = Checkout(tmp_path / "repository")
    (checkout.root / "specs/bad").mkdir(parents=True)
    make(checkout.root / "specs/bad/spec.md")
    (problem,) = checkout.specs().problems
    assert (problem.path, cause in problem.message) == ("specs/bad/spec.md", True)
    assert checkout.specs().state == "unreadable"
    checkout.put(SPEC_PATH, SPEC)
    assert checkout.specs().state == "read"


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\r"), ("utf-16", "\r\n")])
def test_a_marker_is_as_old_as_its_commit_whatever_was_edited_since(tmp_path, encoding, ending):
    checkout = Checkout(tmp_path, spec=SPEC.replace("\n", ending).encode(encoding))
    commit(tmp_path)
    checkout.put(SPEC_PATH, "[NEEDS CLARIFICATION: New?]\n" + SPEC.replace("end after", "last"))
    snapshot = read_repository(tmp_path)
    assert [gap.first_seen_at for gap in snapshot.specs.items[0].gaps] == [None, COMMITTED]
    assert (snapshot.checkout.branch, snapshot.checkout.committed_at) == ("trunk", COMMITTED)


def test_git_runs_no_program_that_the_repository_names(tmp_path):
    checkout = Checkout(tmp_path, spec=SPEC)
    checkout.put(".gitattributes", "*.md diff=own filter=own\n")
    commit(tmp_path)
    for key in ("diff.own.textconv", "filter.own.clean", "core.fsmonitor", "core.pager"):
        git(tmp_path, "config", key, "touch ran; cat")
    checkout.put(SPEC_PATH, f"{SPEC}More")
    assert read_repository(tmp_path).specs.items[0].gaps[0].first_seen_at == COMMITTED
    assert not (tmp_path / "ran").exists()


def test_without_git_markers_have_no_age(tmp_path, monkeypatch):
    Checkout(tmp_path, spec=SPEC)
    commit(tmp_path)
    monkeypatch.setenv("PATH", "")
    snapshot = read_repository(tmp_path)
    assert (snapshot.checkout.commit, snapshot.specs.items[0].gaps[0].first_seen_at) == ("", None)


@pytest.mark.parametrize(
    "text", ["2026-01-05T12:00:00.000000001Z", "2026-01-05T04:00:00-08:00", " 2026-01-05 12:00 UTC"]
)
def test_times_are_read_as_utc(text):
    assert parse_time(text) == COMMITTED


@pytest.mark.parametrize("text", ["0001-01-01T00:00:00+01:00", "9999-12-31", "yesterday", ""])
def test_a_time_that_cannot_be_calculated_with_is_refused(text):
    with pytest.raises(ValueError, match=r"out of range|not a time"):
        parse_time(text)
