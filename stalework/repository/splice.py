"""Changes one value in JSON, which may have comments, and leaves every other character alone."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from stalework.repository.files import clean
from stalework.repository.text import line_ending

Keys = Sequence[str | int]

_SPACE = re.compile(r"[ \t\r\n]*")
_BLANKS, _BREAKS = " \t\r\n", ("\r", "\n")
_STRING_OR_COMMENT = re.compile(r'("(?>(?:[^"\\]++|\\.)*)")|//[^\r\n]*|/\*.*?\*/', re.DOTALL)
_DECODER = json.JSONDecoder(strict=False)


@dataclass(frozen=True)
class _Member:
    key: str | int
    start: int
    value: int
    end: int


def spell(value: object, indent: str | None) -> str:
    return clean(json.dumps(value, indent=indent, ensure_ascii=False, allow_nan=False))


def without_comments(text: str) -> str:
    """Comments become spaces, so that everything else keeps its line and column."""
    if "//" not in text and "/*" not in text:
        return text
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(r"[^\r\n]", " ", found[0]), text)


def put(text: str, keys: Keys, value: object) -> str:
    """Set the value that `keys` lead to. A last key that is new is added at the end."""
    bare = without_comments(text)
    opening = _locate(bare, keys[:-1])
    members = _members(bare, opening)
    if found := _last(members, keys[-1]):
        spelled = _laid_out(bare, value, _space_before(text, found.start))
        return text[: found.value] + spelled + text[found.end :]
    label = f"{spell(keys[-1], None)}: " if isinstance(keys[-1], str) else ""
    if members:
        space, end = _space_before(text, members[-1].start), members[-1].end
        comments = text[end : _skip(bare, end)].rstrip(_BLANKS)
        if "//" in comments and not space.startswith(_BREAKS):
            space = line_ending(text) + space
        added = f",{comments}{space}{label}{_laid_out(bare, value, space)}"
        return text[:end] + added + text[end + len(comments) :]
    outer = inner = ""
    if unit := _indent_unit(bare):
        line = re.split(r"[\r\n]", text[:opening])[-1]
        outer = line_ending(text) + line[: len(line) - len(line.lstrip())]
        inner = outer + unit
    closing = "" if _skip(bare, opening + 1) > opening + 1 else outer
    added = f"{inner}{label}{_laid_out(bare, value, inner)}{closing}"
    return text[: opening + 1] + added + text[opening + 1 :]


def remove(text: str, keys: Keys) -> str:
    """Take out the value that `keys` lead to, with its comma. Comments around it stay."""
    bare = without_comments(text)
    opening = _locate(bare, keys[:-1])
    members = _members(bare, opening)
    if not (found := _last(members, keys[-1])):
        return text
    position = members.index(found)
    before, after = text[: found.start], text[found.end :]
    if position:
        comma = _skip(bare, members[position - 1].end)
        comments = text[comma + 1 : found.start]
        if "//" not in comments or after.startswith(_BREAKS):
            comments = comments.rstrip(_BLANKS)
        before = text[:comma] + comments
    elif members[1:]:
        comma = _skip(bare, found.end)
        after = (text[found.end : comma] + text[comma + 1 :]).lstrip(_BLANKS)
    elif not text[opening + 1 : found.start].strip(_BLANKS):
        before = text[: opening + 1]
        after = after.lstrip(_BLANKS) if text[_skip(text, found.end)] in "]}" else after
    is_repeated = sum(member.key == found.key for member in members) > 1
    return remove(before + after, keys) if is_repeated else before + after


def _locate(text: str, keys: Keys) -> int:
    position = _skip(text, 0)
    for key in keys:
        position = {member.key: member.value for member in _members(text, position)}[key]
    return position


def _last(members: list[_Member], key: str | int) -> _Member | None:
    """Of a key that is there twice, readers see the last."""
    return next((member for member in reversed(members) if member.key == key), None)


def _members(text: str, opening: int) -> list[_Member]:
    members: list[_Member] = []
    start = _skip(text, opening + 1)
    while text[start] not in "]}":
        key, value = len(members), start
        if text[opening] == "{":
            key, key_end = _DECODER.raw_decode(text, start)
            value = _skip(text, _skip(text, key_end) + 1)
        _, end = _DECODER.raw_decode(text, value)
        members.append(_Member(key, start, value, end))
        start = _skip(text, end)
        start = _skip(text, start + 1) if text[start] == "," else start
    return members


def _skip(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _space_before(text: str, position: int) -> str:
    """The line break and indentation before a member, or the spaces if it has no line to itself."""
    space = text[len(text[:position].rstrip(" \t\r\n")) : position]
    indent = re.split(r"[\r\n]", space)[-1]
    return space if indent == space else line_ending(text) + indent


def _indent_unit(text: str) -> str:
    space = _space_before(text, _skip(text, _skip(text, 0) + 1))
    return space.lstrip("\r\n") if space.startswith(("\r", "\n")) else ""


def _laid_out(text: str, value: object, space: str) -> str:
    if not space.startswith(("\r", "\n")):
        return spell(value, None)
    return spell(value, _indent_unit(text)).replace("\n", space)
