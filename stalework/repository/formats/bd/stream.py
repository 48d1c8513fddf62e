"""An export's bytes as UTF-8 lines, a block at a time."""

import codecs
from collections.abc import Iterable, Iterator
from functools import partial
from io import BytesIO
from itertools import chain
from typing import IO

from stalework.repository.files import UnreadableError

BLOCK = 2**18
LONGEST_LINE = 16 * 2**20
LARGEST_EXPORT = 16 * 2**30


def read_blocks(file: IO[bytes]) -> Iterator[bytes]:
    """The file in UTF-8, without a byte order mark, and with every line ending as LF."""
    first = file.read(BLOCK)
    blocks: Iterable[bytes] = chain(
        [first.removeprefix(codecs.BOM_UTF8)], iter(partial(file.read, BLOCK), b"")
    )
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        blocks = (text.encode() for text in codecs.iterdecode(blocks, "utf-16", "replace"))
    elif b"\x00" in first[:2] and first.count(b"\x00") > len(first) / 4:
        raise UnreadableError("it is not text, or is UTF-16 without a byte order mark")
    size, after_return = 0, False
    for block in blocks:
        size += len(block)
        check_size(size)
        rest = block.removeprefix(b"\n") if after_return else block
        after_return = block.endswith(b"\r")
        yield rest.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in rest else rest


def check_size(size: int) -> None:
    if size > LARGEST_EXPORT:
        raise UnreadableError(f"it is larger than the limit of {LARGEST_EXPORT // 2**30} GiB")


def split_lines(blocks: Iterable[bytes]) -> Iterator[list[bytes]]:
    """Each block's lines, with their endings. Of one that is too long, only the start is kept."""
    begun = bytearray()
    for block in blocks:
        lines = BytesIO(block).readlines()
        unfinished = lines.pop() if lines and not block.endswith(b"\n") else b""
        if lines:
            lines[0] = bytes(begun) + lines[0]
            begun.clear()
            yield lines
        if len(begun) <= LONGEST_LINE:
            begun += unfinished
    if begun:
        yield [bytes(begun)]
