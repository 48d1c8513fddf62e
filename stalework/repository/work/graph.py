"""A clone's branches and recent commits, read with three calls to git."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from stalework.repository.files import clean
from stalework.repository.git import commit_time, run_git
from stalework.repository.work.forges import web_address
from stalework.repository.worktrees import Worktree, common_dir, read_lines

MOST_READ = 20_000
LONG_LIVED = ("main", "master", "trunk", "develop")


class Node(NamedTuple):
    hash: str
    parents: list[str]
    tree: str
    at: datetime
    written: str
    """Its author's time, which a rebase keeps."""
    subject: str
    body: str


class Branch(NamedTuple):
    remote: str
    name: str
    tip: str


@dataclass
class Graph:
    nodes: dict[str, Node]
    """Newest first."""
    branches: list[Branch]
    remote: str
    """The one whose default branch counts."""
    default: str
    forge: str
    cut: frozenset[str]
    """The commits of a shallow clone whose parents it lacks."""

    def reach(self, tips: Iterable[str], *besides: Collection[str]) -> set[str]:
        found: set[str] = set()
        waiting = list(tips)
        while waiting:
            hash_ = waiting.pop()
            if hash_ in self.nodes and hash_ not in found and not any(hash_ in b for b in besides):
                found.add(hash_)
                waiting += self.nodes[hash_].parents
        return found

    @cached_property
    def default_tips(self) -> list[str]:
        ours = ("", self.remote)
        return [b.tip for b in self.branches if b.name == self.default and b.remote in ours]

    @cached_property
    def landed(self) -> set[str]:
        return self.reach(self.default_tips)

    @cached_property
    def pushed(self) -> set[str]:
        return self.reach(branch.tip for branch in self.branches if branch.remote)

    @cached_property
    def shared(self) -> set[str]:
        """What a branch starts from, as opposed to its own."""
        lasting = (self.default, *LONG_LIVED)
        return self.reach(branch.tip for branch in self.branches if branch.name in lasting)

    @cached_property
    def mainline(self) -> set[str]:
        """The commits made on the default branch, without those that were merged into it."""
        found = set()
        for hash_ in self.default_tips:
            while hash_ in self.nodes and hash_ not in found:
                found.add(hash_)
                hash_ = next(iter(self.nodes[hash_].parents), "")
        return found

    @cached_property
    def horizon(self) -> datetime | None:
        """If the default branch has older commits than were read, the time at which they begin."""
        ends = (self.nodes[hash_] for hash_ in self.landed)
        times = [
            node.at
            for node in ends
            if node.hash in self.cut or any(parent not in self.nodes for parent in node.parents)
        ]
        return max(times, default=None)


def read_graph(worktrees: Sequence[Worktree], *, is_side: Callable[[str], bool]) -> Graph:
    """Raises GitError."""
    root, git_dir = worktrees[0].path, worktrees[0].git_dir or Path()
    branches, heads = _read_branches(root)
    remotes = sorted({each.remote for each in branches} - {""}, key=lambda name: name != "origin")
    remote = next(iter(remotes), "")
    default = heads.get(remote) or _guess_default(branches, worktrees, is_side)
    tips = {branch.tip for branch in branches} | {each.detached for each in worktrees} - {""}
    return Graph(
        nodes={node.hash: node for node in _read_log(root, tips)},
        branches=branches,
        remote=remote,
        default=default,
        forge=web_address(read_config(root).get(f"remote.{remote or 'origin'}.url", "")),
        cut=frozenset(read_lines(common_dir(git_dir) / "shallow")),
    )


def read_config(root: Path) -> dict[str, str]:
    entries = run_git(root, "config", "--list", "-z").decode(errors="surrogateescape").split("\0")
    return {key: value for key, _, value in (entry.partition("\n") for entry in entries)}


def _read_branches(root: Path) -> tuple[list[Branch], dict[str, str]]:
    """Also each remote's default branch, where the clone knows it."""
    form = "--format=%(objectname) %(refname) %(symref)"
    listed = run_git(
        root, "for-each-ref", "--sort=-committerdate", form, "refs/heads", "refs/remotes"
    )
    branches, heads = [], {}
    for line in listed.decode(errors="replace").split("\n")[:-1]:
        tip, ref, target = line.split(" ")
        _, kind, name = (target or ref).split("/", 2)
        remote, _, name = name.partition("/") if kind == "remotes" else ("", "", name)
        if not target:
            branches.append(Branch(remote, name, tip))
        elif remote:
            heads[remote] = name
    return branches, heads


def _guess_default(
    branches: Sequence[Branch], worktrees: Sequence[Worktree], is_side: Callable[[str], bool]
) -> str:
    names = {branch.name for branch in branches}
    if usual := next((name for name in LONG_LIVED if name in names), ""):
        return usual
    plain = {name for name in names if "/" not in name and not is_side(name)}
    main = (each.branch for each in worktrees if each.is_main and each.branch in plain)
    return next(main, plain.pop() if len(plain) == 1 else "")


def _read_log(root: Path, tips: Collection[str]) -> Iterator[Node]:
    if not tips:
        return
    form = "--format=%H%n%P%n%T%n%ct%n%at%n%s%n%b"
    options = ("-z", "--no-show-signature", "--encoding=UTF-8", f"--max-count={MOST_READ}")
    given = "".join(f"{tip}\n" for tip in sorted(tips)).encode()
    log = run_git(root, "log", form, *options, "--date-order", "--stdin", "--", given=given)
    for entry in log.decode(errors="replace").split("\0")[:-1]:
        hash_, parents, tree, seconds, written, subject, body = entry.split("\n", 6)
        if at := commit_time(seconds.encode()):
            yield Node(hash_, parents.split(), tree, at, written, clean(subject), body)


def with_work(root: Path, nodes: Iterable[Node], is_work: Callable[[str], bool]) -> set[str]:
    """Those that change a file for which `is_work` holds. A merge brings what it merges."""
    given = "".join(" ".join([node.hash, *node.parents[:1]]) + "\n" for node in nodes)
    if not given:
        return set()
    options = ("--stdin", "-r", "-z", "--raw", "--root", "--no-renames", "--no-ext-diff")
    listed = run_git(root, "diff-tree", *options, given=given.encode())
    found, hash_ = set(), ""
    parts = iter(listed.decode(errors="replace").split("\0"))
    for part in parts:
        if not part.startswith(":"):
            hash_ = part
        elif is_work(next(parts)):
            found.add(hash_)
    return found
