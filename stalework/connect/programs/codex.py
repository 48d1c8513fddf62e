"""The Codex CLI."""

import json
from datetime import timedelta

from stalework.connect.programs import trust
from stalework.connect.programs.arguments import Driving
from stalework.connect.programs.base import (
    MCP_ARGUMENTS,
    MCP_COMMAND,
    PERMISSION_HOOK,
    VARIABLES,
    Hook,
    Program,
)
from stalework.connect.programs.codex_transcript import has_failed

PROGRAM = Program(
    name="codex",
    label="Codex",
    hooks_file="~/.codex/hooks.json",
    moved_by=("CODEX_HOME", "~/.codex"),
    hooks=(
        Hook("SessionStart"),
        Hook("UserPromptSubmit"),
        Hook("PreToolUse"),
        Hook("PostToolUse"),
        PERMISSION_HOOK,
        Hook("PostModelRequest"),
        Hook("Stop"),
        Hook("Interrupt", timedelta(seconds=3)),
        Hook("SessionEnd", timedelta(seconds=3)),
    ),
    trust_step="Start Codex, and approve each hook under /hooks. Until then it skips them.",
    find_obstacle=trust.codex,
    mcp_file="~/.codex/config.toml",
    mcp_configuration=(
        "[mcp_servers.stalework]\n"
        f"command = {json.dumps(MCP_COMMAND)}\n"
        f"args = {json.dumps(MCP_ARGUMENTS)}\n"
        f"env_vars = {json.dumps(VARIABLES, indent=2)}"
    ),
    driving=Driving(
        start=("exec", "-"),
        resume=("exec", "resume", "{session}", "-"),
        attach=("resume",),
        headless_words=("exec", "e"),
        can_wake=True,
        queue=("queue", "--thread", "{session}", "--message", "{text}"),
        has_failed=has_failed,
    ),
)
