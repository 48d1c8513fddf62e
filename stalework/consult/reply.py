"""Reads advice out of a reply in Markdown or JSON. Nothing in a reply is ever run."""

import json
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator

from stalework.consult.advice import CONFIDENCES, Advice
from stalework.rules.refinement import MOST_SUGGESTIONS

# Each part of the advice, and the headings, labels and JSON keys that introduce it.
_NAMES = {
    "assessment": "assessment, our 5 whys assessment, 5 whys assessment, five whys assessment,"
    "diagnosis agreed",
    "diagnosis": "diagnosis, what were missing, what we are missing, missing, root cause diagnosis",
    "root_cause": "root cause, actual root cause, new root cause",
    "approach": "approach, recommended approach, strategy, alternative approach",
    "why_it_works": "why it works, why this will work, why it will work, why this works",
    "why_failed": "why failed, why previous attempts failed, why previous failed",
    "steps": "steps, implementation guidance, implementation, implementation steps",
    "pattern": "pattern, design pattern, design pattern recommendation",
    "pattern_use": "pattern use, why it fits, example application",
    "architecture": "architecture, architecture alignment",
    "constraints": "constraints, considerations",
    "confidence": "confidence, confidence level",
    "rationale": "rationale",
    "risks": "risks, caveats, caveats risks, caveats and risks",
}
_PARTS = {name.strip(): part for part, names in _NAMES.items() for name in names.split(",")}
_PLAIN_KEYS = {"name", "level", "text", "description", "summary", "step", "title", "risk"}

_THOUGHTS = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_FENCE = re.compile(r"\s*(`{3,}|~{3,})(.*)")
_HEADING = re.compile(r" {0,3}#{1,6} +(?P<name>[^:]{1,80})(?::(?P<rest>.*))?")
_LABEL = re.compile(
    r"(?:[-*] |\d\. )?(?:\*\*(?P<bold>[^*]{1,60})\*\*(?: ?\([^)]{0,30}\))?(?::|(?<=:\*\*)|$)"
    r"|(?P<name>[A-Z][^:*`]{1,50}):)(?P<rest>.*)"
)
_BULLET = re.compile(r"(?:[-*•]|\d{1,2}[.)]) +(.*)")
_STEP = re.compile(
    r"(?:#{1,6} +|[-*] )?\*{0,2}Step \d{1,2}\b[*:.) -]{0,6}(.*)|\d{1,2}[.)] +(.*)", re.IGNORECASE
)
_LEVEL = r"(?:high|medium|low)\b"
_CONFIDENCE = re.compile(
    rf"\W{{0,4}}{_LEVEL}(?:(?:[-/]|, | [|/] | to | or ){_LEVEL}){{0,2}}(?!-\w)", re.IGNORECASE
)
_PLACEHOLDER = re.compile(r"(?:<[^<>]*>|\[[^\[\]]*\]|\{[^{}]*\}|[\s.…-])*|n/?a|none", re.IGNORECASE)

Parts = dict[str, list[str]]


class UnreadableReplyError(ValueError):
    """The reply holds no advice that could be found. The message is a whole sentence."""


def parse_reply(reply: str) -> Advice:
    text = _unwrapped(reply)
    parts = _markdown_parts(text)
    if not _text(parts["approach"]) and (document := _json_object(text)) is not None:
        parts = defaultdict(list)
        _add_json(parts, document)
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
        steps=split_items("\n".join(parts["steps"])),
        pattern=pattern,
        pattern_use=_text([more, *parts["pattern_use"]]),
        architecture=_text(parts["architecture"]),
        constraints=_text(parts["constraints"]),
        confidence=confidence,
        rationale=_text([rationale, *parts["rationale"]]),
        risks=split_items("\n".join(parts["risks"])),
    )


def parse_suggestions(reply: str) -> list[str]:
    bullets = (_BULLET.fullmatch(line.strip()) for line in _unwrapped(reply).split("\n"))
    found = dict.fromkeys(_text([bullet[1]])[:300] for bullet in bullets if bullet)
    if not (suggestions := [each for each in found if each]):
        raise UnreadableReplyError("The reply has no list of suggestions.")
    return suggestions[:MOST_SUGGESTIONS]


def split_items(text: str) -> list[str]:
    """The steps or bullets of `text`, each with the code under it. With no marks, its lines."""
    lines = list(_lines(text))
    prose = [line for line, in_code in lines if not in_code]
    marks = next((m for m in (_STEP, _BULLET) if any(map(m.fullmatch, prose))), None)
    items: list[list[str]] = [[]]
    for line, in_code in lines:
        if not in_code and marks and (mark := marks.fullmatch(line)):
            first = mark[mark.lastindex or 0]
            items.append([first.replace("**", "") if first.count("**") % 2 else first])
        elif not in_code and not marks and line.strip():
            items.append([line])
        else:
            items[-1].append(line)
    dedented = ([*item[:1], textwrap.dedent("\n".join(item[1:]))] for item in items)
    return [item for item in map(_text, dedented) if item]


def join_items(items: list[str]) -> str:
    """The text that `split_items` reads as `items`."""
    return "\n".join(
        f"{number}. " + item.replace("\n", "\n   ") for number, item in enumerate(items, 1)
    )


def _unwrapped(reply: str) -> str:
    """Without a reasoning model's thoughts, and without a fence around the whole."""
    text = _THOUGHTS.sub("", "\n".join(reply.removeprefix("\ufeff").splitlines())).strip()
    first, _, rest = text.partition("\n")
    if re.fullmatch(r"`{3,}(?:markdown|md)?\s*", first) and rest.endswith("```"):
        return rest.rstrip("`")
    return text


def _lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it belongs to a code block."""
    fence = ""
    for line in text.splitlines():
        found = _FENCE.fullmatch(line)
        if found and not fence and "`" not in found[2]:
            fence = found[1]
            yield line, True
        else:
            yield line, bool(fence)
            if found and found[1].startswith(fence) and not found[2].strip():
                fence = ""


def _words(name: str) -> str:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"\(.*?\)|['\u2019]|^\W*\d\.", "", name))
    return " ".join(re.findall(r"[a-z0-9]+", name.lower()))


def _part_named(name: str) -> str:
    words = _words(name[:100])
    # The heading is named for the application, as in "Healthcare Considerations".
    about_constraints = words.endswith((" considerations", " constraints"))
    return _PARTS.get(words, "constraints" if about_constraints else "")


def _markdown_parts(text: str) -> Parts:
    parts: Parts = defaultdict(list)
    current = ""
    for line, in_code in _lines(text):
        heading = None if in_code else _HEADING.fullmatch(line.rstrip())
        label = None if in_code else heading or _LABEL.fullmatch(line.rstrip())
        part = _part_named(label["name"] or label["bold"]) if label else ""
        in_list = current in ("steps", "risks") and _BULLET.match(line)
        if label and part and not in_list:
            current = part
            parts[current].append((label["rest"] or "").removeprefix("**").strip())
        elif in_code or line.strip() != "---":
            if not in_code and line.lstrip("#*- ").lower().startswith("step 1"):
                current = "steps"
            parts[current].append(line)
    return parts


def _json_object(text: str) -> object:
    try:
        return json.JSONDecoder(strict=False).raw_decode(text, text.index("{"))[0]
    except (ValueError, RecursionError):
        return None


def _add_json(parts: Parts, value: object, part: str = "", depth: int = 0) -> None:
    if depth > 6 or value is None:
        return
    if isinstance(value, dict):
        for key, member in value.items():
            if part and not _part_named(key) and key not in _PLAIN_KEYS:
                parts[part].append(f"\n**{_words(key[:100]).capitalize()}**: {_flat(member)}")
            else:
                _add_json(parts, member, _part_named(key) or part, depth + 1)
    elif isinstance(value, list):
        parts[part].append(join_items([_flat(member) for member in value]))
    else:
        parts[part].append(str(value))


def _flat(value: object, depth: int = 0) -> str:
    """One step or risk, however it is nested."""
    if depth > 6 or value is None:
        return ""
    if isinstance(value, list):
        return "; ".join(_flat(member, depth + 1) for member in value)
    if not isinstance(value, dict):
        return str(value)
    words = (m for key, m in value.items() if key not in ("code", "language"))
    text = " ".join(_flat(member, depth + 1) for member in words if not isinstance(member, int))
    code = _flat(value.get("code"), depth + 1)
    return f"{text}\n```\n{code}\n```" if code else text


def _text(lines: list[str]) -> str:
    """Empty for a placeholder that was sent back unfilled."""
    text = "\n".join(lines).strip()
    return "" if _PLACEHOLDER.fullmatch(text) else text


def _assessment(text: str) -> str:
    words = _words(text[:200])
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
