"""The other programs that the watcher runs: git, and the agents."""

import os
import re
from pathlib import Path

from stalework.connect.machine import Checkout
from stalework.repository.programs import ProgramError, run_program

GIT_SECONDS = 5

# The watcher inherits the variables of whichever agent started it. These speak of that agent's
# own session, repository or trust, and must not reach another.
_OF_ONE_SESSION = re.compile(
    r"STALEWORK_(AGENT|RUN|PROJECT|URL|TOKEN)|(BEADS|BD)_(ACTOR|DIR|DB)|(OLD)?PWD"
    r"|GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR)"
    r"|CLAUDECODE|CLAUDE_(PID|PROJECT_DIR|ENV_FILE|CODE_(\w*SESSION\w*|ENTRYPOINT|MESSAGING_\w+))"
    r"|CODEX_(THREAD_ID|SESSION_ID|SANDBOX\w*)"
    r"|GEMINI_(PROJECT_DIR|CWD|SESSION_ID|PLANS_DIR|CLI|CLI_NO_RELAUNCH|CLI_TRUST_WORKSPACE)"
)


def environment(checkout: Checkout) -> dict[str, str]:
    kept = {name: each for name, each in os.environ.items() if not _OF_ONE_SESSION.fullmatch(name)}
    return kept | {"PATH": checkout.path or kept.get("PATH", os.defpath)}


def git(checkout: Checkout, folder: str, *arguments: str) -> str | None:
    """None if it fails. It takes no lock, or the agent's own git could fail on the index."""
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-C", folder, *arguments]
    try:
        ran = run_program(command, env=environment(checkout), timeout=GIT_SECONDS)
    except ProgramError:
        return None
    return None if ran.returncode else ran.stdout.decode(errors="replace").strip()


def has_unpushed_work(checkout: Checkout, folder: str) -> bool:
    """True also when git cannot say, since that keeps the work from being taken."""
    if not checkout.git_dir:
        return False
    questions = (("rev-list", "-1", "HEAD", "--not", "--remotes"), ("status", "--porcelain"))
    return any(git(checkout, folder, *question) != "" for question in questions)


def worktree_of(checkout: Checkout, bead: str) -> str:
    """The worktree whose branch names the bead, or ""."""
    names_it = re.compile(rf"^branch .*(?<![^\W_]){re.escape(bead)}(?![^\W_]|\.\d)", re.MULTILINE)
    listed = git(checkout, checkout.root, "worktree", "list", "--porcelain") or ""
    for entry in listed.split("\n\n"):
        folder = entry.partition("\n")[0].removeprefix("worktree ")
        if bead and names_it.search(entry) and Path(folder).is_dir():
            return folder
    return ""
