"""Reads advice out of a reply in Markdown or JSON. Nothing in a reply is ever run."""

import re

from stalework.consult.advice import CONFIDENCES, Advice
from stalework.consult.items import BULLET, lines_and_code, split_items
from stalework.consult.parts import json_parts, markdown_parts, words_of
from stalework.rules.refinement import MOST_SUGGESTIONS

_THOUGHTS = re.compile(r"\A(?:\s*<(think|thinking)>.*?</\1>)+", re.DOTALL)
_THOUGHTS_OPEN, _THOUGHTS_CLOSE = ("<think>", "<thinking>"), ("</think>", "</thinking>")
_LEVEL = r"(?:high|medium|low)\b"
_CONFIDENCE = re.compile(
    rf"\W{{0,4}}{_LEVEL}(?:(?:[-/]|, | [|/] | to | or ){_LEVEL}){{0,2}}(?!-\w)", re.IGNORECASE
)
_PLACEHOLDER = re.compile(r"(?:<[^<>]*>|\[[^\[\]]*\]|\{[^{}]*\}|[\s.…-])*|n/?a|none", re.IGNORECASE)


class UnreadableReplyError(ValueError):
    """The reply holds no advice that could be found. The message is a whole sentence."""


class CutOffReplyError(UnreadableReplyError):
    """What is missing may take back what is there, so none of the reply counts as advice."""

    def __init__(self) -> None:
        super().__init__(
            "The reply was cut off before its end, so it was not taken as advice. "
            "Retry, with a higher limit on the model's output if you can, or answer it yourself."
        )


def parse_reply(reply: str) -> Advice:
    text = _unwrapped(reply)
    parts = markdown_parts(text)
    if not _text(parts["approach"]):
        parts = json_parts(text)
    if not (approach := _text(parts["approach"])):
        raise UnreadableReplyError("The reply has no recommended approach in the expected format.")
    confidence, rationale = _confidence(_text(parts["confidence"]))
    pattern, _, more = _text(parts["pattern"]).partition("\n")
    return Advice(
        approach=approach,
        assessment=_assessment(_text(parts["assessment"])),
        diagnosis=_text(parts["diagnosis"]),
        root_cause=_text(parts["root_cause"]),
        why_it_works=_text(parts["why_it_works"]),
        why_failed=_text(parts["why_failed"]),
        steps=_items(parts["steps"]),
        pattern=pattern,
        pattern_use=_text([more, *parts["pattern_use"]]),
        architecture=_text(parts["architecture"]),
        constraints=_text(parts["constraints"]),
        confidence=confidence,
        rationale=_text([rationale, *parts["rationale"]]),
        risks=_items(parts["risks"]),
    )


def parse_suggestions(reply: str) -> list[str]:
    bullets = (BULLET.fullmatch(line.strip()) for line in _unwrapped(reply).split("\n"))
    found = dict.fromkeys(_text([bullet["text"]])[:300] for bullet in bullets if bullet)
    if not (suggestions := [each for each in found if each]):
        raise UnreadableReplyError("The reply has no list of suggestions.")
    return suggestions[:MOST_SUGGESTIONS]


def _unwrapped(reply: str) -> str:
    """Without a reasoning model's thoughts, and without a fence around the whole."""
    text = _without_thoughts(reply.removeprefix("\ufeff"))
    first, _, rest = text.partition("\n")
    if re.fullmatch(r"`{3,}(?:markdown|md)?\s*", first) and rest.endswith("```"):
        return rest.rstrip("`")
    return text


def _without_thoughts(reply: str) -> str:
    kept: list[str] = []
    is_thinking = False
    for line, in_code in lines_and_code(_THOUGHTS.sub("", reply)):
        kept.append(line)
        is_thinking |= not in_code and line.lstrip().startswith(_THOUGHTS_OPEN)
        # Some servers put the opening tag into the prompt, so only the closing one arrives.
        if not in_code and line.rstrip().endswith(_THOUGHTS_CLOSE):
            kept, is_thinking = [], False
    if is_thinking:
        raise CutOffReplyError
    return "\n".join(kept).strip()


def _items(lines: list[str]) -> list[str]:
    return [item for item in split_items("\n".join(lines)) if not _PLACEHOLDER.fullmatch(item)]


def _text(lines: list[str]) -> str:
    """Empty for a placeholder that was sent back unfilled."""
    text = "\n".join(lines).strip()
    return "" if _PLACEHOLDER.fullmatch(text) else text


def _assessment(text: str) -> str:
    words = words_of(text[:200])
    if words.startswith("partial"):
        return "partially_agree"
    if words.startswith(("disagree", "false")):
        return "disagree"
    is_choice = words.startswith("agree partially agree")
    return "agree" if words.startswith(("agree", "true")) and not is_choice else ""


def _confidence(text: str) -> tuple[str, str]:
    """Of two levels, such as "Medium-Low", the lower. All three are the unfilled choice."""
    found = _CONFIDENCE.match(text)
    named = [each for each in CONFIDENCES if found and each in found[0].lower()]
    if not found or len(named) == len(CONFIDENCES):
        return "", text
    return named[-1], text[found.end() :].lstrip("*_]).,:;- \n\u2013\u2014")
