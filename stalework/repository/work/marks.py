"""Tells whether anything has moved in a clone, without running git."""

import hashlib
import os
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path

from stalework.repository.files import fingerprint
from stalework.repository.worktrees import Worktree, common_dir, read_lines

MOST_FILES = 50_000
"""Asking git is cheaper than looking at more."""
_NEVER_WORK = frozenset({".git", ".venv", "__pycache__", "node_modules"})
_WHOLE_FILES = ("packed-refs", "config", "shallow", "reftable/tables.list")


def refs_mark(worktrees: Sequence[Worktree]) -> str:
    """Changes with every commit, fetch, push and checkout."""
    if not (git_dir := worktrees[0].git_dir):
        return ""
    common = common_dir(git_dir)
    files = [common / name for name in _WHOLE_FILES]
    for kind in ("heads", "remotes"):
        for folder, _, names in os.walk(common / "refs" / kind):
            files += [Path(folder, name) for name in names]
    files += [each.git_dir / "reftable/tables.list" for each in worktrees if each.git_dir]
    return digest(worktrees, [(file, read_lines(file)) for file in sorted(files)])


def files_mark(worktree: Worktree, skipped: Collection[str]) -> str:
    """Changes with every edit in it. Empty when that cannot be promised."""
    files = sorted(islice(_files(worktree.top or worktree.path, skipped), MOST_FILES))
    return fingerprint(files) if len(files) < MOST_FILES else ""


def digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()


def _files(top: Path, skipped: Collection[str]) -> Iterator[str]:
    for folder, below, names in os.walk(top):
        is_nested = folder != str(top) and ".git" in (*names, *below)
        below[:] = [] if is_nested else {*below}.difference(_NEVER_WORK, skipped)
        yield from () if is_nested else (f"{folder}/{name}" for name in names)
