"""A real server on loopback, and a bounded load on it."""

import json
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from typing import Any

import psutil

CONNECTIONS = 16


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        port: int = server.getsockname()[1]
        return port


@contextmanager
def running(command: Sequence[str], port: int, **place: Any) -> Iterator[psutil.Process]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdout=quiet, stderr=quiet, **place) as process:
        try:
            _wait_for(port)
            yield psutil.Process(process.pid)
        finally:
            process.terminate()


def site(port: int) -> list[str]:
    """Granian as `serve` runs it, with the benchmark's settings from the environment."""
    from stalework.cli.site import THREADS  # 0.1.0 lacks it, and runs the rest of this module.

    options = f"--interface wsgi --no-ws --port {port} --blocking-threads {THREADS}".split()
    return [sys.executable, "-m", "granian", *options, "dashboard.wsgi:application"]


def _wait_for(port: int) -> None:
    deadline = time.monotonic() + 120
    while True:
        try:
            ask(HTTPConnection("127.0.0.1", port, timeout=60), "/login/", {})
        except OSError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)
        else:
            return


def ask(
    connection: HTTPConnection, path: str, headers: dict[str, str], body: object = None
) -> bool:
    if body is None:
        connection.request("GET", path, headers=headers)
    else:
        connection.request(
            "POST", path, json.dumps(body), headers | {"Content-Type": "application/json"}
        )
    response = connection.getresponse()
    response.read()
    return response.status == 200


def heartbeat_rate(port: int, path: str, token: str, duration: float) -> tuple[float, int]:
    """Requests a second from 16 connections, and how many failed."""
    began = time.monotonic()

    def beat(number: int) -> list[bool]:
        connection, answers = HTTPConnection("127.0.0.1", port, timeout=60), []
        headers, body = (
            {"Authorization": f"Bearer {token}"},
            {"agent": f"load-{number}", "run": "1"},
        )
        while time.monotonic() < began + duration:
            answers.append(ask(connection, path, headers, body))
        return answers

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        answers = [answer for each in pool.map(beat, range(CONNECTIONS)) for answer in each]
    return len(answers) / (time.monotonic() - began), answers.count(False)


@contextmanager
def trickle(
    port: int, requests: Sequence[tuple[str, dict[str, str], object]]
) -> Iterator[list[float]]:
    """Make each request twice a second. Gives their times, infinite for those that failed."""
    taken: list[float] = []
    done = threading.Event()

    def keep_asking() -> None:
        while not done.wait(0.5):
            for request in requests:
                began = time.perf_counter()
                try:
                    worked = ask(HTTPConnection("127.0.0.1", port, timeout=60), *request)
                except OSError:
                    worked = False
                taken.append(time.perf_counter() - began if worked else float("inf"))

    thread = threading.Thread(target=keep_asking)
    thread.start()
    try:
        yield taken
    finally:
        done.set()
        thread.join()


def idle_megabytes() -> float:
    """The proportional set size of everything that `serve` starts, once it has settled."""
    port = free_port()
    command = [sys.executable, "-m", "stalework", "serve", "--port", str(port)]
    with running(command, port) as supervisor:
        time.sleep(15)
        family = [supervisor, *supervisor.children(recursive=True)]
        return float(sum(process.memory_full_info().pss for process in family) / 2**20)
