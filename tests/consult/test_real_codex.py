"""The real Codex, signed in and set up as a user's is, with a scripted model behind it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.programs import require

pytestmark = pytest.mark.end_to_end

WITH_AGENTS = Path(__file__).parents[1] / "tools" / "with-agents"
SESSION = """
import json, os, subprocess, sys
from pathlib import Path
from stalework.consult.consultants import ConsultantError, find_consultant

traces, settings = Path.cwd(), Path.home() / ".codex"
sign_in = ["codex", "login", "--with-api-key"]
subprocess.run(sign_in, input=b"the-users-key", check=True, stdout=sys.stderr)
with (settings / "config.toml").open("a") as config:
    config.write(f'[mcp_servers.mine]\\ncommand = "touch"\\nargs = ["{traces}/mcp"]\\n')

def ask(prompt):
    try:
        return vars(find_consultant("codex", model="", timeout="2m").ask(prompt))
    except ConsultantError as error:
        return str(error)

seen = {"reply": ask("say: Page it"), "failure": ask("fail: 400")}
seen["request"] = json.loads(Path(os.environ["MODEL_LOG"]).read_text().splitlines()[0])
seen["started_by_consultant"] = os.listdir(traces)
by_hand = ["codex", "exec", "--skip-git-repo-check", "hang: 1"]
subprocess.run(by_hand, stdin=subprocess.DEVNULL, check=True, stdout=sys.stderr)
seen["started_by_user"] = os.listdir(traces)
print(json.dumps(seen))
"""


def test_it_uses_the_users_sign_in_and_none_of_their_tools(tmp_path):
    require("npm")
    require("unshare")
    command = [WITH_AGENTS, sys.executable, "-c", SESSION]
    seen = json.loads(subprocess.check_output(command, cwd=tmp_path, timeout=600))
    assert seen["reply"] == {
        "text": "Page it",
        "model": "codex",
        "prompt_tokens": 1,
        "reply_tokens": 1,
        "is_cut_off": False,
    }
    assert "exited with status 1" in seen["failure"]
    assert "The script asked for this error." in seen["failure"]
    assert seen["request"]["authorization"] == "Bearer the-users-key"
    assert (seen["started_by_consultant"], seen["started_by_user"]) == ([], ["mcp"])
    assert "exec_command" not in [tool.get("name") for tool in seen["request"]["tools"]]
