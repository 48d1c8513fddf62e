"""The real Codex accepts what `stalework connect` writes, and `doctor` sees trust as Codex does."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from stalework.connect.programs import codex
from tests.support.programs import require

pytestmark = pytest.mark.end_to_end

WITH_AGENTS = Path(__file__).parents[1] / "tools" / "with-agents"
SESSION = """
import json, subprocess, sys
from pathlib import Path

def stalework(*words):
    return subprocess.run([sys.executable, "-m", "stalework", *words], stdout=-1, text=True).stdout

def hooks():
    with subprocess.Popen(["codex", "app-server"], stdin=-1, stdout=-1, text=True) as server:
        client = {"clientInfo": {"name": "test", "version": "1"}}
        for method, params in (("initialize", client), ("hooks/list", {"cwds": [str(Path.cwd())]})):
            request = {"id": method, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            answer = next(a for a in map(json.loads, server.stdout) if a.get("id") == method)
        server.stdin.close()
        server.stdout.read()
    return answer["result"]["data"][0]["hooks"]

stalework("connect", "--agent", "codex")
seen = {"before": hooks()}
with (Path.home() / ".codex" / "config.toml").open("a") as config:
    for hook in seen["before"]:
        config.write('[hooks.state."{key}"]\\ntrusted_hash = "{currentHash}"\\n'.format(**hook))
stalework("connect", "--agent", "codex", "--allow", "approve")
seen |= {"after": hooks(), "doctor": stalework("doctor")}
stalework("connect", "--remove")
print(json.dumps(seen))
"""


def test_codex_asks_for_approval_once(tmp_path):
    require("npm")
    require("unshare")
    command = [WITH_AGENTS, sys.executable, "-c", SESSION]
    env = {name: value for name, value in os.environ.items() if not name.startswith("STALEWORK_")}
    seen = json.loads(subprocess.check_output(command, cwd=tmp_path, env=env, timeout=600))
    count = len(codex.PROGRAM.hooks)
    assert [hook["trustStatus"] for hook in seen["before"]] == ["untrusted"] * count
    assert [hook["trustStatus"] for hook in seen["after"]] == ["trusted"] * count
    assert "Codex: its trust step is done" in seen["doctor"]
