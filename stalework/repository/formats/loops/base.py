"""What the formats of loops share: worktrees, ids, advice and Stop."""

import os
import posixpath
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import ClassVar

from stalework.repository.edits import BaseEdit, RecordAdvice, Result, StopGoal
from stalework.repository.files import UnreadableError, clean, fingerprint
from stalework.repository.formats.base import Format, Passage, Round, Visit
from stalework.repository.formats.loops.advice import (
    LEAD,
    advice_line,
    advised,
    has_advice,
    own_words,
)
from stalework.repository.formats.loops.place import Place, Tree, mark
from stalework.repository.formats.loops.worktrees import Copy, distinct
from stalework.repository.report import quoted
from stalework.repository.rewrite import EditRefusedError, Rewrite, open_target
from stalework.repository.snapshot import LONGEST_KEY, GoalFacts, Reading
from stalework.repository.worktrees import list_worktrees
from stalework.rules.verdict import DORMANT_AFTER

PATHS_NAMED = 3


class LoopFormat(Format[GoalFacts]):
    """Each loop is one goal, which has a main file that `patterns` find, in any worktree."""

    kind = "goals"
    is_fleeting = True
    edits: ClassVar[tuple[type[BaseEdit], ...]] = (RecordAdvice,)

    companions: ClassVar[tuple[str, ...]] = ()
    """The files beside it that are read too."""
    advice_section: ClassVar[str] = ""
    has_common_name: ClassVar[bool] = False
    """Other things have the same name, so a file that is not text is not reported."""

    @abstractmethod
    def parse(self, place: Place) -> Copy | None:
        """None, in silence, if the file is something else. May raise UnreadableError."""

    @abstractmethod
    def advice_file(self, place: Place) -> str:
        """The name of the file that takes the advice."""

    def stop(self, place: Place, edit: StopGoal, round_: Round) -> Result:
        raise NotImplementedError

    def save(self, rewrites: Sequence[Rewrite], round_: Round) -> Result:
        return round_.save([replace(each, keeps_time=True) for each in rewrites])

    def name(self, place: Place) -> str:
        return place.path.removeprefix("specs/").replace("/", ":")

    def locate(self, folder: Path) -> list[str]:
        found = {path.relative_to(folder) for glob in self.patterns for path in folder.glob(glob)}
        return sorted(path.as_posix() for path in found if not _is_nested(folder, path))

    def find(self, root: Path) -> list[str]:
        return [place.report.path for place in self._places(_trees(root))]

    def watched(self, visit: Visit) -> list[str]:
        homes = {posixpath.dirname(glob) for glob in self.patterns}
        return [*self.patterns, *(posixpath.join(a, b) for a in homes for b in self.companions)]

    def is_at(self, folder: Path) -> bool:
        """A loop's folder, such as `scripts/ralph`, is no project."""
        return False

    def read(self, visit: Visit) -> Reading[GoalFacts]:
        trees = _trees(visit.root)
        places = self._places(trees)
        reading: Reading[GoalFacts] = Reading(origin=self.looks_in())
        if places:
            files = (each.tree.folder / each.beside(name) for each in places for name in each.names)
            reading.fingerprint = fingerprint(files)
        if visit.known and visit.known == reading.fingerprint:
            reading.state = "unchanged"
            return reading
        copies = defaultdict(list)
        for place in _different(places):
            if copy := self._read(place):
                copies[self.name(place)].append(copy)
            reading.problems += place.report.problems
        for name, found in copies.items():
            for home, copy in distinct(found, trees[0]):
                copy.goal.id = _key(f"{name}@{home.name}" if home.name else name)
                reading.items.append(copy.goal)
        if paths := [each.goal_path for each in reading.items]:
            more = " and more" if paths[PATHS_NAMED:] else ""
            reading.origin = ", ".join(paths[:PATHS_NAMED]) + more
        if any(each.last_iteration_at is None for each in reading.items):
            reading.fingerprint = ""  # The clone may be given its history.
        if reading.problems and reading.complete:
            reading.state = "read"
            return reading
        return reading.concluded()

    def _places(self, trees: Sequence[Tree]) -> list[Place]:
        places = [
            Place(tree, path, self.companions)
            for tree in trees
            for path in self.locate(tree.folder)
            if not _links_to_another(tree, path, trees)
        ]
        for place in places:
            place.tree.paths += map(place.beside, place.names)
        return places

    def _read(self, place: Place) -> Copy | None:
        try:
            place.text()
        except UnreadableError as error:
            is_denied = isinstance(error.__cause__, PermissionError)
            if is_denied or not self.has_common_name:
                place.report.unreadable(error)
            return None
        try:
            copy = self.parse(place)
        except UnreadableError as error:
            _report(place, error)
            return None
        if copy:
            goal, advice = copy.goal, self.advice_file(place)
            goal.goal_path = place.report.path
            goal.progress_path = place.tree.from_root(place.beside(advice))
            goal.has_advice = has_advice(place.aside(advice))
            goal.folder = clean(os.path.realpath(place.tree.folder))
        return copy

    def apply(self, edit: RecordAdvice | StopGoal, round_: Round) -> Result:
        """An edit's path is only compared with those of the loops that are here."""
        places = self._places(_trees(round_.root))
        if isinstance(edit, StopGoal):
            place = next((each for each in places if each.report.path == edit.goal_path), None)
            copy = self.parse(place) if place else None
            if copy is None or not copy.goal.can_stop:
                return "present", ""
            if copy.goal.edition != edit.edition:
                raise EditRefusedError("Another run has begun in that file, and was not stopped.")
            return self.stop(copy.place, edit, round_)
        for place in places:
            path = place.beside(self.advice_file(place))
            if place.tree.from_root(path) == edit.progress_path:
                target = open_target(place.tree.folder, path)
                text = target.file.text if target.file else ""
                wanted = advised(text, edit.guidance, self.advice_section)
                return self.save(target.rewrites(wanted) if wanted != text else [], round_)
        if edit.guidance is None:
            return "present", ""
        raise EditRefusedError(f"No loop here reads {quoted(edit.progress_path)} any more.")

    def preview(self, edit: RecordAdvice | StopGoal) -> list[Passage]:
        if isinstance(edit, StopGoal):
            return []
        if edit.guidance is None:
            return [Passage(path=edit.progress_path, text=LEAD, hint="Remove this line.")]
        where = f"under ## {self.advice_section}" if self.advice_section else "at the end"
        hint = f"Add this line {where}, in place of any earlier one."
        return [Passage(path=edit.progress_path, text=advice_line(edit.guidance), hint=hint)]


def _trees(root: Path) -> list[Tree]:
    """The main one first, so that an id is the same from whichever it is read."""
    trees = [Tree(root, each) for each in list_worktrees(root)]
    return sorted(trees, key=lambda tree: tree.name)


def _is_nested(folder: Path, path: Path) -> bool:
    return any(os.path.lexists(folder / above / ".git") for above in path.parents[:-1])


def _links_to_another(tree: Tree, path: str, trees: Sequence[Tree]) -> bool:
    real = os.path.realpath(tree.folder / path)
    return any(
        each is not tree and real == f"{os.path.realpath(each.folder)}/{path}" for each in trees
    )


def _different(places: Sequence[Place]) -> Iterator[Place]:
    """Most worktrees have the very same files, which need not be read or dated again."""
    seen = set()
    for place in places:
        texts = [own_words(place.aside(name)) for name in place.names]
        if not texts[0] or (content := mark(place.path, texts)) not in seen:
            yield place
        if texts[0]:
            seen.add(content)


def _report(place: Place, error: UnreadableError) -> None:
    """A file that was left broken long ago holds nothing up, and must not fail a `check`."""
    changed_at = None
    with suppress(UnreadableError):
        changed_at = place.changed_at(*place.written)
    if place.written and (not changed_at or datetime.now(UTC) - changed_at > DORMANT_AFTER):
        place.report.cannot_judge(f"Cannot be read: {error}. It has not changed lately.")
    else:
        place.report.unreadable(error)


def _key(name: str) -> str:
    name = clean(name)
    return name if len(name) <= LONGEST_KEY else f"{mark(name)[:8]}:{name[9 - LONGEST_KEY :]}"
