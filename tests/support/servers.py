"""Throwaway PostgreSQL and Redis servers on loopback, which a test may stop and start again.

`python -m tests.support.servers make test` runs the suite on such a PostgreSQL.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
import redis

from tests.support.processes import PATIENCE, free_port, wait_until
from tests.support.programs import require


class Service:
    stop_signal = signal.SIGKILL

    def __init__(self, folder, user=None):
        self.folder, self.user, self.port = folder, user, free_port()

    def start(self):
        self.process = subprocess.Popen(
            self.arguments(), cwd=self.folder, user=self.user, stdout=subprocess.DEVNULL
        )
        wait_until(lambda: self.process.poll() is not None or self.answers(), type(self).__name__)
        assert self.process.poll() is None, f"{type(self).__name__} did not start"

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait(PATIENCE)


class Postgres(Service):
    stop_signal = signal.SIGINT
    """Its fast shutdown, which cuts every connection."""
    durable = False
    """Whether a commit waits for the disk."""

    @staticmethod
    def program(name):
        off_path = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
        return off_path[-1] if off_path else require(name)

    def create(self):
        options = ["-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(
            [self.program("initdb"), *options, "data"],
            cwd=self.folder,
            user=self.user,
            check=True,
            stdout=subprocess.DEVNULL,
        )

    def arguments(self):
        place = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        options = ["-c", f"fsync={self.durable}", "-c", "log_min_messages=panic"]
        return [self.program("postgres"), *place, *options]

    def url(self, database="postgres"):
        return f"postgres://postgres@127.0.0.1:{self.port}/{database}"

    def answers(self):
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True

    def new_database(self):
        name = f"stalework_{uuid.uuid4().hex}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Redis(Service):
    """It saves nothing, so a restart loses the queue."""

    def arguments(self):
        place = ["--bind", "127.0.0.1", "--port", str(self.port)]
        return [require("redis-server"), *place, "--save", ""]

    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def answers(self):
        try:
            with redis.from_url(self.url()) as client:
                return client.ping()
        except redis.ConnectionError:
            return False


@contextmanager
def running(service):
    service.start()
    try:
        yield service
    finally:
        service.stop()


@contextmanager
def postgres_server(*, durable=False):
    Postgres.program("initdb")
    # It refuses to run as root, and its user cannot enter pytest's own folders.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="stalework-postgres-") as folder:
        if user:
            shutil.chown(folder, user)
        server = Postgres(folder, user)
        server.durable = durable
        server.create()
        with running(server):
            yield server


if __name__ == "__main__":
    with postgres_server() as postgres:
        os.environ["STALEWORK_TEST_DATABASE_URL"] = postgres.new_database()
        sys.exit(subprocess.call(sys.argv[1:]))
