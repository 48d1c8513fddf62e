"""Reads the files and folders of a repository."""

import os
import re
from pathlib import Path

from stalework.repository.decoding import TextFile
from stalework.repository.files import UnreadableError, cause, inside, is_plain

MEBIBYTE = 2**20
LARGEST_FILE = 8 * MEBIBYTE

_LINE_END = re.compile(r"\r\n|\r|\n")


def read_text(root: Path, relative: str, *, largest: int = LARGEST_FILE) -> TextFile:
    """Read a file of the repository, or raise UnreadableError."""
    try:
        with inside(root, relative).open("rb") as file:
            if os.fstat(file.fileno()).st_size > largest:
                raise UnreadableError(f"it is larger than the limit of {_size(largest)}")
            return TextFile.decode(file.read())
    except OSError as error:
        raise UnreadableError(cause(error)) from error


def _size(size: int) -> str:
    return f"{size // 1024:,} KiB" if size % MEBIBYTE else f"{size // MEBIBYTE} MiB"


def list_folder(root: Path, relative: str) -> list[str]:
    """The sorted names in a folder of the repository; none if there is no such folder."""
    try:
        folder = f"{root}/{relative}" if is_plain(root, relative) else inside(root, relative)
        return sorted(os.listdir(folder))  # noqa: PTH208 - only the names are needed
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise UnreadableError(cause(error)) from error


def line_ending(text: str) -> str:
    """The line ending that new lines of this text should have."""
    first = _LINE_END.search(text)
    return first[0] if first else "\n"
