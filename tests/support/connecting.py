"""A throwaway home folder, with stand-ins for the agent programs and a repository to connect."""

import os
import shutil
import subprocess
from unittest import mock

import pytest

from stalework.connect import machine, spool
from tests.support.commands import run
from tests.support.programs import require


class Desk:
    def __init__(self, top, git):
        self.home, self.bin, self.git_program = top / "a home", top / "bin", git
        self.home.mkdir()
        self.bin.mkdir()
        self.claude = self.home / ".claude" / "settings.json"
        self.codex = self.home / ".codex" / "hooks.json"
        self.gemini = self.home / ".gemini" / "settings.json"
        self.repository = top / "shop"

    def install(self, *names):
        for name in names:
            (self.bin / name).touch(mode=0o755)

    def git(self, folder, *arguments):
        who = ["-c", "user.name=Lead", "-c", "user.email=lead@example.com"]
        command = [self.git_program, "-C", folder, *who, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def make_repository(self, folder):
        folder.mkdir(parents=True)
        self.git(folder, "init", "-q")
        self.git(folder, "commit", "-q", "--allow-empty", "-m", "Start")
        return folder

    def write(self, path, text):
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)

    def run(self, command, folder=None, status=0):
        result = run(f"{command} '{folder or self.repository}'")
        assert result.exit_code == status, result.output
        return result.output

    @property
    def checkouts(self):
        return machine.load(machine.folder())


@pytest.fixture
def desk(tmp_path, transactional_db, settings, monkeypatch):
    """No variable of the real home is left, and no watcher is started."""
    made = Desk(tmp_path, shutil.which(require("git")))
    settings.STALEWORK_HOME = made.home
    monkeypatch.setattr(spool, "start_watcher", mock.Mock())
    with mock.patch.dict(os.environ, {"HOME": str(made.home), "PATH": str(made.bin)}, clear=True):
        made.make_repository(made.repository)
        made.install("codex")
        yield made
