"""Gemini CLI."""

from datetime import timedelta

from stalework.connect.programs import trust
from stalework.connect.programs.arguments import Driving
from stalework.connect.programs.base import Hook, Program, mcp_servers_json

_SETTINGS = "~/.gemini/settings.json"

PROGRAM = Program(
    name="gemini",
    label="Gemini CLI",
    hooks_file=_SETTINGS,
    moved_by=("GEMINI_CLI_HOME", "~"),
    allows_comments=True,
    hooks=(
        Hook("SessionStart"),
        Hook("BeforeAgent"),
        Hook("BeforeTool"),
        Hook("AfterTool"),
        Hook("Notification"),
        Hook("AfterAgent"),
        Hook("SessionEnd"),
    ),
    timeout_unit=timedelta(milliseconds=1),
    trust_step="Trust the folder when Gemini asks. It runs no hook in any other.",
    find_obstacle=trust.gemini,
    mcp_file=_SETTINGS,
    mcp_configuration=mcp_servers_json(),
    driving=Driving(
        resume=("--resume", "{session}"), attach=("--resume",), headless_words=("-p", "--prompt")
    ),
)
