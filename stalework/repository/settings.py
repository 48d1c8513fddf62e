"""Reads `stalework.yaml` into overrides of the policy."""

import os
import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml

from stalework.repository.decoding import readable
from stalework.repository.files import UnreadableError, clean
from stalework.repository.report import Report, quoted
from stalework.repository.snapshot import Problem
from stalework.repository.text import read_text
from stalework.rules.policy import SETTINGS, Policy, Written

NAMES = ("stalework.yaml", "stalework.yml")
LARGEST_FILE = 64 * 1024
DEEPEST = 20
MOST_ALIASES = 50

_BLOCKS = sorted({setting.block for setting in SETTINGS.values()})
_ODD_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u3000]")
"""What a web page or a word processor leaves in pasted text. To YAML it is a letter."""
_BOOLEAN, _NULL = "tag:yaml.org,2002:bool", "tag:yaml.org,2002:null"


def read_settings(root: Path) -> tuple[dict[str, Any] | None, list[Problem]]:
    """The valid overrides, or None if the file is unreadable, and what is wrong with the rest."""
    name = next((name for name in NAMES if os.path.lexists(root / name)), None)
    if name is None:
        return {}, []
    report = Report(name)
    try:
        text = readable(read_text(root, name, largest=LARGEST_FILE).text)
        return _overrides(_compose(_ODD_SPACE.sub(" ", text)), report), report.problems
    except UnreadableError as error:
        report.unreadable(error)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        report.add(f"Not valid YAML: {error.problem}.", line)
    except (yaml.YAMLError, ValueError, OverflowError):
        report.add("Not valid YAML: it holds a character that YAML does not allow.")
    return None, report.problems


def _compose(text: str) -> yaml.Node | None:
    """The document as nodes, which know their lines and leave aliases unexpanded."""
    depth = aliases = 0
    for event in yaml.parse(text, yaml.SafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > DEEPEST:
            raise UnreadableError(f"it is nested more than {DEEPEST} deep")
        if aliases > MOST_ALIASES:
            raise UnreadableError(f"it has more than {MOST_ALIASES} aliases")
    document: yaml.Node | None = yaml.compose(text, yaml.SafeLoader)
    return document


def _overrides(document: yaml.Node | None, report: Report) -> dict[str, Any]:
    if document is None or document.tag == _NULL:
        return {}
    if not isinstance(document, yaml.MappingNode):
        raise UnreadableError("it should hold blocks such as `patrol:`, each with its keys")
    overrides: dict[str, Any] = {}
    for key, line, node in _keys(document, report):
        if key not in SETTINGS:
            report.add(f"{quoted(key)} is not a setting.{_suggestion(key, SETTINGS)}", line)
            continue
        try:
            policy = Policy().overridden({key: _value(node)})
        except ValueError as error:
            report.add(f"{key}: {error}", line)
            continue
        if key in overrides:
            report.add(f"{key} is set twice. This later value is used.", line, warning=True)
        overrides[key] = SETTINGS[key].written(policy)
    return overrides


def _keys(document: yaml.MappingNode, report: Report) -> Iterator[tuple[str, int, yaml.Node]]:
    for block, line, body in _entries(document):
        if block not in _BLOCKS:
            hint = _suggestion(block, _BLOCKS) or f" The blocks are {', '.join(_BLOCKS)}."
            report.add(f"{quoted(block)} is not a block of settings.{hint}", line)
        elif isinstance(body, yaml.MappingNode):
            yield from ((f"{block}.{name}", at, node) for name, at, node in _entries(body))
        elif body.tag != _NULL:
            report.add(f"`{block}:` should be followed by indented `key: value` lines.", line)


def _entries(mapping: yaml.MappingNode) -> Iterator[tuple[str, int, yaml.Node]]:
    for key, value in mapping.value:
        name = key.value if isinstance(key, yaml.ScalarNode) else "?"
        yield name.lower().replace("-", "_"), key.start_mark.line + 1, value


def _value(node: yaml.Node) -> Written:
    if isinstance(node, yaml.ScalarNode):
        if node.tag == _BOOLEAN:
            return node.value.lower() in ("true", "yes", "on")
        if node.tag == _NULL:
            raise ValueError("It has no value. Give it one, or remove the line.")
        return clean(node.value)
    if all(isinstance(item, yaml.ScalarNode) for item in node.value):
        return [clean(item.value) for item in node.value]
    raise ValueError("It should be one value, or a plain list.")


def _suggestion(name: str, known: Iterable[str]) -> str:
    close = get_close_matches(name[:100], list(known), n=1)
    return f" Did you mean {close[0]}?" if close else ""
