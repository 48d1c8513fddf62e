"""Beads as one JSON document: an array, `bd`'s envelope around one, or indented objects."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from stalework.repository.decoding import SHOW_INVALID
from stalework.repository.files import UnreadableError, clean

LARGEST_DOCUMENT = 2 * 2**30
"""Unlike lines, a document is held in memory whole."""

_START = re.compile(rb'\s*(?:\[\s*(?:[{\]]|\Z)|\{\s*"(?:schema_version|data)"|\{[ \t]*\n\s*")')
_ENVELOPE = re.compile(r'\s*\{\s*(?:"schema_version"[^\[]{0,1000}?)?"data"\s*:\s*(?=\[)')
_SEPARATOR = re.compile(r"[\s,]*")
_INDENT = re.compile(r"[ \t]*")
_DECODER = json.JSONDecoder(strict=False)


@dataclass(frozen=True)
class Broken:
    """Stands for text that is not JSON."""

    cause: str
    at_end: bool = False


def is_document(start: bytes) -> bool:
    return bool(_START.match(start))


def decode_loosely(line: bytes) -> object:
    """Read JSON that has stray bytes, raw control characters or halves of surrogate pairs."""
    text = _as_text(line).strip().lstrip("\ufeff")
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        return Broken(_explain(error), at_end=not line.endswith(b"\n"))


def read_document(blocks: Iterable[bytes]) -> Iterator[tuple[int, object]]:
    """Each record with its line. After a broken one, reading goes on from the next."""
    text = _join(blocks)
    envelope = _ENVELOPE.match(text)
    position = envelope.end() if envelope else 0
    line, counted, in_array = 1, 0, False
    while (position := _skip(_SEPARATOR, text, position)) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        if text[position] == ("]" if in_array else "["):
            if in_array and envelope:
                return
            position, in_array = position + 1, not in_array
            continue
        try:
            record, position = _DECODER.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            position = _next_record(text, position)
            yield line, Broken(_explain(error), at_end=position == len(text))
            if position == len(text):
                return
        else:
            yield line, record
    if in_array:
        yield line, Broken("the array is never closed", at_end=True)


def _join(blocks: Iterable[bytes]) -> str:
    data = bytearray()
    for block in blocks:
        data += block
        if len(data) > LARGEST_DOCUMENT:
            raise UnreadableError(
                f"it is one JSON document of over {LARGEST_DOCUMENT // 2**30} GiB; "
                "use the lines that `bd export` writes"
            )
    return _as_text(data)


def _as_text(data: bytes | bytearray) -> str:
    return clean(data.decode(errors=SHOW_INVALID))


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


def _next_record(text: str, position: int) -> int:
    """Where an object next opens a line at the same depth; else the end."""
    start = text.rfind("\n", 0, position) + 1
    indent = text[start : _skip(_INDENT, text, start)]
    found = text.find(f"\n{indent}{{", position)
    return len(text) if found < 0 else found


def _explain(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    if isinstance(error, json.JSONDecodeError):
        return f"{error.msg.removesuffix(' at').lower()} at column {error.colno}"
    return "it holds a number with too many digits"
