import json

import pytest

from stalework.models import Project
from stalework.queries.projects.replays import kept_replay
from tests.support.commands import either, local, remote, run  # noqa: F401
from tests.support.history import EXPORT, History, at, hasty_history, lines, row


@pytest.fixture
def history(tmp_path):
    return History.start(tmp_path / "app")


def replayed(root):
    """The counts at 1h, and what was said on standard error."""
    result = run(f"replay {root} --json")
    assert result.exit_code == 0
    found = json.loads(result.stdout)["thresholds"][1]
    return (found["escalations"], found["needless"], found["long"]), result.stderr


def test_it_prints_each_threshold_and_the_suggestion(tmp_path):
    hasty_history(tmp_path)
    found = json.loads(run(f"replay {tmp_path} --json").stdout)
    assert found["suggested"] == "2h"
    assert found["thresholds"] == [
        {"threshold": threshold, "escalations": count, "needless": count, "long": 0}
        for threshold, count in {"30m": 12, "1h": 12, "2h": 0, "4h": 0, "8h": 0}.items()
    ]
    text = " ".join(run(f"replay {tmp_path}").stdout.split())
    assert "12 beads through 2 committed versions" in text
    assert "1h 12 12 100% 0" in text
    assert "set patrol.escalation_threshold to 2h" in text


def test_times_are_the_beads_own_and_end_at_the_last_commit(history):
    talk = {"Amber": 1, "stalework": 1.75}.items()
    comments = [{"author": who, "created_at": at(hours).isoformat()} for who, hours in talk]
    history.save(5, lines(row("late", 0), row("talk", 0), row("left", 0)))
    history.save(
        6,
        lines(
            row("late", 5, "closed", closed_at=at(1.5).isoformat()),
            row("talk", 2.5, "closed", comments=comments),
            row("left", 0),
        ),
    )
    assert replayed(history.root) == ((3, 2, 0), "")
    history.record(25)
    (history.root / EXPORT).write_text(lines(row("uncommitted", 0)))
    assert replayed(history.root) == ((3, 2, 1), "")


def test_an_export_is_followed_through_a_new_name_until_it_is_removed(history):
    history.save(0, lines(row("a", 0), row("b", 0)), ".beads/app.jsonl")
    history.save(0, lines(row("copy", 0)), ".beads/beads.left.jsonl")
    history.git("mv", ".beads/app.jsonl", EXPORT)
    history.record(1)
    history.save(3, lines(row("a", 1.5, "closed"), row("b", 0)))
    history.git("rm", "-r", ".beads")
    history.record(10)
    history.record(100)
    assert replayed(history.root) == ((2, 1, 0), "")


def test_both_sides_of_a_merge_count_once_even_with_its_conflict_committed(history):
    history.save(0, lines(row("a", 0)))
    history.git("checkout", "-qb", "side")
    history.save(2, lines(row("a", 1.5)))
    history.git("checkout", "-q", "main")
    history.save(3, lines(row("a", 3)))
    history.git("merge", "-s", "ours", "--no-commit", "side")
    history.save(5, f"<<<<<<< HEAD\n{lines(row('a', 3))}=======\n{lines(row('a', 4.5))}>>>>>>> s\n")
    assert replayed(history.root) == ((3, 3, 0), "")


SAVED = {
    "bom and crlf": lambda *rows: lines(*rows).replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda *rows: lines(*rows).encode("utf-16"),
    "array": lambda *rows: json.dumps(rows, indent=2),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_an_export_is_read_however_it_was_saved(history, save):
    history.save(0, save(row("a", 0)))
    history.save(2, save(row("a", 1.5, "closed")))
    assert replayed(history.root) == ((1, 1, 0), "")


def test_a_damaged_version_costs_only_its_bad_lines(history):
    history.save(0, lines(row("a", 0)) + '{"id": "b", "sta')
    history.save(1, b"\0" * 100)
    history.save(2, lines(row("a", 1.5, "closed")))
    counts, said = replayed(history.root)
    assert counts == (1, 1, 0)
    assert "passed over in 2 of 3 versions" in said


@pytest.mark.parametrize(
    ("option", "said"),
    [("--depth=1", "git fetch --unshallow"), ("--filter=blob:none", "use a full one")],
)
def test_a_clone_without_the_whole_history_says_so(tmp_path, option, said):
    history = hasty_history(tmp_path / "app")
    history.git("config", "uploadpack.allowFilter", "true")
    history.git("clone", "-q", option, history.root.as_uri(), tmp_path / "clone")
    result = run(f"replay {tmp_path / 'clone'}")
    assert said in result.stderr
    assert "is the lowest" not in result.stdout


def test_without_a_repository_it_fails_and_without_commits_it_has_too_little(tmp_path):
    result = run(f"replay {tmp_path}")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "is not in a git repository" in result.stderr

    History(tmp_path).git("init")
    result = run(f"replay {tmp_path} --json")
    assert (result.exit_code, json.loads(result.stdout)["suggested"]) == (0, None)
    assert "No export has been committed" in result.stderr


@pytest.mark.usefixtures("either")
def test_it_is_sent_to_a_project(tmp_path):
    hasty_history(tmp_path / "app")
    assert run(f"replay {tmp_path / 'app'} --send shop").exit_code == 0
    assert kept_replay(Project.objects.get()).done.replay.suggested == "2h"
