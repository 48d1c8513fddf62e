"""Which connected checkout a folder belongs to. The hook imports this, so it imports little."""

import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CHECKOUTS_FILE = "checkouts.json"


def git_dir_of(folder: str) -> str:
    """The git directory that all worktrees of the repository around `folder` share, or ""."""
    folder = os.path.realpath(folder)
    while not os.path.exists(marker := os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return ""
    if os.path.isfile(marker):
        marker = os.path.join(folder, _text(marker).removeprefix("gitdir: "))
    if os.path.isfile(common := os.path.join(marker, "commondir")):
        marker = os.path.join(marker, _text(common))
    return os.path.realpath(marker)


def covers(root: str, git_dir: str, folder: str) -> bool:
    """Worktrees and submodules are covered. Another repository that lies below `root` is not."""
    found = git_dir_of(folder)
    if git_dir and found:
        return found == git_dir or found.startswith(os.path.join(git_dir, "modules", ""))
    is_below = is_inside(os.path.realpath(folder), root)
    return is_below and (not found or found == git_dir_of(root))


def is_inside(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def find(machine_folder: str, folder: str) -> "dict[str, Any] | None":
    """The stored checkout that covers `folder`. Of two, the one whose root is nearer."""
    with open(os.path.join(machine_folder, CHECKOUTS_FILE), "rb") as file:
        stored = json.load(file)["checkouts"]
    covering = [each for each in stored if covers(each["root"], each["git_dir"], folder)]
    real = os.path.realpath(folder)
    return max(
        covering, key=lambda each: is_inside(real, each["root"]) * len(each["root"]), default=None
    )


def _text(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read(8192)).rstrip("\r\n")
