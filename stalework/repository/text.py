"""Text files, decoded so that encoding them again gives the same bytes."""

import codecs
import os
import re
from dataclasses import dataclass
from pathlib import Path

from stalework.repository.files import UnreadableError, cause, clean, inside, is_plain

MEBIBYTE = 2**20
LARGEST_FILE = 8 * MEBIBYTE

_ENCODINGS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_LINE_END = re.compile(r"\r\n|\r|\n")


@dataclass(frozen=True)
class TextFile:
    """A file's text, in which each invalid byte stands as a lone surrogate."""

    text: str
    encoding: str = "utf-8"
    mark: bytes = b""
    odd_byte: bytes = b""
    """What is left over when a UTF-16 file was cut in the middle of a character."""

    @classmethod
    def decode(cls, data: bytes) -> "TextFile":
        mark = next((mark for mark in _ENCODINGS if data.startswith(mark)), b"")
        encoding = _ENCODINGS.get(mark, "utf-8")
        end = len(data) if encoding == "utf-8" else len(data) - len(data) % 2
        text = data[len(mark) : end].decode(encoding, _error_handler(encoding))
        if text.count("\x00") > len(text) / 4:
            raise UnreadableError("it is not text, or is UTF-16 without a byte order mark")
        return cls(text, encoding, mark, data[end:])

    def encode(self, text: str) -> bytes:
        """The bytes of this file if it held `text`."""
        return self.mark + text.encode(self.encoding, _error_handler(self.encoding)) + self.odd_byte


def _error_handler(encoding: str) -> str:
    return "surrogateescape" if encoding == "utf-8" else "surrogatepass"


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


def readable(text: str) -> str:
    """Storable text. Stray bytes are taken for Windows-1252, their usual origin."""
    if text.isascii():
        return clean(text)
    return clean(_STRAY_BYTE.sub(_as_windows_character, text))


def _as_windows_character(stray: re.Match[str]) -> str:
    return stray[0].encode(errors="surrogateescape").decode("cp1252", "replace")


def line_ending(text: str) -> str:
    """The line ending that new lines of this text should have."""
    first = _LINE_END.search(text)
    return first[0] if first else "\n"
