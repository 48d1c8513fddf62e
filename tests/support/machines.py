"""A connected checkout, a stand-in for an agent's process, and one for the server's exchange."""

import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import msgspec

from stalework.connect import hook, hook_checkouts, machine, wire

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
