"""The working trees of a repository, as git's own files list them. No program is run."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from stalework.repository.files import clean
from stalework.repository.git import find_top

_BRANCH = "ref: refs/heads/"
_HASH = re.compile(r"[0-9a-f]{40,64}")


@dataclass(frozen=True)
class Worktree:
    path: Path
    """Where the project's root is in it: its top, unless the project is a folder below that."""
    branch: str = ""
    """Empty if no branch is checked out."""
    top: Path | None = None
    git_dir: Path | None = None
    """Where git keeps its HEAD and its index. None outside git."""
    detached: str = ""
    """The commit that is checked out, if no branch is."""
    is_main: bool = False


def list_worktrees(root: Path) -> list[Worktree]:
    """The given checkout, then the main one, then the others. One that is gone is left out."""
    top = find_top(root)
    own = _git_dir(top) if top else None
    if top is None or own is None:
        return [Worktree(root)]
    below = _real(root).relative_to(top)
    found = [_worktree(root, top, own)]
    for other, git_dir in _registered(common_dir(own)):
        # A folder that was removed and made again is no longer that worktree.
        if git_dir != own and _git_dir(other) == git_dir:
            found.append(_worktree(other / below, other, git_dir))
    return found


def common_dir(git_dir: Path) -> Path:
    """The folder of the refs and objects that all worktrees share."""
    return _real(git_dir / _pointer(git_dir / "commondir"))


def made_on(worktree: Worktree, branch: str) -> set[str]:
    """The commits that were made on a local branch, as far as git has noted them."""
    noted = (
        read_lines(common_dir(worktree.git_dir) / "logs/refs/heads" / branch)
        if worktree.git_dir
        else []
    )
    return {line.split()[1] for line in noted if " " in line and "\tcommit" in line}


def read_lines(path: Path) -> list[str]:
    """Of one of git's own files; none if it is not a file that can be read."""
    with suppress(OSError, ValueError):
        if path.is_file():
            return [os.fsdecode(line) for line in path.read_bytes().splitlines()]
    return []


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


def _worktree(path: Path, top: Path, git_dir: Path) -> Worktree:
    head = _pointer(git_dir / "HEAD")
    # With the reftable format, HEAD names a branch that cannot exist.
    is_named = head.startswith(_BRANCH) and not head.endswith("/.invalid")
    branch = clean(head.removeprefix(_BRANCH)) if is_named else ""
    detached = head if _HASH.fullmatch(head) else ""
    return Worktree(path, branch, top, git_dir, detached, git_dir == common_dir(git_dir))


def _pointer(path: Path) -> str:
    return next(iter(read_lines(path)), "").replace("\0", "")


def _real(path: Path) -> Path:
    """Unlike `Path.resolve`, this does not raise on a loop of links."""
    return Path(os.path.realpath(path))
