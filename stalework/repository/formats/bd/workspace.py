"""Finds the `.beads` folder that `bd` would use in a checkout."""

import os
from dataclasses import dataclass
from pathlib import Path

from stalework.repository.files import UnreadableError, clean, inside
from stalework.repository.report import Report, quoted
from stalework.repository.text import read_text

FOLDER = ".beads"
METADATA = "metadata.json"
REDIRECT = "redirect"
EXPORTS = ("issues.jsonl", "beads.jsonl")
STORES = ("dolt", "embeddeddolt")
"""The folders in which `bd` keeps a database. Git never carries them to a clone or a worktree."""

_LONGEST_POINTER = 16 * 1024


class LostError(Exception):
    """Something says where the beads are, and they are not there."""

    def __init__(self, path: str, message: str) -> None:
        self.report = Report(path)
        self.report.add(message)


@dataclass(frozen=True)
class Workspace:
    root: Path
    """Where the search began. Paths are shown from here."""
    entrance: Path
    """The folder that was found, before any redirect."""
    folder: Path

    def has(self, *names: str) -> bool:
        return _has(self.folder, *names)

    def shown(self, name: str = "") -> str:
        return clean(os.path.relpath(self.folder / name, self.root))

    def path(self, name: str) -> Path:
        """Raises UnreadableError for a link that leads to other files of this machine."""
        return inside(self._fence, self.folder / name)

    def text(self, name: str) -> str:
        return read_text(self._fence, str(self.folder / name)).text

    @property
    def _fence(self) -> Path:
        return self.root if self.folder.is_relative_to(self.root) else self.folder


def find_workspace(root: Path, given: str = "") -> Workspace | None:
    """`given` is the value of BEADS_DIR. Raises LostError."""
    root = _real(root)
    if given:
        entrance = _real(root / given)
        if not _is_used(entrance):
            raise LostError(
                "BEADS_DIR", f"{entrance} holds no beads. Correct the variable, or unset it."
            )
    elif found := _search(root):
        entrance = _real(found)
        if entrance.name != FOLDER and not entrance.is_relative_to(found.parent):
            message = "Cannot be read: it leads out of the repository, and not to a .beads folder."
            raise LostError(os.path.relpath(found, root), message)
    else:
        return None
    return _redirected(Workspace(root, entrance, entrance))


def _search(root: Path) -> Path | None:
    """Upwards as far as the top of the checkout, and from a git worktree to the main one."""
    for place in (root, *root.parents):
        own = place / FOLDER
        if (shared := _shared_folder(place)) and not _has(own, REDIRECT, *STORES):
            return shared
        if _is_used(own):
            return own
        if os.path.lexists(own) and not os.access(own, os.R_OK | os.X_OK):
            message = "Cannot be read: it is a broken link, or not a folder that may be opened."
            raise LostError(os.path.relpath(own, root), message)
        if _has(place, ".git"):
            break
    return None


def _shared_folder(place: Path) -> Path | None:
    """The main checkout's folder, if `place` is a linked worktree. Its own is only git's copy."""
    try:
        private = place / _pointer(place, ".git").removeprefix("gitdir:").strip()
        common = _real(private / _pointer(private, "commondir"))
    except UnreadableError:
        return None
    shared = (common.parent if common.name == ".git" else common) / FOLDER
    return shared if _is_used(shared) else None


def _redirected(found: Workspace) -> Workspace:
    """Like `bd`, follow one redirect and never a second."""
    if not found.has(REDIRECT):
        return found
    try:
        written = _pointer(found.folder, REDIRECT)
    except UnreadableError as error:
        raise LostError(found.shown(REDIRECT), f"Cannot be read: {error}.") from error
    if not written:
        return found
    target = _real(found.folder.parent / clean(written).replace("\\", "/"))
    # The file may come from anyone's commit, so it must not open the rest of this machine.
    if target.name != FOLDER:
        fault = "is not a .beads folder"
    elif not _has(target, METADATA, *EXPORTS, *STORES):
        fault = "has no database and no export"
    else:
        return Workspace(found.root, found.entrance, target)
    message = f"Points to {quoted(written)}, which {fault}. Correct the path, or remove the file."
    raise LostError(found.shown(REDIRECT), message)


def _pointer(folder: Path, name: str) -> str:
    """The path in a small file: its first line that is neither blank nor a comment."""
    lines = map(str.strip, read_text(folder, name, largest=_LONGEST_POINTER).text.splitlines())
    return next((line for line in lines if line and not line.startswith("#")), "")


def _is_used(folder: Path) -> bool:
    """`bd` also keeps a `.beads` in the home folder, which belongs to no project."""
    return _has(folder, REDIRECT, METADATA, *EXPORTS, *STORES)


def _has(folder: Path, *names: str) -> bool:
    return any(os.path.lexists(folder / name) for name in names)


def _real(path: Path) -> Path:
    """Unlike `Path.resolve`, this does not raise on a loop of links."""
    return Path(os.path.realpath(path))
