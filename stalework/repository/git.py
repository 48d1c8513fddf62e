"""What git knows about a checkout. Without git or a repository, nothing is known."""

import os
from datetime import UTC, datetime
from pathlib import Path

from stalework.repository.programs import ProgramError, run_program
from stalework.repository.snapshot import LONGEST_KEY, Checkout

TIMEOUT_SECONDS = 10

# A repository's own configuration can name programs for git to run. The commands here read only
# commits, so no filter applies, and these switch off the monitor, the pager and any fetching.
_OPTIONS = ("--no-pager", "--literal-pathspecs", "-c", "core.fsmonitor=false")
_ENVIRONMENT = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}
# Set when Stalework runs from a hook, where they may point at another repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_REMOTE = "refs/remotes/origin/"


def read_checkout(root: Path) -> Checkout:
    head = _git(root, "log", "-1", "--no-show-signature", "--format=%H %ct", "HEAD", "--").split()
    if len(head) != 2:
        return Checkout()
    return Checkout(
        branch=_ref(root, "HEAD").removeprefix("refs/heads/")[:LONGEST_KEY],
        default_branch=_ref(root, f"{_REMOTE}HEAD").removeprefix(_REMOTE)[:LONGEST_KEY],
        commit=head[0].decode(errors="replace"),
        committed_at=_time(head[1]),
    )


def blame(root: Path, relative: str) -> list[tuple[bytes, datetime | None]]:
    """Each line of the file as last committed, without its line feed, and when it was written."""
    output = _git(root, "blame", "--line-porcelain", "--no-textconv", "-w", "HEAD", "--", relative)
    lines = []
    written = None
    for line in output.split(b"\n"):
        if line.startswith(b"author-time "):
            written = _time(line.removeprefix(b"author-time "))
        elif line.startswith(b"\t"):
            lines.append((line[1:], written))
    return lines


def _ref(root: Path, name: str) -> str:
    return _git(root, "symbolic-ref", "--quiet", name).decode(errors="replace").strip()


def _time(seconds: bytes) -> datetime | None:
    if not seconds.isdigit() or len(seconds) > 10:
        return None
    return datetime.fromtimestamp(int(seconds), UTC)


def _git(root: Path, *arguments: str) -> bytes:
    environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    command = ["git", *_OPTIONS, "-C", str(root), *arguments]
    try:
        ran = run_program(command, env=environment | _ENVIRONMENT, timeout=TIMEOUT_SECONDS)
    except ProgramError:
        return b""
    return b"" if ran.returncode else ran.stdout
