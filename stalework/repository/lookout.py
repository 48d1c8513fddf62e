"""Notices when the files of checkouts change, so that they can be read at once.

Only the folders on the way to a format's files are watched, never a whole tree. An event is just a
reason to compare those files with how they were, so other files and a reader's own traces count
for nothing. Whatever this misses, the next patrol reads.
"""

import fnmatch
import logging
import os
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from glob import has_magic
from pathlib import Path
from typing import Any, Generic, TypeVar

import watchfiles

from stalework.errors import first_line
from stalework.repository.formats import all_formats
from stalework.repository.formats.base import Format, Visit
from stalework.repository.settings import NAMES
from stalework.repository.worktrees import common_dir, list_worktrees

STEP_SECONDS = 0.25
"""How often to ask `changed`."""
QUIET_SECONDS = 2
"""A file that is being written may look emptied or cut short, so it is given time."""
LONGEST_WAIT_SECONDS = 3
LOOK_SECONDS = 1
POLL_SECONDS = 3
LOOKING_SHARE = 0.05
"""The most of its time that it spends on one checkout."""
SEARCH_SECONDS = 300
MOST_FOLDERS = 2000
"""Of one checkout, since a user's programs share one limit. One with more is polled."""
_NEVER = frozenset({".git", ".venv", "__pycache__", "node_modules"})

Key = TypeVar("Key")
_Sought = tuple[Path, str, Callable[[str], object]]
"""A folder, a glob from there, and what tells that one of its files has changed."""
logger = logging.getLogger(__name__)


@dataclass
class _Checkout:
    visit: Visit
    sought: list[_Sought] = field(default_factory=list)
    folders: frozenset[str] = frozenset()
    mark: int | None = None
    told_mark: int | None = None
    is_stirred: bool = True
    rest: float = 0
    searched_at: float = float("-inf")
    looked_at: float = float("-inf")
    changes: list[float] = field(default_factory=list)
    """When it was seen to change, since that was last told."""

    def look(self, now: float) -> None:
        if now - self.searched_at > SEARCH_SECONDS:
            self.sought, self.searched_at = list(_search(self.visit)), now
        began, walk, signs = time.thread_time(), _Walk(), set()
        for root, glob, sign in self.sought:
            for path in walk.matches(root, glob):
                with suppress(OSError):
                    signs.add((path, sign(path)))
        mark = hash((frozenset(signs), bool(walk.folders)))
        if self.mark not in (None, mark):
            self.changes.append(now)
        self.mark, self.folders = mark, frozenset(walk.folders)
        self.rest = (time.thread_time() - began) / LOOKING_SHARE
        self.is_stirred, self.looked_at = False, now

    def take_news(self, now: float) -> bool:
        self.searched_at = float("-inf")  # The change may have moved where its files are sought.
        self.look(now)
        self.changes.clear()
        told, self.told_mark = self.told_mark, self.mark
        return told != self.mark

    def has_settled(self, now: float) -> bool:
        return bool(self.changes) and (
            now - self.changes[-1] >= QUIET_SECONDS or now - self.changes[0] >= LONGEST_WAIT_SECONDS
        )


class Lookout(Generic[Key]):
    """`now` is any steady count of seconds."""

    def __init__(self) -> None:
        self._checkouts: dict[Key, _Checkout] = {}
        self._events: Generator[set[Any]] | None = None
        self._watched: frozenset[str] = frozenset()
        self._retry_at = float("-inf")

    def follow(self, visits: Mapping[Key, Visit]) -> None:
        """These checkouts from now on, and no others."""
        kept = {key: each for key, each in self._checkouts.items() if each.visit == visits.get(key)}
        self._checkouts = {key: kept.get(key) or _Checkout(each) for key, each in visits.items()}

    def changed(self, now: float) -> set[Key]:
        """Those to read now. So is each at first sight, since it was not watched until then."""
        is_whole = self._take_events()
        found = set()
        for key, each in self._checkouts.items():
            is_watched = each.folders and each.folders <= self._watched
            pause = SEARCH_SECONDS if is_watched else POLL_SECONDS
            if each.mark is None or each.has_settled(now):
                found |= {key} if each.take_news(now) else set()
            elif now - each.looked_at >= max(LOOK_SECONDS if each.is_stirred else pause, each.rest):
                each.look(now)
        self._watch(now, afresh=not is_whole)
        return found

    def wait(self, seconds: float) -> None:
        """Until a checkout has changed, or for that long."""
        until = time.monotonic() + seconds
        while (now := time.monotonic()) < until and not self.changed(now):
            time.sleep(STEP_SECONDS)

    def close(self) -> None:
        if self._events:
            self._events.close()
        self._events, self._watched = None, frozenset()

    def _take_events(self) -> bool:
        """False if a watch was lost, as it is with a folder even if that is made again."""
        try:
            events = next(self._events) if self._events else set()
        except (RuntimeError, OSError):
            self.close()
            return False
        stirred = {each for _, path in events for each in (path, path.rpartition("/")[0])}
        for each in self._checkouts.values() if events else ():
            each.is_stirred |= not each.folders.isdisjoint(stirred)
        gone = {path for change, path in events if change == watchfiles.Change.deleted}
        return self._watched.isdisjoint(gone)

    def _watch(self, now: float, *, afresh: bool) -> None:
        fitting = [each for each in self._checkouts.values() if len(each.folders) <= MOST_FOLDERS]
        wanted = frozenset[str]().union(*(each.folders for each in fitting))
        if (wanted == self._watched and not afresh) or now < self._retry_at:
            return
        self.close()
        if not wanted:
            return
        self._events = watchfiles.watch(
            *wanted, watch_filter=None, recursive=False, debounce=0, step=1, rust_timeout=1,
            yield_on_timeout=True,
        )  # fmt: skip
        try:
            next(self._events)
            self._watched = wanted
        except (OSError, RuntimeError, ValueError) as error:
            self.close()
            if all(map(os.path.isdir, wanted)):
                self._retry_at = now + SEARCH_SECONDS
                logger.warning(
                    "Files cannot be watched (%s), so they are looked at every %ss. "
                    "On Linux, raise fs.inotify.max_user_watches and max_user_instances.",
                    first_line(error), POLL_SECONDS,
                )  # fmt: skip
        # Nothing was watched for a moment.
        for each in fitting:
            each.is_stirred = True


def _search(visit: Visit) -> Iterator[_Sought]:
    """All that is read in the checkout, and in its worktrees."""
    trees = list_worktrees(visit.root)
    yield from ((visit.root, name, Format.sign) for name in NAMES)
    if git_dir := trees[0].git_dir:
        yield common_dir(git_dir), "worktrees/*/gitdir", Format.sign
    for format_ in all_formats().values():
        try:
            globs = format_.watched(visit)
        except Exception:
            logger.exception("The %s of %s cannot be watched.", format_.label, visit.root)
            continue
        # Worktrees share their tracker.
        for tree in trees[:1] if format_.kind == "beads" else trees:
            yield from ((tree.path, each, format_.sign) for each in globs)


class _Walk:
    """Expands globs, and keeps every folder in which it had to look."""

    def __init__(self) -> None:
        self.folders: dict[str, frozenset[str]] = {}

    def matches(self, root: Path, glob: str) -> list[str]:
        found = [str(root)]
        for part in glob.split("/"):
            found = [path for folder in found for path in self._inside(folder, part)]
        return found

    def _inside(self, folder: str, part: str) -> list[str]:
        if part == "..":
            return [str(Path(folder).parent)]
        if folder not in self.folders:
            try:
                self.folders[folder] = frozenset(os.listdir(folder))  # noqa: PTH208 - quicker
            except (OSError, ValueError):
                return []
        names = self.folders[folder]
        found = fnmatch.filter(names - _NEVER, part) if has_magic(part) else names & {part}
        return [f"{folder}/{name}" for name in found]
