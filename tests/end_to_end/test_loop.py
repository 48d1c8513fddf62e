"""`stalework loop` as a real process: how it ends, and with the real Codex."""

import json
import os
import pty
import signal
import subprocess
import sys

import psutil
import pytest

from tests.support.processes import CHECKOUT, PATIENCE, free_port, is_running, wait_until
from tests.support.programs import require

pytestmark = pytest.mark.end_to_end

STUBBORN = """
import os, signal, sys, time
signal.signal(signal.SIGINT, signal.SIG_IGN)
if sys.argv[1:]:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
if not os.fork():
    os.setsid()
    if os.fork():
        os._exit(0)
    with open("orphan", "w") as file:
        file.write(str(os.getpid()))
time.sleep(600)
"""


def family_of(pid, folder):
    orphan = folder / "orphan"
    number = int(wait_until(lambda: orphan.exists() and orphan.read_text(), "the agent"))
    return [psutil.Process(number), *psutil.Process(pid).children(recursive=True)]


def test_sigterm_leaves_no_process_and_no_running_goal(stalework):
    agent = (sys.executable, "-c", STUBBORN, "deaf")
    running = stalework.start("loop", "lint", "--measure", "echo 9", "--", *agent)
    family = family_of(running.process.pid, stalework.folder)
    assert stalework.sql("SELECT running_at IS NULL FROM stalework_goal") == [(0,)]
    running.process.terminate()
    assert running.process.wait(PATIENCE) == 143
    assert not any(map(is_running, family))
    assert stalework.sql("SELECT running_at, iteration FROM stalework_goal") == [(None, 0)]


@pytest.mark.parametrize(("way", "status"), [("ctrl-c", 130), ("closed", 129), ("killed", -9)])
def test_at_a_terminal_it_draws_and_leaves_no_process(way, status, tmp_path):
    """Its server is away, which spares the test a database."""
    env = {"STALEWORK_URL": f"http://127.0.0.1:{free_port()}", "STALEWORK_TOKEN": "t"}
    agent = 'if [ -e n ]; then exec "$@"; else echo 5 > n; fi'
    call = ["loop", "lint", "--measure", "cat n || echo 9", "--", "sh", "-c", agent, "agent"]
    keyboard, terminal = pty.openpty()
    # It would inherit the signals that a suite in the background, or under nohup, ignores.
    at_a_terminal = [require("setsid"), "--ctty", "env", "--default-signal"]
    program = [*at_a_terminal, sys.executable, "-m", "stalework"]
    with (
        os.fdopen(keyboard, "r+b", buffering=0) as user,
        subprocess.Popen(
            [*program, *call, sys.executable, "-c", STUBBORN],
            env=os.environ | env | {"STALEWORK_HOME": str(tmp_path)},
            cwd=tmp_path,
            **dict.fromkeys(("stdin", "stdout", "stderr"), terminal),
        ) as process,
    ):
        os.close(terminal)
        try:
            family = family_of(process.pid, tmp_path)
            shown = b""
            while "█▁".encode() not in shown:
                shown += user.read(4096)
            ways = {"ctrl-c": lambda: user.write(b"\x03"), "closed": user.close}
            ways.get(way, process.kill)()
            assert process.wait(PATIENCE) == status
        finally:
            process.send_signal(signal.SIGKILL)
    if way == "killed":
        wait_until(lambda: not any(map(is_running, family)), "its processes to end")
    assert not any(map(is_running, family))


def test_codex_is_stuck_at_4_is_consulted_and_achieves_it_at_5(stalework):
    """Codex is both agent and consultant. Its scripted model plays lines of the prompt."""
    require("npm")
    require("unshare")
    stalework.program.insert(0, str(CHECKOUT / "tests" / "tools" / "with-agents"))
    (stalework.folder / "n").write_text("9")
    advice = {"approach": "Overwrite it.\nrun: echo 0 > n", "confidence": "high"}
    (stalework.folder / "script").write_text(f"say: {json.dumps(advice)}\n")
    call = ["loop", "lint", "--measure", "cat script n", "--target", "0"]
    codex = ["codex", "exec", "--skip-git-repo-check", "-"]
    stalework.run(*call, "--", *codex, env={"STALEWORK_CONSULTANT": "codex"})
    results = stalework.sql("SELECT result FROM stalework_iteration ORDER BY number")
    assert results == [("not_achieved",)] * 4 + [("achieved",)]
    consulted = "SELECT iteration, advised_iteration, answered_by, outcome"
    assert stalework.sql(f"{consulted} FROM stalework_consultation") == [
        (4, 4, "codex", "achieved")
    ]
