"""The real Codex and Gemini CLI, a scripted model, the real watcher, and a stand-in server."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.programs import require

pytestmark = pytest.mark.end_to_end

REPOSITORY = Path(__file__).parents[3]
SESSION = """
import json, os, signal, subprocess, sys
from pathlib import Path
from stalework.connect import hook, machine, wire
from stalework.connect.programs import PROGRAMS
from tests.support.machines import Exchange, connect_checkout, until

prompt, *command = sys.argv[1:]
program = next(each for each in PROGRAMS if each.name == command[0])
folder, root, server = machine.folder(), Path.home() / "shop", Exchange()
connect_checkout(folder, root, server.url)
file = Path(program.hooks_file).expanduser()
handler = [{"hooks": [{"type": "command", "command": hook.command_line(folder, program.name)}]}]
hooks = {"hooks": {each.event: handler for each in program.hooks}}
file.write_text(json.dumps((json.loads(file.read_text()) if file.exists() else {}) | hooks))
(bd := Path.home() / "bin" / "bd").write_text("#!/bin/sh")
bd.chmod(0o755)

quiet = {"stdin": subprocess.DEVNULL, "stdout": sys.stderr, "start_new_session": True}
agent = subprocess.Popen([*command, prompt], cwd=root, **quiet)
try:
    if "hang:" in prompt:
        until(lambda: server.of(wire.Nudged), seconds=120)
        os.killpg(agent.pid, signal.SIGKILL)
    until(lambda: server.of(wire.Exited | wire.Died), seconds=120)
finally:
    machine.save(folder, [])
    agent.kill()
print(json.dumps({
    "kinds": server.kinds(),
    "steps": [[each.claimed, each.failed] for each in server.of(wire.ToolEnded)],
    "errors": [each.error for each in server.of(wire.Paused)],
    "was_told": "shop-1 is still in progress" in Path(os.environ["MODEL_LOG"]).read_text(),
}))
"""
WORK = "run: bd update shop-1 --claim\nrun: ls missing\nsay: That is all.\n"
CODEX = ("codex", "exec", "--dangerously-bypass-hook-trust")


def play(prompt, *command):
    require("npm")
    require("unshare")
    inside = [REPOSITORY / "tests/tools/with-agents", sys.executable, "-c", SESSION]
    seen = json.loads(subprocess.check_output([*inside, prompt, *command], cwd=REPOSITORY))
    assert seen["steps"] == [[["shop-1"], False], [[], True]]
    return seen


def test_codex_is_nudged_and_then_meets_a_rate_limit():
    seen = play(f"{WORK}fail: 429", *CODEX)
    assert seen["kinds"][-3:] == ["Nudged", "Paused", "Exited"]
    assert (seen["errors"], seen["was_told"]) == (["rate_limit"], True)


def test_a_killed_codex_is_found_dead():
    assert play(f"{WORK}hang: 100", *CODEX)["kinds"][-2:] == ["Nudged", "Died"]


def test_gemini_is_nudged_once_and_exits():
    seen = play(f"{WORK}say: Still that.", "gemini", "--yolo", "-p")
    assert seen["kinds"][-4:] == ["Nudged", "Prompted", "TurnEnded", "Exited"]
    assert seen["was_told"]
