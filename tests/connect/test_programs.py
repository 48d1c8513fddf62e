"""Each program's hooks, run as the program would run them, with a stand-in for the command."""

import json
import os
import subprocess
import tomllib

import pytest

from stalework.connect import hook
from stalework.connect.programs import PROGRAMS, claude_code, codex, gemini
from stalework.connect.programs.base import VARIABLES
from tests.support.programs import require

every_program = pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.name)


def handlers(program):
    hooks = json.loads(program.hook_configuration)["hooks"]
    return {event: groups[0]["hooks"][0] for event, groups in hooks.items()}


class Machine:
    def __init__(self, home):
        self.home = home
        self.env = {"HOME": str(home), "PATH": f"{home}{os.pathsep}{os.environ['PATH']}"}
        self.env["STALEWORK_AGENT"] = "PinkHill"
        self.script = home / hook.SCRIPT_FILE.removeprefix("~/")
        self.script.parent.mkdir(parents=True)
        self.script.write_text(hook.script())
        self.install("stalework", "true")

    def install(self, name, body):
        (self.home / name).write_text(f'#!/bin/sh\necho "$*" >> "$0.calls"\n{body}\n')
        (self.home / name).chmod(0o755)

    @property
    def heartbeats(self):
        calls = self.home / "stalework.calls"
        return calls.read_text().splitlines() if calls.exists() else []

    def fire(self, program, event, **fields):
        """What the hook printed. It has to exit with 0."""
        return subprocess.check_output(
            ["sh", "-c", handlers(program)[event]["command"]],
            input=json.dumps({"hook_event_name": event, **fields}),
            text=True,
            cwd=self.home,
            env=self.env,
        )


@pytest.fixture
def machine(tmp_path):
    require("jq")
    return Machine(tmp_path / "a home")


@every_program
def test_mail_goes_back_under_the_name_of_the_event_that_fired(machine, program):
    mail = 'Is "$HOME" still at work?\\n <b>'
    machine.install("stalework", f"printf %s '{mail}'")
    for event in program.after_tool_events:
        output = json.loads(machine.fire(program, event))
        assert output == {"hookSpecificOutput": {"hookEventName": event, "additionalContext": mail}}
    assert set(machine.heartbeats) == {"heartbeat PinkHill --automatic --state working"}


@every_program
def test_only_a_real_end_is_reported_as_an_exit(machine, program):
    for reason in ("clear", "resume", "other"):
        assert machine.fire(program, program.end_event, reason=reason) == ""
    assert machine.heartbeats == ["heartbeat PinkHill --automatic --state exited"]


def test_without_a_working_jq_no_exit_is_reported_and_no_mail_is_taken(machine):
    machine.install("jq", "exit 127")
    machine.fire(claude_code.PROGRAM, "SessionEnd", reason="clear")
    machine.fire(claude_code.PROGRAM, "PostToolUse")
    assert machine.heartbeats == []


def test_a_session_that_is_no_agents_sends_nothing(machine):
    del machine.env["STALEWORK_AGENT"]
    assert machine.fire(codex.PROGRAM, "PostToolUse") == ""
    assert machine.heartbeats == []


@every_program
def test_a_failing_command_or_a_missing_script_never_reaches_the_agent(machine, program):
    machine.install("stalework", "echo Usage; exit 2")
    assert {machine.fire(program, event) for event in handlers(program)} == {""}
    machine.script.unlink()
    assert {machine.fire(program, event) for event in handlers(program)} == {""}


def test_timeouts_are_in_each_programs_unit_and_within_its_limit():
    def timeouts(program):
        return {event: handler["timeout"] for event, handler in handlers(program).items()}

    assert timeouts(claude_code.PROGRAM)["SessionEnd"] == 30
    assert timeouts(codex.PROGRAM) == {"PostToolUse": 30, "SessionEnd": 3}
    assert timeouts(gemini.PROGRAM) == {"AfterTool": 30_000, "SessionEnd": 30_000}


@every_program
def test_the_mcp_server_is_given_the_agents_variables(program):
    if program.mcp_file.endswith(".toml"):
        server = tomllib.loads(program.mcp_configuration)["mcp_servers"]["stalework"]
        passed_on = server["env_vars"]
    else:
        server = json.loads(program.mcp_configuration)["mcpServers"]["stalework"]
        passed_on = server["env"]
    assert [server["command"], *server["args"]] == ["stalework", "mcp"]
    assert tuple(passed_on) == VARIABLES
