"""Bytes into text: UTF-8, unless a byte order mark says UTF-16. Invalid bytes stop no reading."""

import codecs
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from io import IncrementalNewlineDecoder
from itertools import chain
from typing import Any

import webencodings

from stalework.repository.files import UnreadableError, clean

SHOW_INVALID, KEEP_INVALID = "stalework.show", "stalework.keep"
"""Values for the `errors` of a codec."""

_UNDECODED = webencodings.Encoding("latin-1", codecs.lookup("latin-1"))
"""Passes UTF-8 through. To decode it and encode it again would double the time of a listing."""
_KEPT_BYTES = {0xDC00 + n: bytes([n]).decode("cp1252", "replace") for n in range(0x80, 0x100)}


def _show(error: Any) -> tuple[str, int]:
    """Stray bytes in UTF-8 are taken for Windows-1252, their usual origin."""
    if error.encoding == "utf-8":
        return error.object[error.start : error.end].decode("cp1252", "replace"), error.end
    return "\N{REPLACEMENT CHARACTER}", error.end


def _keep(error: Any) -> tuple[str | bytes, int]:
    """What is invalid stands as a lone surrogate. UTF-16 has none for a last, odd byte."""
    if error.encoding == "utf-8":
        return codecs.lookup_error("surrogateescape")(error)
    if isinstance(error, UnicodeDecodeError) and error.end - error.start == 1:
        return "", error.end
    return codecs.lookup_error("surrogatepass")(error)


codecs.register_error(SHOW_INVALID, _show)
codecs.register_error(KEEP_INVALID, _keep)


@dataclass(frozen=True)
class TextFile:
    """A file's text, which can be changed and encoded again with every other byte as it was."""

    text: str
    encoding: webencodings.Encoding
    data: bytes

    @classmethod
    def decode(cls, data: bytes) -> "TextFile":
        text, encoding = webencodings.decode(data, webencodings.UTF8, KEEP_INVALID)
        refuse_binary(text)
        return cls(text, encoding, data)

    def encode(self, text: str) -> bytes:
        """The bytes of this file if it held `text`."""
        return self._bytes_of(text).join(self._margins)

    @cached_property
    def _margins(self) -> tuple[bytes, bytes]:
        """The bytes before and after the text: a byte order mark, and half of a character."""
        mark = self._bytes_of("\ufeff")
        start = len(mark) if self.data.startswith(mark) else 0
        return self.data[:start], self.data[start + len(self._bytes_of(self.text)) :]

    def _bytes_of(self, text: str) -> bytes:
        return webencodings.encode(text, self.encoding, KEEP_INVALID)


def readable(text: str) -> str:
    """A part of a `TextFile`'s text, as it can be stored and shown."""
    return clean(text if text.isascii() else text.translate(_KEPT_BYTES))


def as_utf8(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """A large file's blocks in UTF-8, with no byte order mark and every line ending as LF."""
    characters: Any = webencodings.IncrementalDecoder(_UNDECODED, SHOW_INVALID)
    decoder = IncrementalNewlineDecoder(characters, translate=True)
    for block in chain(blocks, [b""]):
        if text := decoder.decode(block, final=not block):
            yield text.encode("latin-1" if characters.encoding is _UNDECODED else "utf-8")


def refuse_binary(text: str) -> None:
    if text.count("\x00") > len(text) / 4:
        raise UnreadableError("it is not text, or is UTF-16 without a byte order mark")
