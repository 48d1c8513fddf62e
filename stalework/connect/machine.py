"""This machine's private folder, and the file in it that lists the connected checkouts."""

import os
import secrets
import tempfile
from pathlib import Path

import msgspec
import platformdirs

from stalework.connect import hook_checkouts
from stalework.connect.wire import Allowance


class Checkout(msgspec.Struct, kw_only=True):
    id: str = msgspec.field(default_factory=lambda: secrets.token_hex(8))
    """Names its events and their numbers on disk. It lasts as long as the server's machine."""
    root: str
    """The real path of the folder that is synced."""
    git_dir: str
    """From `hook_checkouts.git_dir_of`. It covers every worktree. Empty outside git."""
    project: str
    url: str = ""
    home: str = ""
    """Without a `url`: the Stalework home whose `base_url` file names the local site."""
    token: str
    allow: list[Allowance] = []
    write: bool = False
    programs: dict[str, str] = {}
    """The absolute path of each connected agent program, by its name."""
    path: str = ""
    """The PATH with which those programs, git and `bd` are run."""

    def covers(self, folder: str | Path) -> bool:
        return hook_checkouts.covers(self.root, self.git_dir, str(folder))

    def server_url(self) -> str:
        """Empty while the local site has never been served."""
        if self.url:
            return self.url
        try:
            return (Path(self.home) / "base_url").read_text(encoding="utf-8").strip()
        except FileNotFoundError:
            return ""


class _Stored(msgspec.Struct):
    checkouts: list[Checkout]


def folder() -> Path:
    """Hooks are given it on their command line, since an agent may not pass variables on."""
    return platformdirs.user_state_path("stalework") / "machine"


def load(machine_folder: Path) -> list[Checkout]:
    try:
        stored = (machine_folder / hook_checkouts.CHECKOUTS_FILE).read_bytes()
    except FileNotFoundError:
        return []
    return msgspec.json.decode(stored, type=_Stored).checkouts


def find(checkouts: list[Checkout], folder: Path) -> Checkout | None:
    """As the hook chooses: of two that cover `folder`, the one whose root is nearer."""
    return max(
        (each for each in checkouts if each.covers(folder)),
        key=lambda each: folder.is_relative_to(each.root) * len(each.root),
        default=None,
    )


def save(machine_folder: Path, checkouts: list[Checkout]) -> None:
    machine_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    machine_folder.chmod(0o700)
    stored = msgspec.json.format(msgspec.json.encode(_Stored(checkouts)))
    write_privately(machine_folder / hook_checkouts.CHECKOUTS_FILE, stored)


def write_privately(path: Path, content: bytes) -> None:
    """Only its owner can read the file, and a reader finds the old content or the new."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
