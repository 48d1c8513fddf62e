"""Runs the real `stalework` command, each installation in a home of its own."""

import os
import re
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import httpx
import psutil

CHECKOUT = Path(__file__).resolve().parents[2]
PASSWORD = "correct horse battery"
PATIENCE = 180
"""Seconds. Only a failing test waits this long."""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as trial:
        return trial.getsockname()[1]


def wait_until(condition, what="", timeout=PATIENCE):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what or condition}"
        time.sleep(0.1)
    return value


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Running:
    """A command in the background. `output` holds both of its streams."""

    def __init__(self, arguments, env, log):
        self.log = log
        with log.open("wb") as file:
            self.process = subprocess.Popen(
                arguments,
                env=env,
                cwd=log.parent,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )

    @property
    def output(self):
        return self.log.read_text()

    def wait_for_output(self, pattern):
        def found():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.output)
            assert match or not ended, f"it ended without printing {pattern}:\n{self.output}"
            return match

        return wait_until(found, pattern)

    def descendants(self):
        if self.process.poll() is not None:
            return []
        return psutil.Process(self.process.pid).children(recursive=True)

    def stop(self, number=signal.SIGTERM):
        """Signal it, see that it leaves no process behind, and give its exit status."""
        family = self.descendants()
        try:
            self.process.send_signal(number)
            status = self.process.wait(PATIENCE)
            wait_until(lambda: not any(map(is_running, family)), "its processes to end", 30)
            return status
        finally:
            self.process.kill()
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.kill()

    def kill(self):
        return self.stop(signal.SIGKILL)


class Server(Running):
    url = setup_link = None

    def wait_until_ready(self):
        self.wait_for_output("Stop it with Ctrl-C")
        self.url = re.search(r"running at (?:\S+ \(on )?([^\s)]+)", self.output)[1]
        if link := re.search(r"first admin:\s+(\S+)", self.output):
            self.setup_link = link[1]
        return self

    def answers(self):
        try:
            return self.get("/login/").is_success
        except httpx.TransportError:
            return False

    def get(self, path, token=None):
        return self.request("GET", path, token)

    def post(self, path, token=None, json=None):
        return self.request("POST", path, token, json=json)

    def request(self, method, path, token=None, **options):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.request(
            method, self.url + path, headers=headers, timeout=PATIENCE, trust_env=False, **options
        )


class Installation:
    """One home. `env` holds the variables that all its commands get."""

    def __init__(self, folder, program=(sys.executable, "-m", "stalework")):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.home = folder / "home"
        self.program = list(map(str, program))
        self.env = {"STALEWORK_HOME": str(self.home), "XDG_CACHE_HOME": str(folder / "cache")}
        self.started = []

    def run(self, *arguments, env=None, stdin="", check=True):
        """Run a command to its end. With `check` it must succeed. None in `env` unsets."""
        result = subprocess.run(
            [*self.program, *map(str, arguments)],
            env=self._environment(env),
            cwd=self.folder,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert "Traceback" not in result.stderr, result.stderr
        assert not (check and result.returncode), result.stderr
        return result

    def start(self, *arguments, env=None, kind=Running):
        log = self.folder / f"{len(self.started)}-{arguments[0]}.log"
        running = kind([*self.program, *map(str, arguments)], self._environment(env), log)
        self.started.append(running)
        return running

    def serve(self, *arguments, env=None):
        """Start `serve` on a free port, and wait until it answers."""
        server = self.start("serve", "--port", "0", *arguments, env=env, kind=Server)
        return server.wait_until_ready()

    def add_user(self, email, project, role="admin"):
        options = ["--project", project, "--role", role, "--password-stdin"]
        self.run("user", "add", email, *options, stdin=PASSWORD)

    def add_token(self, project, role="admin"):
        return self.run("token", "add", role, "--project", project, "--role", role).stdout.strip()

    def sql(self, statement):
        """Run one statement on its database, and give the rows."""
        if url := self.env.get("STALEWORK_DATABASE_URL"):
            import psycopg

            connection = psycopg.connect(url)
        else:
            connection = sqlite3.connect(self.home / "stalework.sqlite3", timeout=PATIENCE)
        with closing(connection):
            cursor = connection.execute(statement)
            rows = cursor.fetchall() if cursor.description else []
            connection.commit()
            return rows

    def close(self):
        with ExitStack() as ending:
            for running in self.started:
                print(f"--- {running.log.name}\n{running.output}")
                ending.callback(running.kill)

    def _environment(self, extra):
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("STALEWORK_", "DJANGO_"))
        }
        merged = inherited | self.env | (extra or {})
        return {name: str(value) for name, value in merged.items() if value is not None}
