"""Reads specs in every worktree, each once, and finds the worktree that an edit is for."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from msgspec.structs import replace

from stalework.repository import git
from stalework.repository.edits import SpecEdit
from stalework.repository.files import UnreadableError, clean, fingerprint
from stalework.repository.report import Report
from stalework.repository.rewrite import EditRefusedError, NotNowError
from stalework.repository.snapshot import (
    LONGEST_KEY,
    TAKEN_AT,
    GapFacts,
    Problem,
    Reading,
    SpecFacts,
)
from stalework.repository.text import list_folder, read_text
from stalework.repository.work.marks import digest, refs_mark
from stalework.repository.worktrees import list_worktrees
from stalework.rules.gaps import CLOSED_STATUSES
from stalework.rules.verdict import earliest

_HOMES_NAMED = 3
_NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Place:
    """Where one spec is kept."""

    id: str
    path: str
    home: str
    """The folder that holds it and its like."""
    files: tuple[str, ...]
    """All that reading it depends on."""


class Layout(Protocol):
    """How a format keeps specs in one checkout."""

    @property
    def sought(self) -> str:
        """Where they usually are."""

    def places(self, root: Path, *, thorough: bool) -> tuple[Sequence[Place], list[Problem]]:
        """Unless `thorough`, it may give up on a checkout that has no sign of the format."""

    def read_place(
        self, root: Path, place: Any, history: git.History, problems: list[Problem]
    ) -> SpecFacts | None: ...


def spec_id(path: str) -> str:
    """From its own path alone, so that no other spec can change it. A URL holds it."""
    name = clean(path.replace("/", ":"))
    if len(name) <= LONGEST_KEY:
        return name
    return f"{hashlib.sha256(name.encode()).hexdigest()[:8]}:{name[9 - LONGEST_KEY :]}"


def listing(root: Path, problems: list[Problem], folder: str) -> list[str]:
    """The names in a folder. One that cannot be listed is a problem, lest its specs seem gone."""
    try:
        return list_folder(root, folder)
    except UnreadableError as error:
        report = Report(folder)
        report.unreadable(error)
        problems += report.problems
        return []


class _Tree:
    """One worktree's specs. Git is asked only when its answer is needed."""

    def __init__(self, root: Path, name: str, layout: Layout, *, thorough: bool) -> None:
        self.root, self.name, self.layout = root, name, layout
        found, self.problems = layout.places(root, thorough=thorough)
        self.homes: list[str] = []
        self.history_known: git.History | None = None
        self.places: dict[str, Place] = {}
        for place in found:
            if (first := self.places.setdefault(place.id, place)) is not place:
                message = f"It is not read, as {first.path} has the same id. Rename one of them."
                self.problems.append(Problem(path=clean(place.path), message=clean(message)))

    @cached_property
    def lineage(self) -> git.Lineage:
        return git.read_lineage(self.root, self.homes)

    def content(self, path: str) -> bytes | None:
        with suppress(UnreadableError):
            file = read_text(self.root, path)
            return file.encode(file.text)
        return None

    def news(self, place: Place, base: "_Tree") -> dict[str, bytes | None]:
        """The files that are not as `base` has them, or once had them."""
        files = {path: self.content(path) for path in place.files}
        return {
            path: content
            for path, content in files.items()
            if content != base.content(path) and not (content and base.lineage.had(path, content))
        }

    def read(self, id_: str, news: Mapping[str, bytes | None]) -> "_Copy":
        found: list[Problem] = []
        facts = None
        if place := self.places.get(id_):
            self.history_known = self.history_known or git.read_history(self.root, self.homes)
            facts = self.layout.read_place(self.root, place, self.history_known, found)
        self.problems += found
        return _Copy(self, facts, news, is_whole=all(problem.warning for problem in found))


@dataclass(frozen=True)
class _Copy:
    tree: _Tree
    facts: SpecFacts | None
    news: Mapping[str, bytes | None] = field(repr=False)
    is_whole: bool

    @cached_property
    def markers(self) -> dict[str, GapFacts]:
        gaps = self.facts.gaps if self.facts else ()
        return {gap.id: gap for gap in gaps if gap.phase == "marker"}


def read_everywhere(
    root: Path, layout: Layout, *, known: str = "", in_git: bool = True
) -> Reading[SpecFacts]:
    base = _Tree(root, "", layout, thorough=True)
    worktrees = list_worktrees(root) if in_git else []
    others = worktrees[1:]
    trees = [base] + [
        _Tree(other.path, clean(str(other.path)), layout, thorough=bool(base.places))
        for other in others
    ]
    homes = sorted({place.home for tree in trees for place in tree.places.values()})
    origin = ", ".join(f"{home}/" for home in homes[:_HOMES_NAMED]) or layout.sought
    origin += " and more" if homes[_HOMES_NAMED:] else ""
    reading: Reading[SpecFacts] = Reading(origin=clean(origin), checkout=clean(str(root)))
    paths = [f"{t.root}/{path}" for t in trees for p in t.places.values() for path in p.files]
    moves = [f"{other.git_dir}/logs/HEAD" for other in others]
    if paths and not any(t.problems for t in trees) and (files := fingerprint(paths + moves)):
        was, _, was_at = known.partition(TAKEN_AT)
        content, at = was, digest(files, refs_mark(worktrees) if in_git else "")
        if at != was_at:
            is_tracked = in_git and git.find_top(root)
            content = digest(files, git.history_mark(root, homes) if is_tracked else "")
        reading.fingerprint = f"{content}{TAKEN_AT}{at}"
        if content == was:
            return replace(reading, state="unchanged")
    for tree in trees:
        tree.homes, tree.history_known = homes, None if in_git else git.History()
    for id_ in dict.fromkeys(id_ for tree in trees for id_ in tree.places):
        if spec := _merged(_copies(id_, trees)):
            reading.items.append(spec)
    for tree in trees:
        where = f" This is in the worktree {tree.name}." if tree.name else ""
        reading.problems += [replace(p, message=p.message + where) for p in tree.problems]
        if tree.history_known and tree.history_known.trouble:
            reading.fingerprint = ""  # Git may answer next time.
    return reading.concluded()


def _copies(id_: str, trees: Sequence[_Tree]) -> list[_Copy]:
    """The given checkout's, even if it has none, and each other one that has something new."""
    base, *others = trees
    copies = [base.read(id_, {})]
    for tree in others:
        news = tree.news(tree.places[id_], base) if id_ in tree.places else {}
        if all(news != copy.news for copy in copies):
            copies.append(tree.read(id_, news))
    return copies


def _merged(copies: Sequence[_Copy]) -> SpecFacts | None:
    """The loop and its queue are those of the copy that is furthest on."""
    read = [(copy.facts, copy) for copy in copies if copy.facts]
    if len(copies) == 1 or not read:
        return copies[0].facts

    def progress(each: tuple[SpecFacts, _Copy]) -> tuple[datetime, int, bool]:
        facts, copy = each
        return facts.last_activity_at or _NEVER, facts.iteration or 0, facts.index_path in copy.news

    facts, lead = max(read, key=progress)
    queued = [replace(g, worktree=lead.tree.name) for g in facts.gaps if g.phase != "marker"]
    names = dict.fromkeys(name for copy in copies for name in copy.markers)
    markers = (_marker(name, copies) for name in names if name not in {g.id for g in queued})
    return replace(
        facts,
        worktree=lead.tree.name,
        spec_path=facts.spec_path or max(each.spec_path for each, _ in read),
        gaps=(*queued, *filter(None, markers)),
        complete=all(copy.is_whole for copy in copies),
    )


def _marker(name: str, copies: Sequence[_Copy]) -> GapFacts | None:
    """As a merge would leave it. It is gone if a copy that had the commit of it now lacks it."""
    held = [(copy.markers[name], copy) for copy in copies if name in copy.markers]

    def standing(each: tuple[GapFacts, _Copy]) -> tuple[datetime, bool, bool]:
        gap, copy = each
        return gap.restarted_at or _NEVER, gap.status in CLOSED_STATUSES, gap.path in copy.news

    gap, copy = max(held, key=standing)
    commits = {each.commit for each, _ in held if each.commit}
    lacking = (other for other in copies if other.is_whole and name not in other.markers)
    if commits and any(commits & other.tree.lineage.commits for other in lacking):
        return None
    return replace(
        gap,
        worktree=copy.tree.name,
        first_seen_at=earliest(*(each.first_seen_at for each, _ in held)),
        evidence=gap.evidence or max(each.evidence for each, _ in held),
    )


@contextmanager
def in_worktree(root: Path, edit: SpecEdit) -> Iterator[Path]:
    """The checkout to write in. The server's word only chooses among those that git lists.

    Once a worktree is gone its branch may have been merged, so the given checkout is tried.
    """
    listed = {clean(str(each.path)): each.path for each in list_worktrees(root)}
    try:
        yield listed.get(edit.worktree, root)
    except EditRefusedError as error:
        if edit.worktree in ("", *listed):
            raise
        raise NotNowError(f"The worktree {edit.worktree} is not here. {error}") from error
