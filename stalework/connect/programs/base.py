"""What Stalework has to know about an agent program, and the configuration that follows."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta

from stalework.connect.hook_run import PERMISSION_SECONDS
from stalework.connect.programs.arguments import Driving
from stalework.connect.programs.trust import Obstacle, Setup

MCP_COMMAND = "stalework"
MCP_ARGUMENTS = ("mcp",)
VARIABLES = (
    "STALEWORK_URL",
    "STALEWORK_TOKEN",
    "STALEWORK_PROJECT",
    "STALEWORK_AGENT",
    "STALEWORK_RUN",
)
"""What the MCP server takes from the agent's environment, which programs pass on only if told."""


@dataclass(frozen=True)
class Hook:
    """One handler in a program's settings. Its command is `hook.command_line(..., wakes=wakes)`."""

    event: str
    timeout: timedelta = timedelta(seconds=10)
    wakes: bool = False
    """It waits for mail in the background, and is installed with `"asyncRewake": true`."""


PERMISSION_HOOK = Hook("PermissionRequest", timedelta(seconds=PERMISSION_SECONDS + 30))
"""It waits only in a checkout that allows `approve`, and gives up before this timeout."""


@dataclass(frozen=True, kw_only=True)
class Program:
    name: str
    """Its command."""
    label: str
    hooks_file: str
    """The user's own file, so that every worktree is covered and no repository is changed."""
    moved_by: tuple[str, str] = ("", "")
    """A variable that moves that file, and the start of its path that the variable replaces."""
    allows_comments: bool = False
    hooks: tuple[Hook, ...] = ()
    timeout_unit: timedelta = timedelta(seconds=1)
    trust_step: str
    """What a person has to do before the program runs the hooks."""
    find_obstacle: Callable[[Setup], Obstacle | None] | None = None
    """Looks whether that was done, if the program's files show it."""
    mcp_file: str
    mcp_configuration: str
    driving: Driving = field(default_factory=Driving)


def mcp_servers_json() -> str:
    """For a program that reads an `mcpServers` object, and expands `${NAME:-}` in it."""
    env = {name: f"${{{name}:-}}" for name in VARIABLES}
    server = {"command": MCP_COMMAND, "args": MCP_ARGUMENTS, "env": env}
    return json.dumps({"mcpServers": {"stalework": server}}, indent=2)
