"""Claude Code, as its documentation describes it."""

from stalework.connect.programs.base import Program, mcp_servers_json

PROGRAM = Program(
    name="claude",
    label="Claude Code",
    hooks_file="~/.claude/settings.json",
    after_tool_events=("PostToolUse", "PostToolUseFailure"),
    end_event="SessionEnd",
    trust_step="Accept the folder's trust dialog. Until then an interactive session runs no hook.",
    mcp_file=".mcp.json",
    mcp_configuration=mcp_servers_json(),
)
