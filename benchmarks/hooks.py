"""The hook's time beside a bare Python's, with the server up, down and hung, and the watcher."""

import json
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import msgspec
import psutil

from benchmarks.timing import Figures, side_by_side
from stalework.connect import hook, machine, spool, wire

ROUNDS = 101
SETTLING_SECONDS = 3
COMMANDS = {"tool call": "pytest -q", "claim": "bd update app-1 --claim"}


class _Exchange(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        events = msgspec.json.decode(body, type=wire.Report).events
        self.send_response(200)
        self.end_headers()
        taken = max((event.number for event in events), default=0)
        self.wfile.write(msgspec.json.encode(wire.Instructions(taken=taken)))

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def _server(state: str) -> Iterator[int]:
    if state == "up":
        with HTTPServer(("127.0.0.1", 0), _Exchange) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            yield server.server_port
            server.shutdown()
        return
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        if state == "hung":
            listener.listen()
        yield listener.getsockname()[1]


def measure(state: str) -> Figures:
    with tempfile.TemporaryDirectory(prefix="stalework-bench-") as root, _server(state) as port:
        folder, url = Path(root, "machine"), f"http://127.0.0.1:{port}"
        checkout = machine.Checkout(root=root, git_dir="", project="app", url=url, token="none")
        machine.save(folder, [checkout])
        line = hook.command_line(folder, "claude")
        works = {
            name: partial(subprocess.run, line, shell=True, input=_event(root, command), check=True)
            for name, command in COMMANDS.items()
        }
        works["tool call"]()
        time.sleep(SETTLING_SECONDS)
        watcher = psutil.Process(int((folder / spool.LOCK_FILE).read_text()))
        try:
            bare = partial(subprocess.run, [sys.executable, "-c", "pass"], check=True)
            figures = side_by_side(range(ROUNDS), {"python": bare, **works})
            time.sleep(SETTLING_SECONDS)
            return figures | {"MB": watcher.memory_info().rss / 1e6}
        finally:
            watcher.kill()


def _event(folder: str, command: str) -> bytes:
    event = {
        "hook_event_name": "PostToolUse",
        "session_id": "benchmark",
        "cwd": folder,
        "tool_name": "Bash",
        "tool_input": {"command": command},
        "tool_response": {"stdout": "a line of output\n" * 300, "stderr": ""},
    }
    return json.dumps(event).encode()


def main() -> None:
    print("\n| Server | `python -c pass` | Hook | Hook after a claim | Watcher |")
    print("|---" * 5 + "|")
    for state in ("up", "down", "hung"):
        figures = measure(state)
        bare = figures["python"]
        hooks = [f"{figures[name] * 1000:.1f} ms ({figures[name] / bare:.2f})" for name in COMMANDS]
        print(f"| {state} | {bare * 1000:.1f} ms | {' | '.join(hooks)} | {figures['MB']:.0f} MB |")
