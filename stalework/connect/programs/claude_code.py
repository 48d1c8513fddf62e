"""Claude Code, as its documentation describes it."""

from datetime import timedelta

from stalework.connect.programs import trust
from stalework.connect.programs.arguments import Driving
from stalework.connect.programs.base import PERMISSION_HOOK, Hook, Program, mcp_servers_json

PROGRAM = Program(
    name="claude",
    label="Claude Code",
    hooks_file="~/.claude/settings.json",
    moved_by=("CLAUDE_CONFIG_DIR", "~/.claude"),
    hooks=(
        Hook("SessionStart"),
        Hook("UserPromptSubmit"),
        Hook("PreToolUse"),
        Hook("PostToolUse"),
        Hook("PostToolUseFailure"),
        PERMISSION_HOOK,
        Hook("Notification"),
        Hook("Elicitation"),
        Hook("Stop"),
        Hook("StopFailure"),
        Hook("SessionEnd", timedelta(seconds=3)),
        Hook("SessionStart", timedelta(hours=24, minutes=1), wakes=True),
        Hook("Stop", timedelta(hours=24, minutes=1), wakes=True),
        Hook("StopFailure", timedelta(hours=24, minutes=1), wakes=True),
    ),
    trust_step="Accept the folder's trust dialog. Until then an interactive session runs no hook.",
    find_obstacle=trust.claude_code,
    mcp_file=".mcp.json",
    mcp_configuration=mcp_servers_json(),
    driving=Driving(
        start=("-p",),
        resume=("-p", "--resume", "{session}"),
        attach=("--resume",),
        headless_words=("-p", "--print"),
        can_wake=True,
    ),
)
