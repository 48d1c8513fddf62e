"""What each program's own files say about whether it will run Stalework's hooks. Only read.

Each check returns what stands in the way, if anything.
It raises OSError or ValueError if it cannot tell.
"""

import hashlib
import json
import os
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from stalework.repository.splice import without_comments


class Installed(NamedTuple):
    """One of Stalework's handlers, and its place in a program's settings."""

    event: str
    group: int
    position: int
    handler: dict[str, Any]

    @property
    def keys(self) -> list[str | int]:
        return ["hooks", self.event, self.group, "hooks", self.position]


@dataclass(frozen=True)
class Setup:
    path: Path
    settings: dict[str, Any]
    hooks: list[Installed]
    root: Path
    """The connected folder."""


class Obstacle(NamedTuple):
    cause: str
    mend: str = ""
    """If there is none, the program's trust step remains."""


def claude_code(setup: Setup) -> Obstacle | None:
    if setup.settings.get("disableAllHooks"):
        return Obstacle("all hooks are switched off", f"Take disableAllHooks out of {setup.path}.")
    state = _json(Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json")
    folders = (setup.root, *setup.root.parents)
    if any(_at(state, "projects", str(each), "hasTrustDialogAccepted") for each in folders):
        return None
    return Obstacle("it has not been told to trust this folder")


def codex(setup: Setup) -> Obstacle | None:
    path = setup.path.with_name("config.toml")
    config = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
    for feature in ("hooks", "codex_hooks"):
        if _at(config, "features", feature) is False:
            return Obstacle("all hooks are switched off", f"Take features.{feature} out of {path}.")
    unapproved = []
    for each in setup.hooks:
        place, digest = codex_approval(setup.path, each)
        state = _at(config, "hooks", "state", place)
        if _at(state, "enabled") is False:
            return Obstacle(f"its {each.event} hook is switched off", "Switch it on under /hooks.")
        if _at(state, "trusted_hash") != digest:
            unapproved.append(each.event)
    return Obstacle(f"no approval is seen for {', '.join(unapproved)}") if unapproved else None


def gemini(setup: Setup) -> Obstacle | None:
    if _at(setup.settings, "hooksConfig", "enabled") is False:
        mend = f"Take hooksConfig.enabled out of {setup.path}."
        return Obstacle("all hooks are switched off", mend)
    disabled = _at(setup.settings, "hooksConfig", "disabled")
    if isinstance(disabled, list) and any(h.handler["command"] in disabled for h in setup.hooks):
        mend = f"Take them out of hooksConfig.disabled in {setup.path}."
        return Obstacle("Stalework's hooks are switched off", mend)
    if _at(setup.settings, "security", "folderTrust", "enabled") is False:
        return None
    rules = _json(setup.path.with_name("trustedFolders.json"))
    for folder in sorted(rules, key=len, reverse=True):
        covered = Path(folder).parent if rules[folder] == "TRUST_PARENT" else Path(folder)
        if setup.root.is_relative_to(os.path.realpath(covered)):
            if rules[folder] == "DO_NOT_TRUST":
                return Obstacle(f"it distrusts {folder}", "Change that under /permissions.")
            return None
    return Obstacle("it has not been told to trust this folder")


def codex_approval(path: Path, hook: Installed) -> tuple[str, str]:
    """Under which key Codex stores what, when a person approves a hook."""
    event = re.sub(r"(?<=.)([A-Z])", r"_\1", hook.event).lower()
    definition = {"event_name": event, "hooks": [{"async": False} | hook.handler]}
    spelled = json.dumps(definition, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    digest = hashlib.sha256(spelled.encode()).hexdigest()
    return f"{path}:{event}:{hook.group}:{hook.position}", f"sha256:{digest}"


def _json(path: Path) -> dict[str, Any]:
    text = path.read_text(encoding="utf-8-sig") if path.exists() else "{}"
    found = json.loads(without_comments(text))
    return found if isinstance(found, dict) else {}


def _at(document: object, *keys: str) -> object:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document
