"""Keeps text from repositories, agents and servers from shaping a message."""

import re

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")


def one_line(text: object, limit: int = 300) -> str:
    """The text without line breaks, control or direction characters, cut to `limit`."""
    line = " ".join(_CONTROLS.sub(" ", str(text)).split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"
