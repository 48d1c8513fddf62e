"""Finds the value in what a measure printed."""

import re

from stalework.rules.measures import number_in

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\a\x1b\n]*+(?:\a|\x1b\\)|[ -/]*+[0-~])")
_FIGURES = re.compile(
    r"""(?<![^\W_])(?<![^\W_][_.,])  # Not the end of a name, such as E501, sha_256 or v1.2.
    (?:[-+\N{MINUS SIGN}][$€£¥]?)?
    \.?\d++(?>(?:[.,]\d++|[_'\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}]\d{3}(?!\d))*)
    (?:[eE][-+]?\d++)?
    |(?<![\w-])(?i:nan|-?inf(?:inity)?)\W*+\Z""",
    re.VERBOSE,
)
_AFTER_A_MARK = re.compile(r"(?<=[^\W\d])[.,](?=\d)(?<![vV]\.)|,(?=[-\N{MINUS SIGN}])|\.{2,}")
_DOTS_FOR_THOUSANDS = re.compile(r"\D?\d{1,3}(?:(?>(?:\.\d{3})+),\d++|(?>(?:\.\d{3}){2,}))")
_LAKHS = re.compile(r"\D?\d{1,2}(?:,\d\d)+,\d{3}(?:\.\d++)?")


def plain(text: str) -> str:
    """Without colours and other escapes. Of a line that was redrawn, its last state."""
    lines = _ESCAPE.sub("", text).split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)


def last_number(output: str) -> float | None:
    """None also if the output ends in `nan` or `inf`, since an earlier number is not the value."""
    found = _FIGURES.findall(_AFTER_A_MARK.sub(" ", plain(output)))
    for figures in reversed(found):
        written = re.sub(r"[\s_'$€£¥]", "", figures)
        if _DOTS_FOR_THOUSANDS.fullmatch(written):
            written = written.replace(".", "")
        elif _LAKHS.fullmatch(written):
            written = written.replace(",", "")
        number = number_in(written)
        if number is None and "," in written:  # A row of values.
            number = number_in(written.rpartition(",")[2])
        if number is not None or written.count(".") < 2:  # Else a version or an address.
            return number
    return None
