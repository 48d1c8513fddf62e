"""Whether a checkout has changed, by its content and not by its commits or times.

`git status` would run the filters that the repository's own configuration names.
"""

import hashlib
import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from stalework.repository import git
from stalework.repository.formats.loops.advice import LEAD, own_words
from stalework.repository.formats.loops.place import mark
from stalework.repository.rewrite import DRAFT_SUFFIX
from stalework.repository.text import MEBIBYTE
from stalework.rules.verdict import latest

MOST_OPENED = 2000
"""Of the newest files. The others, and large ones, go by their size and time."""

_BOOKKEEPING = (".claude/*.local.*", ".beads/*", ".workflow/*", ".acis/*", "docs/acis/state/*")
"""What the loop itself writes, and what Stalework does."""
_IS_BOOKKEEPING = re.compile(
    "(?:.*/)?(?:{})|.*{}".format(
        "|".join(re.escape(glob).replace(r"\*", ".*") for glob in _BOOKKEEPING), DRAFT_SUFFIX
    )
)
_TAKES_ADVICE = (".md", ".txt")


@dataclass(frozen=True)
class Work:
    mark: str
    """Of its documents, a dot, and of the rest."""
    changed_at: datetime | None
    """No change came after this. None if nothing has changed since the start."""


def read_work(folder: Path, since: datetime, until: datetime) -> Work:
    """The state of the checkout, in which a loop ran between these times."""
    blobs = git.committed_blobs(folder)
    listed = git.files_matching(folder, ["**"])
    paths = {*blobs, *(_walk(folder) if listed is None else listed)}
    found: dict[str, os.stat_result] = {}
    changed_at = None
    for path in (each for each in paths if not _IS_BOOKKEEPING.fullmatch(each)):
        try:
            found[path] = (folder / path).lstat()
        except OSError:
            changed_at = until  # Nothing says when it was deleted.
    contents = {}
    for rank, path in enumerate(sorted(found, key=lambda each: (-found[each].st_mtime_ns, each))):
        info, modified = found[path], datetime.fromtimestamp(found[path].st_mtime, UTC)
        content, is_committed = blobs.get(path, "older"), False
        if modified >= since or path.endswith(_TAKES_ADVICE):
            content = f"{info.st_size} {info.st_mtime_ns}"
            if stat.S_ISREG(info.st_mode) and info.st_size <= MEBIBYTE and rank < MOST_OPENED:
                with suppress(OSError):
                    content, is_committed = _content(folder, path, blobs.get(path, ""))
        if content:
            contents[path] = content
            changed_at = latest(changed_at, None if is_committed else modified)
    elsewhere = [f":(exclude){prefix}{glob}" for glob in _BOOKKEEPING for prefix in ("", "*/")]
    changed_at = latest(changed_at, git.last_commit_at(folder, [".", *elsewhere]))
    is_changed = changed_at and changed_at >= since
    documents = sorted(each for each in contents.items() if each[0].endswith(".md"))
    rest = sorted(contents.items() - set(documents))
    return Work(f"{mark(documents)[:15]}.{mark(rest)[:15]}", changed_at if is_changed else None)


def _content(folder: Path, path: str, committed: str) -> tuple[str, bool]:
    """A digest without Stalework's advice, empty if that is all; and whether it is as committed."""
    data = (folder / path).read_bytes()
    algorithm = "sha256" if len(committed) == 64 else "sha1"
    blob = hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data), usedforsecurity=False)
    if not path.endswith(_TAKES_ADVICE):
        return blob.hexdigest(), blob.hexdigest() == committed
    words = _words(data)
    is_same = LEAD.encode() in data and words == _words(git.committed_file(folder, path))
    return words and mark(words), is_same or blob.hexdigest() == committed


def _words(data: bytes) -> str:
    return own_words(data.decode("utf-8-sig", "surrogateescape"))


def _walk(folder: Path) -> Iterator[str]:
    """Outside git, nothing says what is ignored."""
    for above, folders, names in os.walk(folder):
        folders[:] = [each for each in folders if each not in (".git", ".venv", "node_modules")]
        yield from ((Path(above) / name).relative_to(folder).as_posix() for name in names)
