"""A real git repository, whose commits have the times that a test gives them."""

import os
import subprocess

from tests.support.programs import require


class Repository:
    def __init__(self, root):
        self.root = root

    @classmethod
    def start(cls, root, *, branch="main", at="2020-01-01T00:00:00Z"):
        root.mkdir(parents=True, exist_ok=True)
        made = cls(root)
        made.git("init", "-qb", branch)
        made.commit("Start", "README.md", at=at)
        return made

    def git(self, *arguments, at=None):
        who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        times = {"GIT_AUTHOR_DATE": str(at), "GIT_COMMITTER_DATE": str(at)} if at else {}
        alone = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        command = [require("git"), *who, "-C", self.root, *arguments]
        ran = subprocess.run(command, env=os.environ | alone | times, capture_output=True)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout.decode().strip()

    def put(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        with (self.root / path).open("a") as file:
            file.write(text)

    def commit(self, message, path="code.py", *, at=None):
        """Add a line to the file, commit only that, and return the hash."""
        self.put(path, "line\n")
        self.git("add", "--", path)
        self.git("commit", "-qm", message, at=at)
        return self.git("rev-parse", "HEAD")

    def publish(self, folder):
        """Give it a remote, which has its present branch for the default."""
        self.git("clone", "-q", "--bare", ".", folder)
        self.git("remote", "add", "origin", folder)
        self.git("fetch", "-q", "origin")
        self.git("remote", "set-head", "origin", "--auto")

    def worktree(self, folder, branch=None):
        self.git("worktree", "add", "-q", *(["-b", branch] if branch else ["--detach"]), folder)
        return Repository(folder)
