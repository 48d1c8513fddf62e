import shutil

from stalework.repository.worktrees import list_worktrees
from tests.support.git import Repository


def listed(root):
    return [(each.path, each.branch) for each in list_worktrees(root)]


def test_the_given_checkout_comes_first_and_lost_worktrees_are_left_out(tmp_path, monkeypatch):
    main, fix, loose = tmp_path / "shop", tmp_path / "fix it", tmp_path / "loose"
    repository = Repository.start(main)
    repository.worktree(fix, "fix/app-1")
    repository.worktree(loose)
    for name in ("gone", "reused"):
        shutil.rmtree(repository.worktree(tmp_path / name, name).root)
    Repository.start(tmp_path / "reused")
    (main / "web").mkdir()
    monkeypatch.setenv("PATH", "")

    assert listed(main) == [(main, "main"), (fix, "fix/app-1"), (loose, "")]
    assert listed(fix) == [(fix, "fix/app-1"), (main, "main"), (loose, "")]
    assert listed(main / "web")[:2] == [(main / "web", "main"), (fix / "web", "fix/app-1")]


def test_a_folder_outside_git_is_its_only_worktree(tmp_path):
    assert listed(tmp_path) == [(tmp_path, "")]
    (tmp_path / ".git").write_bytes(b"gitdir: \0\xff")
    assert listed(tmp_path) == [(tmp_path, "")]
