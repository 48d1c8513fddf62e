"""JSON whose shape cannot be trusted. A bad value is reported with its key, and skipped."""

import json
import math
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from stalework.repository.decoding import readable
from stalework.repository.files import UnreadableError
from stalework.repository.report import LARGEST_COUNT, Report, quoted
from stalework.repository.snapshot import Measure
from stalework.repository.times import parse_time
from stalework.rules.measures import read_measure

DEEPEST = 100
LONGEST_WORD = 40

_STRING_OR_BRACKET = re.compile(r'"(?>(?:[^"\\]++|\\.)*)"?|([\[{])|([\]}])', re.DOTALL)
_NUMBER = re.compile(r"([+-]?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?) ?%?")


class InvalidJSONError(UnreadableError):
    def __init__(self, error: json.JSONDecodeError) -> None:
        super().__init__(f"it is not valid JSON ({error.msg.removesuffix(' at').lower()})")
        self.line = error.lineno


def parse_object(text: str) -> dict[str, Any]:
    """The JSON object that is the whole text, or UnreadableError."""
    if not text.strip():
        raise UnreadableError("it is empty")
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text):
        depth += bool(token[1]) - bool(token[2])
        if depth > DEEPEST:
            raise UnreadableError(f"it is nested more than {DEEPEST} deep")
    try:
        document = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise InvalidJSONError(error) from error
    except ValueError as error:
        raise UnreadableError("it holds a number with too many digits") from error
    if not isinstance(document, dict):
        raise UnreadableError("it should hold one JSON object")
    return document


class Node:
    """A place in a document. One that is missing or null gives every reader's empty value."""

    def __init__(self, value: object, report: Report, place: str = "") -> None:
        self.value = value
        self._report = report
        self._place = place

    def get(self, *keys: str) -> "Node":
        """The first of these keys that has a value."""
        if not isinstance(self.value, dict):
            self._expected("an object")
        members = self.value if isinstance(self.value, dict) else {}
        key = next((key for key in keys if members.get(key) is not None), keys[0])
        return Node(members.get(key), self._report, f"{self._place}.{key}".lstrip("."))

    def nothing(self) -> "Node":
        return Node(None, self._report)

    def items(self) -> Iterator["Node"]:
        if not isinstance(self.value, list):
            self._expected("a list")
            return
        for position, item in enumerate(self.value):
            yield Node(item, self._report, f"{self._place}[{position}]")

    def text(self) -> str:
        """Text; a list of texts gives one on each line."""
        if isinstance(self.value, list):
            return "\n".join(filter(None, (item.text() for item in self.items())))
        if isinstance(self.value, dict):
            return self.get("description", "summary", "text", "path").text()
        return "" if self.value is None else readable(str(self.value)).strip()

    def word(self) -> str:
        """A status or result in lower case with underscores."""
        return "_".join(re.findall(r"[^\W_]+", self.text().lower()))[:LONGEST_WORD]

    def count(self) -> int | None:
        number = _number(self.value)
        if number is not None and 0 <= number <= LARGEST_COUNT and number.is_integer():
            return int(number)
        self._expected(f"a whole number from 0 to {LARGEST_COUNT:,}")
        return None

    def measure(self) -> Measure | None:
        if isinstance(self.value, bool):
            return str(self.value).lower()
        number = _number(self.value)
        if number is None and isinstance(self.value, str):
            return read_measure(self.text())
        if number is None or not math.isfinite(number):
            self._expected("a finite number, or text")
            return None
        return number

    def time(self) -> datetime | None:
        try:
            return parse_time(self.text()) if self.value else None
        except ValueError:
            self._expected("a time such as 2026-01-31T09:00:00Z")
            return None

    def complain(self, message: str, *, warning: bool = False) -> None:
        self._report.add(f"{self._place} {message}", warning=warning)

    def _expected(self, kind: str) -> None:
        if self.value is not None:
            self.complain(f"is {quoted(self.value)}, but should be {kind}.")
            self.value = None


def _number(value: object) -> float | None:
    if isinstance(value, float):
        return value
    found = _NUMBER.fullmatch(str(value).strip()) if isinstance(value, int | str) else None
    return float(found[1]) if found else None
