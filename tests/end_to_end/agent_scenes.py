"""The real Codex, Gemini CLI and bd, connected to a real site. `test_connected_agents` runs it."""

import fcntl
import json
import os
import pty
import signal
import struct
import subprocess
import termios
import threading
import uuid
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from stalework.connect.programs.trust import Installed, codex_approval
from tests.support.bd import BdRepository
from tests.support.processes import Installation, free_port, wait_until

CODEX = ("codex", "exec")
PROGRAMS = {"codex": CODEX, "gemini": ("gemini", "--yolo", "-p")}
FAILING = "sh -c 'echo FAILED test_total: 3 is not 4; exit 1'"


def approve_the_hooks_of_codex():
    """As /hooks does. That Codex then runs them shows that `doctor` reads approvals rightly."""
    hooks = Path.home() / ".codex" / "hooks.json"
    with hooks.with_name("config.toml").open("a") as config:
        for name, (group,) in json.loads(hooks.read_text())["hooks"].items():
            place, digest = codex_approval(hooks, Installed(name, 0, 0, group["hooks"][0]))
            config.write(f'\n[hooks.state."{place}"]\ntrusted_hash = "{digest}"\n')


class Shop:
    def __init__(self, folder):
        self.folder, self.started, self.beads = folder, [], 0
        self.bd = BdRepository.create(folder / "shop")
        (self.bd.root / "stalework.yaml").write_text("agents:\n  waiting_threshold: 1s\n")
        self.stalework, self.port = Installation(folder / "site"), free_port()
        self.serve()
        self.token = self.stalework.add_token("shop")
        allowed = [f"--allow={each}" for each in ("stop", "resume", "approve")]
        self.stalework.run("connect", self.bd.root, "--agent=codex", "--agent=gemini", *allowed)
        approve_the_hooks_of_codex()

    def serve(self):
        self.site = self.stalework.serve(self.bd.root, "--port", self.port)

    def close(self):
        for process in self.started:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        for process in psutil.process_iter(["exe"]):
            if Path(process.info["exe"] or "/").is_relative_to(Path.home() / ".codex"):
                process.kill()  # The daemon, which Codex has copied into this throwaway home.
        self.stalework.run("connect", self.bd.root, "--remove", check=False)
        self.stalework.close()

    def get(self, path):
        return self.site.get(f"/api/v1/projects/shop/{path}", self.token).json()

    def add_bead(self):
        self.beads += 1
        return self.bd.add(self.beads)

    def gate(self):
        """A file, and a step that waits for it."""
        file = self.folder / uuid.uuid4().hex
        return file, f"run: until [ -e {file} ]; do sleep 0.2; done"

    def start(self, command, *steps, terminal=None):
        known = {run["id"] for run in self.get("runs/")["results"]}
        process = subprocess.Popen(
            [*command, "\n".join(steps)],
            cwd=self.bd.root,
            env=os.environ | {"TERM": "xterm"},
            stdin=terminal or subprocess.DEVNULL,
            stdout=terminal,
            stderr=terminal,
            start_new_session=True,
        )
        self.started.append(process)
        return Agent(self, process, command[0], known)


class Agent:
    def __init__(self, shop, process, program, known):
        self.shop, self.process, self.program, self.known = shop, process, program, known

    def becomes(self, **expected):
        def find():
            runs = self.shop.get("runs/")["results"]
            ours = [r for r in runs if r["program"] == self.program and r["id"] not in self.known]
            assert len(ours) <= 1
            self.run = next(iter(ours), {})
            return expected.items() <= self.run.items()

        try:
            wait_until(find, expected, timeout=90)
        finally:
            print(self.run)
        return self.run

    def decide(self, action, **fields):
        route = f"/api/v1/projects/shop/runs/{self.run['id']}/decisions/"
        answer = self.shop.site.post(route, self.shop.token, {"action": action, **fields})
        assert answer.is_success, answer.text

    def escalations(self):
        rows = self.shop.get("escalations/?state=open")["results"]
        return [row["cause"] for row in rows if row.get("run") == self.run["id"]]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    assert "MODEL_LOG" in os.environ, "Run this inside tests/tools/with-agents."
    shop = Shop(tmp_path_factory.mktemp("scenes"))
    yield shop
    shop.close()


def reaches_the_model(text):
    log = Path(os.environ["MODEL_LOG"])
    wait_until(lambda: text in log.read_text(), f"the model to read {text}", timeout=90)


def test_healthy_runs_hold_their_beads_and_finish_while_the_site_is_away(shop):
    (gate, wait), agents = shop.gate(), {}
    for command in PROGRAMS.values():
        bead = shop.add_bead()
        steps = (f"run: bd update {bead} --claim", wait, f"run: bd close {bead}", "say: Closed.")
        agents[bead] = shop.start(command, *steps)
    for bead, agent in agents.items():
        agent.becomes(state="working", beads=[bead])

    shop.site.stop()
    gate.touch()
    assert [agent.process.wait(90) for agent in agents.values()] == [0, 0]
    shop.serve()

    for agent in agents.values():
        assert agent.becomes(state="exited", beads=[])["loops"] == 0
        assert agent.escalations() == []


def test_a_looping_run_is_told_and_a_killed_one_is_found_dead(shop):
    (gate, wait), agents = shop.gate(), []
    for name, command in PROGRAMS.items():
        claim, failure = f"run: bd update {shop.add_bead()} --claim", FAILING.replace("total", name)
        steps = (claim, *[f"run: {failure}"] * 6, wait, "run: sleep 3", "hang: 300")
        agents.append(shop.start(command, *steps))
    for agent in agents:
        agent.becomes(state="looping", loops=1)
    gate.touch()
    requests = Path(os.environ["MODEL_LOG"]).read_text
    for name in PROGRAMS:
        wait_until(
            lambda name=name: any(
                "Stalework" in line and f"test_{name}" in line for line in requests().splitlines()
            ),
            f"{name} to be told",
            timeout=90,
        )

    for agent in agents:
        os.killpg(agent.process.pid, signal.SIGKILL)
    for agent in agents:
        assert len(agent.becomes(state="dead")["beads"]) == 1
        assert wait_until(agent.escalations, timeout=90) in (["dead"], ["held"])


def test_a_run_that_asked_and_ended_is_resumed_with_the_answer(shop):
    agents = [shop.start(each, "say: Which database should I use?") for each in PROGRAMS.values()]
    for agent in agents:
        assert "Which database" in agent.becomes(state="exited")["last_message"]
        agent.decide("reply", text=f"Use SQLite, {agent.program}.")
        agent.decide("resume")
    for agent in agents:
        reaches_the_model(f"Use SQLite, {agent.program}.")
        agent.becomes(state="exited", last_message="Done.")


def test_a_rate_limit_is_named(shop):
    assert "rate limit" in shop.start(CODEX, "fail: 429").becomes(state="exited")["reason"]


@pytest.mark.parametrize("has_daemon", [False, True])
def test_an_interactive_codex_is_approved_woken_and_stopped(shop, has_daemon):
    ours, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))

    def watch_the_screen():
        with suppress(OSError):
            while shown := os.read(ours, 65536):
                if b"\x1b[6n" in shown:  # It asks where the cursor is.
                    os.write(ours, b"\x1b[1;1R")

    threading.Thread(target=watch_the_screen, daemon=True).start()
    rules = Path.home() / ".codex" / "rules"
    rules.mkdir(exist_ok=True)
    (rules / "ask.rules").write_text('prefix_rule(pattern=["touch"], decision="prompt")\n')
    command = ("codex", "--ask-for-approval", "on-request", *["--no-daemon"] * (not has_daemon))
    (shop.bd.root / "approved").unlink(missing_ok=True)
    agent = shop.start(command, "run: touch approved", "say: Shall I go on?", terminal=terminal)

    assert "touch approved" in agent.becomes(waits_for="permission")["question"]
    assert wait_until(agent.escalations, timeout=90) == ["permission"]
    agent.decide("approve", question_number=agent.run["question_number"])
    agent.becomes(waits_for="answer", question="Shall I go on?")
    assert (shop.bd.root / "approved").exists()

    agent.decide("reply", text=f"Yes, {agent.run['id']}.")
    reaches_the_model(f"Yes, {agent.run['id']}.")
    assert not agent.becomes(state="ready")["attended"]
    wait_until(lambda: not agent.escalations(), timeout=90)

    agent.decide("stop")
    if has_daemon:
        refusals = "SELECT error FROM stalework_command WHERE state = 'failed'"
        assert "shared daemon" in str(wait_until(lambda: shop.stalework.sql(refusals), timeout=90))
        agent.becomes(state="ready")
    else:
        agent.process.wait(90)
        agent.becomes(state="exited")
