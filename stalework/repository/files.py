"""Safe access to the files of a repository."""

import hashlib
import os
import re
import stat
import time
from collections.abc import Iterable
from pathlib import Path

SETTLING_NANOSECONDS = 2_000_000_000
"""File systems round their times, so a second change this soon may leave the same ones."""

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class UnreadableError(Exception):
    """A file cannot be read. The message is the cause."""


def inside(root: Path, relative: str | Path) -> Path:
    """Resolve a path, which need not exist, to a file or folder within the repository."""
    try:
        path = (root / relative).resolve()
        if not path.is_relative_to(root.resolve()):
            raise UnreadableError("it leads out of the repository")
        mode = path.stat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return path
    except OSError as error:
        raise UnreadableError(cause(error)) from error
    except (RuntimeError, ValueError) as error:
        raise UnreadableError("it is a loop of links, or not a valid path") from error
    if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
        raise UnreadableError("it is not a regular file or folder")
    return path


def is_plain(root: Path, relative: str) -> bool:
    """Whether a path stays in the repository with no link to follow. Cheaper than `inside`."""
    path = str(root)
    for part in relative.split("/"):
        path += f"/{part}"
        if part in ("", "..") or "\0" in part or os.path.islink(path):  # noqa: PTH114 - speed
            return False
    return True


def cause(error: OSError) -> str:
    """What the system objected to, without the path on this machine."""
    return (error.strerror or type(error).__name__).lower()


def fingerprint(paths: Iterable[Path | str]) -> str:
    """A digest that changes when any of the files does; empty when that cannot be promised."""
    digest = hashlib.sha256()
    now = time.time_ns()
    for path in paths:
        try:
            found = os.stat(path)  # noqa: PTH116 - making thousands of Paths costs more
        except (FileNotFoundError, NotADirectoryError):
            state = "absent"
        except (OSError, ValueError):
            return ""
        else:
            changes = (found.st_mtime_ns, found.st_ctime_ns)
            if min(abs(now - changes[0]), abs(now - changes[1])) < SETTLING_NANOSECONDS:
                return ""
            state = f"{found.st_size} {changes} {found.st_ino}"
        digest.update(f"{path}\0{state}\0".encode(errors="backslashreplace"))
    return digest.hexdigest()


def clean(text: str) -> str:
    """Replace what a database cannot store: NUL and lone surrogates."""
    if text.isascii() and "\x00" not in text:
        return text
    return UNSTORABLE.sub("\ufffd", text)
