"""The size of a worktree's uncommitted change."""

import os
from collections.abc import Callable
from pathlib import Path

from stalework.repository.files import UnreadableError
from stalework.repository.git import GitError, run_git
from stalework.repository.text import MEBIBYTE, read_text
from stalework.repository.work.facts import Uncommitted
from stalework.repository.work.graph import read_config

_MOST_NEW_FILES_READ = 200


def read_uncommitted(top: Path, is_work: Callable[[str], bool]) -> Uncommitted | None:
    """It takes three calls to git, none of which writes. Raises GitError."""
    options = ("--numstat", "-z", "--no-renames", "--no-ext-diff", "--no-textconv")
    changed = run_git(
        top, *_without_filters(top), "diff-index", *options, "--ignore-submodules", "HEAD", "--"
    )
    rows = (os.fsdecode(line).split("\t", 2) for line in changed.split(b"\0") if line)
    sizes = [
        (int(added.strip("-") or 0), int(removed.strip("-") or 0))
        for added, removed, path in rows
        if is_work(path) and (added, removed) != ("0", "0")
    ]
    listed = os.fsdecode(run_git(top, "ls-files", "-zo", "--exclude-standard")).split("\0")
    # A name that ends in a slash is another repository or worktree.
    new = [path for path in listed if path and not path.endswith("/") and is_work(path)]
    if not (sizes or new):
        return None
    written = sum(_lines(top, path) for path in new[:_MOST_NEW_FILES_READ])
    return Uncommitted(
        files=len(sizes) + len(new),
        added=written + sum(added for added, _ in sizes),
        removed=sum(removed for _, removed in sizes),
    )


def _without_filters(top: Path) -> list[str]:
    """To compare a file, git runs the filter that the repository's configuration names for it."""
    filters = {key.rpartition(".")[0] for key in read_config(top) if key.startswith("filter.")}
    if any("=" in name for name in filters):
        raise GitError("git has a filter that cannot be switched off")
    settings = ("clean=", "smudge=", "process=", "required=false")
    return [word for name in filters for each in settings for word in ("-c", f"{name}.{each}")]


def _lines(top: Path, path: str) -> int:
    try:
        return len(read_text(top, path, largest=MEBIBYTE).text.splitlines())
    except UnreadableError:
        return 0
