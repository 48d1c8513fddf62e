"""Tells a marker, however it is spelled, from text that only speaks of markers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from stalework.repository.markdown import MARKER_WORDS, plain, wording

LONGEST_QUESTION = 2000
REQUIREMENT = re.compile(r"\b(?:FR|NFR|SC)-\d{1,9}[a-z]?\b")

_TAG = re.compile(
    rf"\\?[\[【\uff3b][*_\s]{{0,9}}+(?:{MARKER_WORDS})[*_\s]{{0,9}}+"
    r"(?:(?P<opens>[:\uff1a\u2013\u2014-]++(?:\*\*|__)?)|\\?[\]】\uff3d])"
    r"|(?P<words>(?-i:NEEDS CLARIFICATION))",
    re.IGNORECASE,
)
_BRACKET_OR_BREAK = re.compile(r"([\[【\uff3b])|([\]】\uff3d])|\n[^\S\n]*+\n")
_LEAD = re.compile(r"(?>(?:[\s>|⚠\ufe0f❓]|[-*+]\s|#++\s|\d{1,9}[.)]\s|\[ \])*)")
_DIVIDER = re.compile(r"[*_\s]*+[:\uff1a\u2013\u2014-]?(?:\*\*|__)?\s*+")
_FIELD = re.compile(r"(?!status|reason|decision|issue|question)[^:]{1,60}+:", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"<[^<>]*+>|\{[^{}]*+\}|(?:specific |your )?question(?: here)?|具体问题")
_EXPLAINS = re.compile(
    r"\b(?:mark|marks|marked|markers?|tags?|example|e\.g|syntax)\b|^\W*+(?:use|write)\b|标记", re.I
)
_COUNTS = re.compile(r"\b(?:no|none|any|all|zero|remains?|resolved)\b", re.IGNORECASE)
_SETTLED = re.compile(
    r"[\W_]{0,12}(?:(?-i:RESOLVED|ANSWERED)\b|(?:resolved|answered|clarified)"
    r"(?:[*_ ]*+(?:[,:;.()\u2013\u2014-]|$)| (?:in|by|on|as|via)\b[^?]*+$)"
    r"|(?:answer|resolution)[*_]*+:[*_ ]*+\w)",
    re.IGNORECASE,
)
_TEMPLATE_SENTENCES = {
    "auth method not specified email password sso oauth": "system must authenticate users via",
    "retention period not specified": "system must retain user data for",
}


@dataclass(frozen=True)
class Spelling:
    question: str
    start: int
    end: int
    """The characters of the text that an answer replaces."""
    kept: str = ""
    """A question among them that stays, in front of its answer."""


def find_spellings(text: str) -> Iterator[Spelling]:
    tags = list(_TAG.finditer(text))
    covered = 0
    found: Spelling | None
    for number, tag in enumerate(tags):
        if tag.start() < covered:
            continue
        before = text[max(tag.start() - LONGEST_QUESTION, 0) : tag.start()].rpartition("\n")[2]
        rest = text[tag.end() : tag.end() + LONGEST_QUESTION]
        if tag["opens"]:
            later = (each.start() for each in tags[number + 1 : number + 9] if each["opens"])
            found = _enclosed(tag, rest[: next(later, len(text)) - tag.end()])
        else:
            found = _beside(tag, before, rest.partition("\n")[0])
        if found:
            covered = found.end
            after = text[found.end : found.end + LONGEST_QUESTION].partition("\n")[0]
            if _is_open(found.question, before, after):
                yield found


def _enclosed(tag: re.Match[str], rest: str) -> Spelling:
    """Up to the matching bracket; if the paragraph has none, to the end of the line."""
    depth = 1
    inner = rest.partition("\n")[0].rstrip()
    length = len(inner)
    for found in _BRACKET_OR_BREAK.finditer(rest):
        if not found.lastindex:
            break
        depth += 1 if found[1] else -1
        if not depth:
            inner, length = rest[: found.start()].removesuffix("\\"), found.end()
            break
    return Spelling(plain(inner.replace("\n>", "\n")), tag.start(), tag.end() + length)


def _beside(tag: re.Match[str], before: str, after: str) -> Spelling | None:
    """A tag with no question in it takes the one on its line."""
    if _TAG.search(before + after):
        return None
    head = before[_length(_LEAD, before) :]
    said, divider = plain(head).strip("| "), _length(_DIVIDER, after)
    tail = after[divider:].partition(" |")[0].rstrip("| ")
    if not wording(head):
        is_label = not tag["words"] or after[:divider].strip("*_ ")
        is_talk = _EXPLAINS.search(tail) or _COUNTS.search(tail)
        if not is_label or (is_talk and not _asks(tail)):
            return None
        start = tag.start() - len(head)
        return Spelling(plain(tail), start, tag.end() + divider + len(tail), kept=tail)
    is_value = _FIELD.fullmatch(said) and not _COUNTS.search(said)
    is_demand = REQUIREMENT.match(said) and not _EXPLAINS.match(tail)
    if is_value and not _EXPLAINS.search(said + tail):
        question = plain(f"{said} {tail}").rstrip(":")
        return Spelling(question, tag.start(), tag.end() + (divider + len(tail) if tail else 0))
    if tag["words"] or not (_asks(said) or is_demand):
        return None
    question = said if _asks(said) or not wording(tail) else f"{said} … {plain(tail)}"
    return Spelling(question, tag.start(), tag.end())


def _length(pattern: re.Pattern[str], text: str) -> int:
    found = pattern.match(text)
    return found.end() if found else 0


def _asks(text: str) -> bool:
    return text.rstrip("*_ ").endswith(("?", "\uff1f"))


def _is_open(question: str, before: str, after: str) -> bool:
    asked = wording(question)
    example = _TEMPLATE_SENTENCES.get(asked)
    if not asked or asked == "specific question" or _PLACEHOLDER.fullmatch(question.lower()):
        return False
    if example and wording(before).endswith(example):
        return False
    if before.count("`") % 2 and "`" in after and not REQUIREMENT.search(before):
        return _asks(question) and not _EXPLAINS.search(before + after)
    return not (_SETTLED.match(question) or _SETTLED.match(after))
