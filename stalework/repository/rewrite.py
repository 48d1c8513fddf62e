"""Replaces files atomically, unless someone else changed them meanwhile."""

import os
import stat
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from uuid import uuid4

from stalework.repository.decoding import TextFile
from stalework.repository.files import UnreadableError, inside
from stalework.repository.text import read_text

DRAFT_SUFFIX = ".stalework-draft"
ABANDONED_SECONDS = 60


class EditRefusedError(Exception):
    """The edit no longer fits the source. The message is the reason."""


class NotNowError(Exception):
    """The edit cannot be made now, but a later try may work. The message is the reason."""


@dataclass(frozen=True)
class Rewrite:
    path: Path
    before: bytes | None
    """None for a new file."""
    after: bytes
    keeps_time: bool = False
    """For a file whose modification time says when someone else last worked."""


@dataclass(frozen=True)
class Target:
    """A file that an edit is about, as it was read."""

    path: Path
    file: TextFile | None

    def rewrites(self, text: str) -> list[Rewrite]:
        """What it takes to make the file hold `text`: one rewrite, or none."""
        if self.file is None:
            return [Rewrite(self.path, None, text.encode())]
        if text == self.file.text:
            return []
        return [Rewrite(self.path, self.file.encode(self.file.text), self.file.encode(text))]


def open_target(root: Path, relative: str) -> Target:
    try:
        path = inside(root, relative)
    except UnreadableError as error:
        failure = NotNowError if isinstance(error.__cause__, OSError) else EditRefusedError
        raise failure(f"{relative} is not written: {error}.") from error
    in_git_folder = ".git" in path.relative_to(root.resolve()).parts
    if in_git_folder or path.suffix != PurePosixPath(relative).suffix:
        raise EditRefusedError(f"{relative} is not written: it leads to another kind of file.")
    try:
        return Target(path, read_text(root, relative) if path.exists() else None)
    except UnreadableError as error:
        raise NotNowError(f"{relative} cannot be read: {error}.") from error


def commit(rewrites: Sequence[Rewrite]) -> None:
    """Draft every file before any is replaced, so that a full disk changes none of them."""
    drafts = [r.path.with_name(f".{uuid4().hex}{DRAFT_SUFFIX}") for r in rewrites]
    try:
        for rewrite, draft in zip(rewrites, drafts, strict=True):
            _write_draft(rewrite, draft)
        for rewrite in rewrites:
            if (rewrite.path.read_bytes() if rewrite.path.exists() else None) != rewrite.before:
                raise NotNowError(f"{rewrite.path.name} changed while it was being written.")
        for rewrite, draft in zip(rewrites, drafts, strict=True):
            draft.replace(rewrite.path)
    finally:
        for draft in drafts:
            with suppress(OSError):
                draft.unlink()


def _write_draft(rewrite: Rewrite, draft: Path) -> None:
    draft.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_drafts(draft.parent)
    with draft.open("xb") as file:
        if rewrite.before is not None:
            _copy_access(rewrite.path, draft)
        file.write(rewrite.after)
        file.flush()
        os.fsync(file.fileno())
    if rewrite.keeps_time and rewrite.before is not None:
        found = rewrite.path.stat()
        os.utime(draft, ns=(found.st_atime_ns, found.st_mtime_ns))


def _copy_access(original: Path, draft: Path) -> None:
    found = original.stat()
    if hasattr(os, "chown"):
        with suppress(PermissionError):
            os.chown(draft, found.st_uid, found.st_gid)
    draft.chmod(stat.S_IMODE(found.st_mode))


def _remove_abandoned_drafts(folder: Path) -> None:
    """A process that was killed while writing leaves its draft behind."""
    for draft in folder.glob(f".*{DRAFT_SUFFIX}"):
        with suppress(OSError):
            if time.time() - draft.lstat().st_mtime > ABANDONED_SECONDS:
                draft.unlink()
