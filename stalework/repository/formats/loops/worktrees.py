"""Which copies of a loop's file, in several worktrees, are one loop."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from stalework.repository import git
from stalework.repository.formats.loops.place import Place, Tree
from stalework.repository.snapshot import GoalFacts
from stalework.rules.verdict import latest

_NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass(eq=False)
class Copy:
    """What one worktree's files say of a loop."""

    place: Place
    goal: GoalFacts
    done: frozenset[str] = frozenset()
    """What it has behind it. A later copy of the same run has all of that, too."""

    @property
    def advance(self) -> tuple[int, datetime, int]:
        at = latest(self.goal.last_iteration_at, self.goal.running_at)
        return len(self.done), at or _NEVER, self.goal.iteration

    def continues(self, other: "Copy") -> bool:
        """One with work of its own that is not committed is a loop of its own."""
        is_later = self.goal.edition == other.goal.edition and self.done >= other.done
        return is_later and (not other.done or other.place.is_untouched)


def distinct(copies: Sequence[Copy], main: Tree) -> list[tuple[Tree, Copy]]:
    """Of the copies of one path, the furthest of each loop, with the first worktree that has it."""
    own = [each for each in copies if not _is_inherited(each.place, main)]
    homes: dict[Copy, Copy] = {}
    for copy in sorted(own, key=lambda each: each.advance, reverse=True):
        later = (each for each in own if each in homes and each.continues(copy))
        furthest = next(later, copy)
        homes[furthest] = min(homes.get(furthest, copy), copy, key=own.index)
    return [(homes[each].place.tree, each) for each in own if each in homes]


def _is_inherited(place: Place, main: Tree) -> bool:
    """It only came with the checkout, and the main worktree has it as it is now, if at all."""
    if place.tree is main or not place.is_untouched:
        return False
    paths = [f":(literal){place.beside(name)}" for name in place.written]
    head = git.read_checkout(main.folder).commit
    return bool(head) and git.last_commit_at(place.tree.folder, paths, beyond=head) is None
