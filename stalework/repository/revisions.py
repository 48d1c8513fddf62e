"""Every committed version of some files, and the lines in which each differs from the last read."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from stalework.repository.git import GitError, commit_time, streaming

RUN_LINES = 32
# Versions are stored as chains of differences, which git would otherwise work out again and again.
_READ = ("-c", "core.deltaBaseCacheLimit=256m", "cat-file", "--batch")
_LOG = ("log", "--no-show-signature", "--ignore-missing", "--format=%x01%ct")
_CHANGES = ("--full-history", "--no-follow", "--no-renames", "--root", "-c", "--raw", "--no-abbrev")


@dataclass(frozen=True)
class Revision:
    blob: str
    name: str
    """The file's, without its folder."""
    until: datetime
    """When a commit last replaced or removed it. For what is still there, the last commit."""


@dataclass(frozen=True)
class Revisions:
    found: list[Revision] = field(default_factory=list)
    """Each content once, the one that lasted longest first."""
    ended_at: datetime | None = None
    is_shallow: bool = False


def find_revisions(folder: Path, glob: str) -> Revisions:
    """Those in HEAD's history of the files that match, on every merged branch. Raises GitError."""
    is_shallow = _ask(folder, "rev-parse", "--is-shallow-repository").strip() == b"true"
    ended_at = commit_time(_ask(folder, *_LOG, "-1", "HEAD", "--").strip(b"\x01\n"))
    if ended_at is None:
        return Revisions()
    log = _ask(folder, *_LOG, *_CHANGES, "-z", "HEAD", "--", f":(glob){glob}")
    listed = _ask(folder, "ls-tree", "-z", "HEAD", "--", f"{Path(glob).parent}/")
    present = {entry.split()[2].decode() for entry in listed.split(b"\0") if entry}
    last: dict[str, Revision] = {}
    for blob, name, at in _changes(log, ended_at):
        until = ended_at if blob in present else min(at, ended_at)
        if blob not in last or last[blob].until < until:
            last[blob] = Revision(blob, name, until)
    found = sorted(last.values(), key=lambda each: each.until, reverse=True)
    return Revisions(found, ended_at, is_shallow)


def _changes(log: bytes, ended_at: datetime) -> Iterator[tuple[str, str, datetime]]:
    """Each content that a commit brought or replaced. A merge counts only for what it brought."""
    at, parts = ended_at, iter(log.split(b"\0"))
    for part in parts:
        if part.startswith(b"\x01"):
            at = commit_time(part[1:]) or ended_at
        elif fields := part.lstrip(b"\n:").decode().split()[:-1]:
            name, half = Path(os.fsdecode(next(parts))).name, len(fields) // 2
            sides = list(zip(fields[:half], fields[half:], strict=True))[::-1]
            for mode, blob in sides[:1] if half > 2 else sides:
                if mode.startswith("100"):  # Not absent, and not a link.
                    yield blob, name, at


def read_revisions(folder: Path, revisions: Sequence[Revision]) -> Iterator[bytes]:
    """The content of each. Raises GitError."""
    wanted = "".join(f"{each.blob}\n" for each in revisions).encode()
    try:
        with streaming(folder, *_READ, given=wanted) as output:
            for header in output:
                size = header.split()[-1]
                if not size.isdigit():
                    raise GitError("an old version of a file is missing")
                yield output.read(int(size))
                output.read(1)
    except GitError as error:
        raise GitError(f"{error}. If this clone was made with --filter, use a full one") from error


def _ask(folder: Path, *arguments: str) -> bytes:
    with streaming(folder, *arguments) as output:
        return output.read()


@dataclass
class Sieve:
    """Passes each line once. Runs of lines that a file had last time are skipped as wholes."""

    seen: set[int] = field(default_factory=set)
    runs: dict[str, dict[bytes, bytes]] = field(default_factory=dict)
    """For each file, the runs of its last version, by their first lines."""

    def new_lines(self, name: str, data: bytes) -> list[bytes]:
        known, kept = self.runs.get(name, {}), {}
        loose: list[bytes] = []
        position = begun = 0
        while position < len(data):
            line = data[position : data.find(b"\n", position) + 1 or len(data)]
            if (run := known.get(line)) and data.startswith(run, position):
                kept[line] = run
                position, begun = position + len(run), len(loose)
                continue
            position += len(line)
            loose.append(line)
            if len(loose) - begun == RUN_LINES and line.endswith(b"\n"):
                kept[loose[begun]] = b"".join(loose[begun:])
                begun = len(loose)
        self.runs[name] = kept
        new = [line for line in loose if hash(line) not in self.seen]
        self.seen.update(map(hash, new))
        return new
