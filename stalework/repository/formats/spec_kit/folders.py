"""Where a repository keeps its specs."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

from stalework.repository import git
from stalework.repository.formats.copies import Place, listing, spec_id
from stalework.repository.snapshot import Problem

FOLDER = "specs"
OWN_FOLDER = ".specify"
SPEC_NAME = "spec.md"
PLAN_NAME = "plan.md"
INDEX_NAMES = (".workflow/index.md", "index.md")

_FILES = ((SPEC_NAME,), INDEX_NAMES, (PLAN_NAME,), ("tasks.md",), ("research.md",))
_SIGNS = (SPEC_NAME, INDEX_NAMES[0])
_MOST_WALKED = 2000
_SKIPPED = re.compile(
    r"[._0-]*+templates?_*+|node_modules|site-packages|vendor|_*+fixtures_*+|testdata"
    r"|openspec|\.git|\.worktrees",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class SpecFolder(Place):
    """The paths of a spec's files; empty for one that it lacks."""

    spec: str
    index: str
    plan: str
    tasks: str
    research: str


def find_folders(root: Path) -> tuple[list[SpecFolder], list[Problem]]:
    """Spec Kit works in `specs/` whether or not git ignores it, so that is always read."""
    problems: list[Problem] = []

    names_in = partial(listing, root, problems)
    paths = {f"{FOLDER}/{name}" for name in names_in(FOLDER)}
    paths |= _elsewhere(root, paths)
    found = []
    for path in sorted(filter(is_spec_folder, paths)):
        names = names_in(path)
        if ".workflow" in names:
            names += [f".workflow/{inner}" for inner in names_in(f"{path}/.workflow")]
        files = [
            next((f"{path}/{name}" for name in wanted if name in names), "") for wanted in _FILES
        ]
        if any(files[:2]):
            id_, home = spec_id(path.removeprefix(f"{FOLDER}/")), path.rpartition("/")[0]
            found.append(SpecFolder(id_, path, home, tuple(filter(None, files)), *files))
    return found, problems


def is_spec_folder(path: str) -> bool:
    parts = path.split("/")
    is_plain = not {"", ".", ".."} & {*parts}
    return is_plain and FOLDER in parts[:-1] and not any(map(_SKIPPED.fullmatch, parts))


def is_read(root: Path, folder: str) -> bool:
    """Whether a spec in this folder is read. Only one outside `specs/` takes a search."""
    if not is_spec_folder(folder):
        return False
    is_usual = folder.rpartition("/")[0] == FOLDER
    return is_usual or any(found.path == folder for found in find_folders(root)[0])


def _elsewhere(root: Path, usual: set[str]) -> set[str]:
    """Git knows which are ignored. It is spared where a short walk finds none to ask about."""
    walk = _walk(root)
    found = _folders_of(chain.from_iterable(islice(walk, _MOST_WALKED)))
    if (more := next(walk, None)) is None and found <= usual:
        return found
    listed = git.files_matching(root, [f"**/{FOLDER}/**/{sign}" for sign in _SIGNS])
    return found | _folders_of(chain(more or (), *walk)) if listed is None else _folders_of(listed)


def _folders_of(files: Iterable[str]) -> set[str]:
    paths = (file.removesuffix(f"/{_SIGNS[0]}").removesuffix(f"/{_SIGNS[1]}") for file in files)
    return {*filter(is_spec_folder, paths)}


def _walk(root: Path) -> Iterator[list[str]]:
    """For each folder, its files that are signs of a spec."""
    for folder, inner, files in os.walk(root):
        relative = Path(folder).relative_to(root).as_posix()
        if relative != "." and ".git" in (*inner, *files):
            inner.clear()
            continue
        inner[:] = [name for name in inner if not _SKIPPED.fullmatch(name)]
        paths = (f"{relative}/{name}" for name in files if name in (SPEC_NAME, INDEX_NAMES[1]))
        yield [path for path in paths if path.endswith(_SIGNS)]
