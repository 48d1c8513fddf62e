"""Divides a reply, in Markdown or JSON, into the parts of a piece of advice."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from stalework.consult.items import STEP, join_items, lines_and_code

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
# The parts that the prompt asks for under the heading of another.
_SECTIONS = {
    "assessment": "diagnosis",
    "root_cause": "diagnosis",
    "why_it_works": "approach",
    "why_failed": "approach",
    "pattern_use": "pattern",
    "rationale": "confidence",
}
_PLAIN_KEYS = {"name", "level", "text", "description", "summary", "step", "title", "risk"}

_HEADING = re.compile(r" {0,3}(?P<level>#{1,6}) +(?P<name>[^:]{1,80})(?::(?:\*\*)?(?P<rest>.*))?")
_LABEL = re.compile(
    r"(?P<bullet>[-*] |\d\. )?"
    r"(?:\*\*(?P<bold>[^*]{1,60})\*\*(?: ?\([^)]{0,30}\))?(?::|(?<=:\*\*)|$)"
    r"|(?P<name>[A-Z][^:*`]{1,50}):)(?P<rest>.*)"
)
_JUST_A_LEVEL = re.compile(r"\W*(?:(?:high|medium|low)\W*(?:[^\w\s].*)?)?", re.IGNORECASE)

Parts = dict[str, list[str]]


class Dress(IntEnum):
    """How much a label stands out from the text around it."""

    LISTED = 0
    LISTED_BOLD = 1
    PLAIN = 2
    BOLD = 3


@dataclass(frozen=True)
class Label:
    """A line that may open a part. `level` is that of a heading, and 0 for any other line."""

    line: int
    part: str
    rest: str
    dress: Dress
    level: int = 0

    @property
    def section(self) -> str:
        return _SECTIONS.get(self.part, self.part)


def words_of(name: str) -> str:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"\(.*?\)|['\u2019]|^\W*\d\.", "", name))
    return " ".join(re.findall(r"[a-z0-9]+", name.lower()))


def markdown_parts(text: str) -> Parts:
    lines = list(lines_and_code(text))
    prose = {number: line.rstrip() for number, (line, in_code) in enumerate(lines) if not in_code}
    found = [label for number, line in prose.items() if (label := _label(number, line))]
    openers = {label.line: label for label in _openers(_likeliest(found))}
    has_steps = any(label.part == "steps" for label in openers.values())
    parts: Parts = defaultdict(list)
    current = ""
    for number, (line, in_code) in enumerate(lines):
        if label := openers.get(number):
            current = label.part
            parts[current].append(label.rest.strip())
        elif in_code or line.strip() != "---":
            step = None if in_code or has_steps else STEP.fullmatch(line)
            if step and step["number"] == "1" and any(parts["approach"]):
                current = "steps"
            parts[current].append(line)
    return parts


def json_parts(text: str) -> Parts:
    parts: Parts = defaultdict(list)
    try:
        document = json.JSONDecoder(strict=False).raw_decode(text, text.index("{"))[0]
    except (ValueError, RecursionError):
        return parts
    _add_json(parts, document)
    return parts


def _part_named(name: str) -> str:
    words = words_of(name[:100])
    # The heading is named for the application, as in "Healthcare Considerations".
    about_constraints = words.endswith((" considerations", " constraints"))
    return _PARTS.get(words, "constraints" if about_constraints else "")


def _label(number: int, line: str) -> Label | None:
    if found := _HEADING.fullmatch(line):
        name, dress, level = found["name"], Dress.BOLD, len(found["level"])
    elif found := _LABEL.fullmatch(line):
        dresses = (
            (Dress.LISTED, Dress.LISTED_BOLD) if found["bullet"] else (Dress.PLAIN, Dress.BOLD)
        )
        name, dress, level = found["name"] or found["bold"], dresses[bool(found["bold"])], 0
    else:
        return None
    part = _part_named(name)
    return Label(number, part, found["rest"] or "", dress, level) if part else None


def _likeliest(labels: Sequence[Label]) -> list[Label]:
    """The headings, and for each part at most one other label. The rest only mention a part."""
    top_level: dict[str, int] = {}
    for label in labels:
        if label.level and label.part == label.section:
            top_level[label.part] = min(label.level, top_level.get(label.part, label.level))
    headings: list[Label] = []
    rivals: dict[str, list[Label]] = defaultdict(list)
    for label in labels:
        is_at_home = bool(headings) and headings[-1].section == label.section
        if label.level and (is_at_home or label.level <= top_level.get(label.part, label.level)):
            headings.append(label)
        elif not label.level and (is_at_home or not {label.section, label.part} & set(top_level)):
            rivals[label.part].append(label)
    # Of equals the last counts, since the approach comes early and may mention any other part.
    best = (
        max(found if part == "approach" else reversed(found), key=lambda label: label.dress)
        for part, found in rivals.items()
    )
    return sorted([*headings, *best], key=lambda label: label.line)


def _openers(labels: Sequence[Label]) -> Iterator[Label]:
    """A label that stands out less than the one that it follows is a line of that one's text."""
    current = None
    for label in labels:
        if current is None or _ends(current, label):
            current = label
            yield label


def _ends(current: Label, label: Label) -> bool:
    if label.level or (current.level and label.section == current.section):
        return True
    if label.dress < Dress.PLAIN and current.part in ("steps", "risks"):
        return False
    if label.dress >= current.dress or label.part == "approach":
        return True
    is_verdict = label.part == "confidence" and _JUST_A_LEVEL.fullmatch(label.rest)
    return label.dress >= Dress.PLAIN and bool(is_verdict or label.section == current.section)


def _add_json(parts: Parts, value: object, part: str = "", depth: int = 0) -> None:
    if depth > 6 or value is None:
        return
    if isinstance(value, dict):
        for key, member in value.items():
            if part and not _part_named(key) and key not in _PLAIN_KEYS:
                parts[part].append(f"\n**{words_of(key[:100]).capitalize()}**: {_flat(member)}")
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
