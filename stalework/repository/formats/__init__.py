"""The one table of the formats that Stalework reads. Nothing outside this package names one."""

from __future__ import annotations

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # `stalework list` passes through this package, and needs neither.
    from stalework.repository.edits import Edit
    from stalework.repository.formats.base import Format

FORMATS = {
    "beads": "stalework.repository.formats.bd.format:Bd",
    "specs": "stalework.repository.formats.spec_kit.format:SpecKit",
    "goals": "stalework.repository.formats.acis.format:Acis",
    "ralph-loop-plugin": "stalework.repository.formats.loops.ralph_plugin:RalphPlugin",
    "ralph-prd": "stalework.repository.formats.loops.lists:StoryList",
    "feature-list": "stalework.repository.formats.loops.lists:FeatureList",
    "spec-kit-tasks": "stalework.repository.formats.loops.lists:TaskList",
    "autoresearch-tsv": "stalework.repository.formats.loops.experiments:ResultsTable",
    "pi-autoresearch": "stalework.repository.formats.loops.experiments:PiLog",
    "ralph-claude-code": "stalework.repository.formats.loops.ralph_folder:RalphFolder",
    "openspec": "stalework.repository.formats.openspec:OpenSpec",
    "gsd": "stalework.repository.formats.gsd:Gsd",
    "bmad": "stalework.repository.formats.bmad:Bmad",
    "humaninloop": "stalework.repository.formats.humaninloop.format:HumanInLoop",
}
"""Each format's class, by the name under which its sources and changes are stored and sent.

A name is a slug of at most 64 characters, and never changes. A class is imported only when it is
needed, so that a command starts no slower for the formats that it does not use.
"""


def find_format(name: str) -> Format[Any] | None:
    """None for a name that only another version of Stalework knows."""
    return resolve_name(FORMATS[name])() if name in FORMATS else None


def all_formats() -> dict[str, Format[Any]]:
    return {name: resolve_name(path)() for name, path in FORMATS.items()}


def checkout_environment() -> dict[str, str]:
    """What a command's environment says about the checkout that it is given.

    A server never applies its own, which would send all of its projects to one place.
    """
    return {k: v for each in all_formats().values() for k, v in each.variables().items()}


def format_for(edit: Edit) -> Format[Any] | None:
    """The format that an edit names; if it names none, the first that can write it."""
    if edit.format:
        return find_format(edit.format)
    return next((each for each in all_formats().values() if each.writes(edit)), None)
