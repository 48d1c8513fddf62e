"""The files of one loop in one worktree, and when each really changed."""

import hashlib
import os
import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from stalework.repository import git
from stalework.repository.decoding import TextFile
from stalework.repository.files import UnreadableError, cause, clean
from stalework.repository.formats.loops.advice import own_words, without_advice
from stalework.repository.report import Report
from stalework.repository.text import read_text
from stalework.repository.worktrees import Worktree
from stalework.rules.verdict import latest


@dataclass
class Tree:
    """A worktree, with the files in it that one format may ask about."""

    root: Path
    """The checkout that is being read, which may be another worktree."""
    worktree: Worktree
    paths: list[str] = field(default_factory=list)

    @property
    def folder(self) -> Path:
        return self.worktree.path

    @property
    def name(self) -> str:
        """Git's own name for it, which is unique. The main worktree has none."""
        git_dir = self.worktree.git_dir
        return git_dir.name if git_dir and git_dir.parent.name == "worktrees" else ""

    @cached_property
    def history(self) -> git.History:
        return git.read_history(self.folder, self.paths)

    def from_root(self, path: str) -> str:
        way = os.path.relpath(self.folder.resolve(), self.root.resolve())
        return clean(posixpath.normpath(f"{way}/{path}"))


class Place:
    """`path` is the loop's main file. The others are named as they lie beside it."""

    def __init__(self, tree: Tree, path: str, companions: Sequence[str]) -> None:
        self.tree, self.path = tree, path
        self.name = posixpath.basename(path)
        self.names = list(dict.fromkeys((self.name, *companions)))
        self.report = Report(tree.from_root(path))
        self._texts: dict[str, str] = {}
        self._as_committed: dict[str, bool] = {}

    def beside(self, name: str) -> str:
        return posixpath.join(posixpath.dirname(self.path), name)

    def has(self, name: str) -> bool:
        return os.path.lexists(self.tree.folder / self.beside(name))

    def first(self, names: Sequence[str]) -> str:
        """The first of these that is there, or else the usual one."""
        return next(filter(self.has, names), names[0])

    def raw(self, name: str) -> str:
        """Empty if there is no such file. Raises UnreadableError."""
        if name not in self._texts:
            is_there = self.has(name)
            path = self.beside(name)
            self._texts[name] = read_text(self.tree.folder, path).text if is_there else ""
        return self._texts[name]

    def text(self, name: str = "") -> str:
        return without_advice(self.raw(name or self.name))

    def aside(self, name: str) -> str:
        """A file that the loop can be judged without, so that an unreadable one is empty."""
        try:
            return self.raw(name)
        except UnreadableError:
            return ""

    def is_as_committed(self, name: str) -> bool:
        if name not in self._as_committed:
            path, is_same = self.beside(name), False
            if path in self.tree.history.commits:
                try:
                    theirs = TextFile.decode(git.committed_file(self.tree.folder, path)).text
                    is_same = own_words(theirs) == own_words(self.raw(name))
                except UnreadableError:
                    pass
            self._as_committed[name] = is_same
        return self._as_committed[name]

    @property
    def written(self) -> list[str]:
        """Its files that hold more than advice."""
        return [name for name in self.names if own_words(self.aside(name))]

    @property
    def is_untouched(self) -> bool:
        return all(map(self.is_as_committed, self.written))

    def changed_at(self, *names: str) -> datetime | None:
        """A checkout gives old files new times, so one that is as committed goes by its commit.

        That is unknown if the commit lies beyond a shallow clone's history.
        """
        return latest(*map(self._changed_at, names or [self.name]))

    def _changed_at(self, name: str) -> datetime | None:
        try:
            modified = modified_at(self.tree.folder / self.beside(name))
        except OSError as error:
            raise UnreadableError(cause(error)) from error
        if not self.is_as_committed(name):
            return modified
        committed = self.tree.history.commits[self.beside(name)]
        return committed and min(committed, modified)


def modified_at(path: Path) -> datetime:
    return datetime.fromtimestamp(path.stat().st_mtime, UTC)


def mark(*parts: object) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=16).hexdigest()
