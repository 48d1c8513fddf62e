"""An export's bytes as UTF-8 lines, a block at a time."""

from collections.abc import Iterable, Iterator
from functools import partial
from io import BytesIO
from typing import IO

from stalework.repository.decoding import SHOW_INVALID, as_utf8, refuse_binary
from stalework.repository.files import UnreadableError

BLOCK = 2**18
LONGEST_LINE = 16 * 2**20
LARGEST_EXPORT = 16 * 2**30


def read_blocks(file: IO[bytes]) -> Iterator[bytes]:
    """The file in UTF-8, without a byte order mark, and with every line ending as LF."""
    size = 0
    for block in as_utf8(iter(partial(file.read, BLOCK), b"")):
        # Zeros further on are what a crash leaves, and cost only their own line.
        if not size and b"\x00" in block[:2]:
            refuse_binary(block.decode(errors=SHOW_INVALID))
        size += len(block)
        check_size(size)
        yield block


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
