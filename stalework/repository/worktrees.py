"""The working trees of a repository, as git's own files list them. No program is run."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from stalework.repository.files import clean
from stalework.repository.git import find_top

_BRANCH = "ref: refs/heads/"
_LONGEST_POINTER = 8192


@dataclass(frozen=True)
class Worktree:
    path: Path
    """Where the project's root is in it: its top, unless the project is a folder below that."""
    branch: str = ""
    """Empty if no branch is checked out."""
    top: Path | None = None
    git_dir: Path | None = None
    """Where git keeps its HEAD and its index. None outside git."""


def list_worktrees(root: Path) -> list[Worktree]:
    """The given checkout, then the main one, then the others. One that is gone is left out."""
    top = find_top(root)
    own = _git_dir(top) if top else None
    if top is None or own is None:
        return [Worktree(root)]
    below = _real(root).relative_to(top)
    found = [Worktree(root, _branch(own), top, own)]
    for other, git_dir in _registered(common_dir(own)):
        # A folder that was removed and made again is no longer that worktree.
        if git_dir != own and _git_dir(other) == git_dir:
            found.append(Worktree(other / below, _branch(git_dir), other, git_dir))
    return found


def common_dir(git_dir: Path) -> Path:
    """The folder of the refs and objects that all worktrees share."""
    return _real(git_dir / _pointer(git_dir / "commondir"))


def _registered(common: Path) -> Iterator[tuple[Path, Path]]:
    yield common.parent, common
    with suppress(OSError):
        for git_dir in sorted((common / "worktrees").iterdir()):
            if marker := _pointer(git_dir / "gitdir"):
                yield _real(git_dir / marker).parent, git_dir


def _git_dir(top: Path) -> Path | None:
    written = _pointer(top / ".git").removeprefix("gitdir:").strip()
    git_dir = _real(top / (written or ".git"))
    return git_dir if _pointer(git_dir / "HEAD") else None


def _branch(git_dir: Path) -> str:
    head = _pointer(git_dir / "HEAD")
    # With the reftable format, HEAD names a branch that cannot exist.
    is_named = head.startswith(_BRANCH) and not head.endswith("/.invalid")
    return clean(head.removeprefix(_BRANCH)) if is_named else ""


def _pointer(path: Path) -> str:
    """The one line of a small file; empty if it is not a file that can be read."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return os.fsdecode(file.readline(_LONGEST_POINTER)).rstrip("\r\n").replace("\0", "")
    return ""


def _real(path: Path) -> Path:
    """Unlike `Path.resolve`, this does not raise on a loop of links."""
    return Path(os.path.realpath(path))
