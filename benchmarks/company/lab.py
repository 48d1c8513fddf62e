"""Throwaway installations of this checkout, or of 0.1.0 beside it."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from benchmarks import load
from tests.support.servers import postgres_server

DATABASES = ("sqlite", "postgresql")
FIRST_RELEASE = "b0d5ebd"
CHECKOUT = Path(__file__).parents[2]
_CALL = (
    "import django, json, pkgutil, sys; django.setup();"
    "print(json.dumps(pkgutil.resolve_name(sys.argv[1])(**json.loads(sys.argv[2]))))"
)


class Row(NamedTuple):
    work: str
    figure: str
    baseline: str
    target: str
    met: bool


@dataclass
class Installation:
    """A home and a migrated database."""

    folder: Path
    environment: dict[str, str]

    def call(self, function: str, /, **arguments: Any) -> Any:
        """Run `module:function` in a process with Django set up. JSON goes in and comes out."""
        command = [sys.executable, "-c", _CALL, function, json.dumps(arguments)]
        output = subprocess.check_output(command, env=self.environment, cwd=self.folder)
        return json.loads(output.splitlines()[-1])

    def serving(self, port: int, *options: str) -> AbstractContextManager[psutil.Process]:
        command = [sys.executable, "-m", "stalework", "serve", "--port", str(port), *options]
        return load.running(command, port, env=self.environment, cwd=self.folder)


@dataclass(frozen=True)
class Lab:
    folder: Path
    postgres: Any = None

    def install(self, release: str = "") -> Installation:
        """This checkout, or the commit `release`, which can still import these benchmarks."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        code = [self._unpack(release), CHECKOUT] if release else [CHECKOUT]
        environment = {name: value for name, value in os.environ.items() if "STALEWORK" not in name}
        environment |= {
            "STALEWORK_HOME": str(folder / "home"),
            "DJANGO_SETTINGS_MODULE": "dashboard.settings",
            "PYTHONPATH": os.pathsep.join(map(str, code)),
        }
        if self.postgres:
            environment["STALEWORK_DATABASE_URL"] = self.postgres.new_database()
        installation = Installation(folder, environment)
        installation.call("benchmarks.company.lab:migrate")
        return installation

    def _unpack(self, release: str) -> Path:
        folder = self.folder / release
        if not folder.exists():
            folder.mkdir()
            parts = ["stalework", "dashboard", "templates", "static"]
            archive = subprocess.check_output(["git", "archive", release, *parts], cwd=CHECKOUT)
            subprocess.run(["tar", "-x"], cwd=folder, input=archive, check=True)
        return folder


@contextmanager
def laboratory(database: str) -> Iterator[Lab]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="stalework-bench-")))
        if database == "sqlite":
            yield Lab(folder)
        else:
            yield Lab(folder, stack.enter_context(postgres_server(durable=True)))


def migrate() -> None:
    from django.core.management import call_command

    call_command("migrate", verbosity=0)
