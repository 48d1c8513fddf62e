"""A connected checkout, with stand-ins for an agent's process and for the server's exchange."""

import fcntl
import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import msgspec

from stalework.connect import hook, hook_checkouts, machine, spool, wire
from stalework.connect.watcher_checkout import Watch

# It runs each hook as its own child, as an agent program does.
AGENT = """
import json, subprocess, sys
for line in sys.stdin:
    command, text = json.loads(line)
    ran = subprocess.run(command, shell=True, input=text, capture_output=True, text=True)
    print(json.dumps([ran.returncode, ran.stdout, ran.stderr]), flush=True)
"""


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return found


def git(folder, *arguments):
    identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
    subprocess.run(["git", *identity, "-C", folder, *arguments], check=True, capture_output=True)


def connect_checkout(folder, root, url, **fields):
    root.mkdir(exist_ok=True)
    git(root, "init", "-b", "main")
    git(root, "config", "user.name", "Ada")
    git(root, "commit", "--allow-empty", "-m", "Begin")
    checkout = machine.Checkout(
        root=str(root),
        git_dir=hook_checkouts.git_dir_of(str(root)),
        project="shop",
        url=url,
        token="machine-token",
        path=os.environ["PATH"],
        **fields,
    )
    machine.save(folder, [checkout])
    return checkout


class Exchange:
    """Keeps events by number, and offers mail and commands until it hears what became of them."""

    def __init__(self):
        self.events, self.reports, self.mail, self.commands = [], [], [], []
        self.beads, self.nudge, self.sync, self.taken = {}, True, False, 0
        self.status = 200
        self.refuses = lambda event: False
        exchange = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                status, body = exchange.answer(self.rfile.read(int(self.headers["Content-Length"])))
                self.send_response(status)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *args):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def answer(self, body):
        report = msgspec.json.decode(body, type=wire.Report)
        if self.status != 200 or any(map(self.refuses, report.events)):
            return 400 if self.status == 200 else self.status, b"{}"
        self.reports.append(report)
        for event in report.events:
            if event.number > self.taken:
                self.events.append(event)
                self.taken = event.number
        delivered = [each.message for each in self.of(wire.Delivered)]
        obeyed = [each.command for each in self.of(wire.Obeyed)]
        instructions = wire.Instructions(
            taken=self.taken,
            mail=[each for each in self.mail if each.id not in delivered],
            commands=[each for each in self.commands if each.id not in obeyed],
            beads=self.beads,
            nudge=self.nudge,
            sync=self.sync,
        )
        return 200, msgspec.json.encode(instructions)

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def kinds(self):
        return [type(event).__name__ for event in self.events if type(event) is not wire.Located]


class Agent:
    def __init__(self, folder, cwd, program="claude", session="s1", words=()):
        self.folder, self.cwd, self.program, self.session = folder, cwd, program, session
        script = folder.parent / program
        script.write_text(AGENT)
        self.process = subprocess.Popen(
            [sys.executable, "-S", script, *words],
            env={"PATH": os.environ["PATH"], "HOME": str(folder.parent)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def begin(self, name, *, wakes=False, text=None, **fields):
        event = {"session_id": self.session, "cwd": str(self.cwd), "hook_event_name": name}
        command = hook.command_line(self.folder, self.program, wakes=wakes)
        text = json.dumps(event | fields) if text is None else text
        print(json.dumps([command, text]), file=self.process.stdin, flush=True)

    def finish(self):
        """The hook's status, output and errors."""
        return tuple(json.loads(self.process.stdout.readline()))

    def fire(self, name, **fields):
        self.begin(name, **fields)
        status, output, errors = self.finish()
        assert (status, errors) == (0, "")
        return json.loads(output) if output else None

    def ran(self, command, output="", **fields):
        response = {"stdout": output, "stderr": ""}
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        return self.fire("PostToolUse", **call, tool_response=response, **fields)

    def kill(self):
        self.process.kill()
        self.process.communicate()


class Rig:
    """A checkout whose watcher the test steps itself, with a clock that it can move on."""

    def __init__(self, tmp_path):
        self.folder, self.root = tmp_path / "machine", tmp_path / "shop"
        self.server, self.agents, self.ahead = Exchange(), [], 0
        self.checkout = connect_checkout(self.folder, self.root, self.server.url)
        # With the lock taken, hooks start no watcher of their own.
        self.lock = (self.folder / spool.LOCK_FILE).open("w")
        fcntl.flock(self.lock, fcntl.LOCK_EX)
        self.client = httpx.Client(trust_env=False, verify=False)
        self.restart()

    def close(self):
        for agent in self.agents:
            if agent.process.returncode is None:
                agent.kill()
        for launch in self.watch.commands.launches:
            launch.process.kill()
            launch.process.wait()
        machine.save(self.folder, [])
        for each in (self.client, self.server, self.lock):
            each.close()

    def restart(self):
        self.watch = Watch(self.folder, self.checkout, self.client, self.now)

    def allow(self, *allowances):
        self.checkout.allow = list(allowances)
        machine.save(self.folder, [self.checkout])

    def agent(self, program="claude", session="s1", cwd=None, words=()):
        self.agents.append(Agent(self.folder, cwd or self.root, program, session, words))
        return self.agents[-1]

    def program(self, name, then=""):
        """Stands in for an agent program. The function returned lists its starts."""
        log, script = self.folder.parent / f"{name}.log", self.folder.parent / f"{name}.py"
        script.write_text(
            f"#!{sys.executable} -S\nimport json, os, sys, time\n"
            "call = [sys.argv[1:], os.getcwd(), sys.stdin.read()]\n"
            f"print(json.dumps(call), file=open({str(log)!r}, 'a'), flush=True)\n{then}"
        )
        script.chmod(0o700)
        log.touch()
        self.checkout.programs[name] = str(script)
        return lambda: [json.loads(line) for line in log.read_text().splitlines()]

    @property
    def now(self):
        return time.time() + self.ahead

    def step(self, times=3, seconds=4):
        for _ in range(times):
            self.ahead += seconds
            self.watch.step(self.now)
        return self.server

    def order(self, action, **fields):
        """The error with which the machine answers."""
        number = len(self.server.commands) + 1
        self.server.commands.append(wire.Command(id=number, action=action, **fields))
        self.step(1)

        def answers():
            self.watch.tried_at = 0
            return [each for each in self.step(1, 0).of(wire.Obeyed) if each.command == number]

        return until(answers)[0].error
