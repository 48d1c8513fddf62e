"""Puts Stalework's hooks into the text of a program's settings, and takes them out again.

Codex ties its trust in a hook to the hook's place and definition. So Stalework's go after all
others, and one that is already right is not touched.
"""

import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from stalework.connect import hook
from stalework.connect.programs.base import Program
from stalework.connect.programs.trust import Installed
from stalework.repository import splice
from stalework.repository.text import line_ending

Json = dict[str, Any]


class BrokenSettingsError(Exception):
    """The message is the place in the file, and what is wrong there."""


def wanted(program: Program, machine_folder: Path) -> dict[str, list[Json]]:
    """The handlers for each event."""
    handlers: dict[str, list[Json]] = {}
    for each in program.hooks:
        handler = {
            "type": "command",
            "command": hook.command_line(machine_folder, program.name, wakes=each.wakes),
            "timeout": each.timeout // program.timeout_unit,
        }
        background = {"asyncRewake": True} if each.wakes else {}
        handlers.setdefault(each.event, []).append(handler | background)
    return handlers


def parse(text: str, *, allows_comments: bool = True) -> Json:
    try:
        settings = json.loads(splice.without_comments(text) if allows_comments else text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise BrokenSettingsError(f"{place}: it is not valid JSON ({error.msg})") from error
    except (ValueError, RecursionError) as error:
        raise BrokenSettingsError("the top level: it is too large or deep to read") from error
    if not isinstance(settings, dict):
        raise BrokenSettingsError("the top level: it should be an object")
    if not isinstance(settings.get("hooks", {}), dict):
        raise BrokenSettingsError("hooks: it should be an object")
    return settings


def installed(settings: Json) -> Iterator[Installed]:
    """Stalework's handlers, whichever of its installations wrote them."""
    for event, groups in settings.get("hooks", {}).items():
        for number, group in _objects(groups):
            for position, handler in _objects(group.get("hooks")):
                if f"/stalework/connect/{hook.MAIN.name}" in str(handler.get("command")):
                    yield Installed(event, number, position, handler)


def empty_parts(settings: Json) -> list[str]:
    """What `merge` would take for its own leavings, unless it is told to keep them."""
    if settings.get("hooks") == {}:
        return ["hooks"]
    return [event for event, groups in settings.get("hooks", {}).items() if groups == []]


def merge(text: str, handlers: dict[str, list[Json]], *, keep: Collection[str] = ()) -> str:
    """The settings with exactly these of Stalework's handlers."""
    for event, listed in handlers.items():
        for number, handler in enumerate(listed):
            text = _put(text, event, number, handler)
    while surplus := _surplus(parse(text), handlers):
        text = _take_out(text, surplus[-1], keep)
    return text


def _put(text: str, event: str, number: int, handler: Json) -> str:
    settings = parse(text)
    present = [each for each in installed(settings) if each.event == event]
    if number < len(present):
        found = present[number]
        return text if found.handler == handler else splice.put(text, found.keys, handler)
    group = {"hooks": [handler]}
    if not settings and "/" not in text:
        laid_out = splice.spell({"hooks": {event: [group]}}, "  ")
        return text.replace(text.strip(), laid_out.replace("\n", line_ending(text)))
    if "hooks" not in settings:
        return splice.put(text, ["hooks"], {event: [group]})
    if event not in settings["hooks"]:
        return splice.put(text, ["hooks", event], [group])
    if not isinstance(groups := settings["hooks"][event], list):
        raise BrokenSettingsError(f"hooks.{event}: it should be a list")
    return splice.put(text, ["hooks", event, len(groups)], group)


def _surplus(settings: Json, handlers: dict[str, list[Json]]) -> list[Installed]:
    present = list(installed(settings))
    return [
        each
        for index, each in enumerate(present)
        if sum(earlier.event == each.event for earlier in present[:index])
        >= len(handlers.get(each.event, ()))
    ]


def _take_out(text: str, found: Installed, keep: Collection[str]) -> str:
    """With whatever held nothing else."""
    hooks = parse(text)["hooks"]
    if len(hooks[found.event][found.group]["hooks"]) > 1:
        return splice.remove(text, found.keys)
    if len(hooks[found.event]) > 1 or found.event in keep:
        return splice.remove(text, found.keys[:3])
    return splice.remove(text, found.keys[: 2 if len(hooks) > 1 or "hooks" in keep else 1])


def _objects(listed: object) -> list[tuple[int, Json]]:
    members = listed if isinstance(listed, list) else []
    return [(index, each) for index, each in enumerate(members) if isinstance(each, dict)]
