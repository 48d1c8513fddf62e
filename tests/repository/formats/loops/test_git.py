"""Loops in clones and worktrees."""

import pytest

from stalework.repository.verdicts import is_dormant
from tests.support.git import Repository
from tests.support.loop_files import RALPH, ago, judged, prd, put, ralph

pytestmark = pytest.mark.usefixtures("clock")


@pytest.fixture
def main(tmp_path):
    return Repository.start(tmp_path / "main")


def commit(repository, path, text, age="0s"):
    put(repository.root, path, text)
    repository.git("add", "--", path)
    repository.git("commit", "-qm", "Work", at=ago(age).isoformat())


def places(root):
    return {key: (goal.goal_path, goal.current) for key, (goal, _) in judged(root).items()}


def test_a_fresh_clone_does_not_make_an_old_file_new(main, tmp_path):
    commit(main, "prd.json", prd("x."), "30d")
    main.commit("Later", at=ago("2h").isoformat())
    put(main.root, "prd.json", prd("x.").replace("\n", "\r\n"))
    main.git("clone", "-q", "--depth=1", f"file://{main.root}", tmp_path / "shallow")

    [(goal, verdict)] = judged(main.root).values()
    assert (verdict.cause, verdict.since) == ("quiet", ago("30d"))
    assert is_dormant(goal, ago("0s"))
    [(goal, verdict)] = judged(tmp_path / "shallow").values()
    assert (verdict.level, verdict.cause) == ("warning", "unknown")


def test_a_file_that_worktrees_share_is_one_goal_where_it_is_furthest(main, tmp_path):
    commit(main, "prd.json", prd("...", "earlier"), "9d")
    main.worktree(tmp_path / "old", "old")
    commit(main, "prd.json", prd("x..."), "1d")
    one, two = (main.worktree(tmp_path / name, name) for name in ("one", "two"))
    assert places(main.root) == {"prd.json": ("prd.json", 3)}

    commit(one, "prd.json", prd("xx.."))
    assert places(main.root) == {"prd.json": ("../one/prd.json", 2)}

    put(two.root, "prd.json", prd("x.xx"))
    assert places(two.root) == {"prd.json": ("../one/prd.json", 2), "prd.json@two": ("prd.json", 1)}


def test_only_content_outside_the_loops_own_file_is_a_change(main):
    def look():
        [(goal, verdict)] = judged(main.root).values()
        return goal.progress_mark, verdict.cause

    started = ago("1h").isoformat()
    put(main.root, "README.md", "line\n")
    commit(main, RALPH, ralph(9, started))
    main.git("config", "filter.trap.clean", "touch ran")
    put(main.root, ".git/info/attributes", "README.md filter=trap\n")
    first = look()
    assert first[1] == "stuck"

    put(main.root, "README.md", "line\n\n- Guidance from Stalework: Try again\n")
    put(main.root, "stalework-advice.md", "- Guidance from Stalework: Try again\n")
    put(main.root, ".claude/settings.local.json", "{}")
    assert look() == first

    put(main.root, "new.py", "pass")
    assert look()[0] != first[0]
    assert look()[1] == ""
    assert not (main.root / "ran").exists()
