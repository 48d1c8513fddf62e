"""What git knows about a checkout. Without git or a repository, nothing is known."""

import hashlib
import os
import re
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, cast

from stalework.repository.files import cause
from stalework.repository.programs import ProgramError, run_program
from stalework.repository.snapshot import LONGEST_KEY, Checkout

TIMEOUT_SECONDS = 10

# A repository's own configuration can name programs for git to run. The commands here read only
# commits and names, so no filter applies, and these switch off the monitor, the pager and
# any fetching.
_OPTIONS = ("--no-pager", "-c", "core.fsmonitor=false")
_ENVIRONMENT = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}
# Set when Stalework runs from a hook, where they may point at another repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_REMOTE = "refs/remotes/origin/"


class GitError(Exception):
    """The message is the cause, without a full stop."""


@dataclass(frozen=True)
class Line:
    text: bytes
    at: datetime | None
    is_oldest: bool
    """It comes from a commit before which the clone has none."""
    commit: str = ""


@dataclass(frozen=True)
class Lineage:
    """The commits that changed some folders, and each version that they gave a file there."""

    commits: frozenset[str] = frozenset()
    blobs: frozenset[tuple[str, str]] = frozenset()

    def had(self, path: str, content: bytes) -> bool:
        """Git may have changed the line endings on checking it out."""
        return any(
            (path, hashlib.new(name, b"blob %d\0%b" % (len(kept), kept)).hexdigest()) in self.blobs
            for kept in (content, content.replace(b"\r\n", b"\n"))
            for name in ("sha1", "sha256")
        )


@dataclass(frozen=True)
class History:
    commits: dict[str, datetime | None] = field(default_factory=dict)
    """Each committed file, with the time of its last commit if that is known."""
    is_shallow: bool = False
    trouble: str = ""
    """Why git could not be asked, although this is a checkout."""


def find_top(folder: Path) -> Path | None:
    """The top of the checkout or worktree that a folder is in, even if git would refuse it."""
    folder = folder.resolve()
    return next((top for top in (folder, *folder.parents) if os.path.lexists(top / ".git")), None)


def files_matching(root: Path, globs: Sequence[str]) -> list[str] | None:
    """Without those that are ignored or in a nested repository. None if git cannot list them."""
    top = find_top(root)
    if top is None or (top != root.resolve() and _git(root, "check-ignore", ".")):
        return None
    patterns = (f":(glob){glob}" for glob in globs)
    try:
        names = run_git(root, "ls-files", "-zco", "--exclude-standard", "--", *patterns)
    except GitError:
        return None
    return [os.fsdecode(name) for name in names.split(b"\0") if name]


def history_mark(root: Path, folders: Sequence[str]) -> str:
    """Changes with a commit to the folders, and when a shallow clone is made whole."""
    last = _log(root, folders, "-1", "--format=%H %P", ask=_git)
    return (last + _git(root, "rev-parse", "--is-shallow-repository")).decode(errors="replace")


def read_history(root: Path, folders: Sequence[str]) -> History:
    if find_top(root) is None:
        return History()
    try:
        is_shallow = run_git(root, "rev-parse", "--is-shallow-repository").strip() == b"true"
        options = (
            "--format=%x01%ct %P",
            "--name-only",
            "-z",
            "--relative",
            "--no-renames",
            "--root",
        )
        log = _log(root, folders, *options, ask=run_git)
    except GitError as error:
        return History(trouble=str(error))
    commits: dict[str, datetime | None] = {}
    at = None
    for part in log.split(b"\0"):
        if part.startswith(b"\x01"):
            seconds, _, parents = part[1:].partition(b" ")
            at = None if is_shallow and not parents else commit_time(seconds)
        else:
            commits.setdefault(os.fsdecode(part.removeprefix(b"\n")), at)
    return History(commits, is_shallow)


def read_lineage(root: Path, folders: Sequence[str]) -> Lineage:
    options = ("--format=%x01%H", "--raw", "--no-abbrev", "-z", "--relative", "--no-renames")
    log = os.fsdecode(_log(root, folders, *options, "--root", "-m", "--full-history", ask=_git))
    blobs = ((path, blob) for blob, path in re.findall(r" (\w++) [A-Z]\0([^\0]++)", log))
    return Lineage(frozenset(re.findall(r"\x01(\w++)", log)), frozenset(blobs))


def _log(root: Path, folders: Sequence[str], *options: str, ask: Callable[..., bytes]) -> bytes:
    paths = (f":(literal){folder}" for folder in folders)
    fixed = ("--no-show-signature", "--no-follow", "--ignore-missing")
    return ask(root, "log", *options, *fixed, "HEAD", "--", *paths)


def read_checkout(root: Path) -> Checkout:
    head = _git(root, "log", "-1", "--no-show-signature", "--format=%H %ct", "HEAD", "--").split()
    if len(head) != 2:
        return Checkout()
    return Checkout(
        branch=_ref(root, "HEAD").removeprefix("refs/heads/")[:LONGEST_KEY],
        default_branch=_ref(root, f"{_REMOTE}HEAD").removeprefix(_REMOTE)[:LONGEST_KEY],
        commit=head[0].decode(errors="replace"),
        committed_at=commit_time(head[1]),
    )


def blame(root: Path, relative: str) -> list[Line]:
    """Each line of the file as last committed, without its line feed. Raises GitError."""
    if not _git(root, "ls-tree", "HEAD", "--", f":(literal){relative}"):
        return []
    options = ("--line-porcelain", "--no-textconv", "--no-root", "-w")
    lines = []
    written, is_oldest, commit = None, False, ""
    for line in run_git(root, "blame", *options, "HEAD", "--", relative).split(b"\n"):
        if line.startswith(b"author-time "):
            written, is_oldest = commit_time(line.removeprefix(b"author-time ")), False
        elif line == b"boundary":
            is_oldest = True
        elif line.startswith(b"\t"):
            lines.append(Line(line[1:], written, is_oldest, commit))
            commit = ""
        elif not commit:
            commit = line.partition(b" ")[0].decode(errors="replace")
    return lines


def committed_file(root: Path, relative: str) -> bytes:
    """The file as last committed; empty if it never was."""
    return _git(root, "cat-file", "blob", f"HEAD:./{relative}")


def committed_blobs(root: Path) -> dict[str, str]:
    """The object id of each file as last committed."""
    entries = (each.partition(b"\t") for each in _git(root, "ls-tree", "-rz", "HEAD").split(b"\0"))
    return {os.fsdecode(name): info.split()[2].decode() for info, _, name in entries if name}


def last_commit_at(root: Path, pathspecs: Sequence[str], *, beyond: str = "") -> datetime | None:
    """Of those that touch the paths. With `beyond`, of those that this commit does not have."""
    revisions = ("HEAD", f"^{beyond}") if beyond else ("HEAD",)
    options = ("-1", "--no-show-signature", "--no-follow", "--format=%ct")
    return commit_time(_git(root, "log", *options, *revisions, "--", *pathspecs).strip())


def _ref(root: Path, name: str) -> str:
    return _git(root, "symbolic-ref", "--quiet", name).decode(errors="replace").strip()


def commit_time(seconds: bytes) -> datetime | None:
    if not seconds.isdigit() or len(seconds) > 10:
        return None
    return datetime.fromtimestamp(int(seconds), UTC)


def _git(root: Path, *arguments: str) -> bytes:
    try:
        return run_git(root, *arguments)
    except GitError:
        return b""


def run_git(root: Path, *arguments: str, given: bytes = b"") -> bytes:
    """Raises GitError. A command that compares files needs its filters switched off."""
    try:
        ran = run_program(
            _command(root, arguments), env=_environment(), stdin=given, timeout=TIMEOUT_SECONDS
        )
    except ProgramError as error:
        raise GitError(str(error).removesuffix(".")) from error
    _check(ran.returncode, ran.stderr)
    return ran.stdout


@contextmanager
def streaming(root: Path, *arguments: str, given: bytes = b"") -> Iterator[IO[bytes]]:
    """Output that is too long to hold or to time. Git ends when its reader does."""
    with TemporaryFile() as stdin, TemporaryFile() as errors:
        stdin.write(given)
        stdin.seek(0)
        try:
            process = subprocess.Popen(
                _command(root, arguments),
                env=_environment(),
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=errors,
            )
        except OSError as error:
            raise GitError(f"git could not be run: {cause(error)}") from error
        with process:
            yield cast(IO[bytes], process.stdout)
        errors.seek(0)
        _check(process.returncode, errors.read())


def _command(root: Path, arguments: Sequence[str]) -> list[str]:
    return ["git", *_OPTIONS, "-C", str(root), *arguments]


def _environment() -> dict[str, str]:
    return {k: v for k, v in os.environ.items() if k not in _INHERITED} | _ENVIRONMENT


def _check(status: int, errors: bytes) -> None:
    if status:
        said = errors.decode(errors="replace").strip().partition("\n")[0]
        raise GitError(f"git failed ({said or status})")
