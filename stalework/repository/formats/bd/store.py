"""What the files of a `.beads` folder tell of changes to its database, without running `bd`.

Dolt, in which `bd` keeps it, appends each write to a journal, and names every other file and the
last commit in a manifest. Opening a database can rewrite both, so only their bytes count.
"""

import glob
import hashlib
import os
import re
import time
from collections.abc import Callable
from pathlib import Path

from stalework.repository.files import UnreadableError
from stalework.repository.formats.bd.program import LAST_TOUCHED
from stalework.repository.formats.bd.source import Source
from stalework.repository.formats.bd.workspace import (
    EXPORTS,
    FOLDER,
    METADATA,
    REDIRECT,
    STORES,
    Workspace,
)
from stalework.repository.snapshot import TAKEN_AT, BeadFacts, Reading

TRUSTED_SECONDS = 3600
"""No version of `bd` promises these files, so it is asked this often whatever they say."""
RESTLESS_SECONDS = 60
_MOVED = "moved"
_TAIL = 2**20
_JOURNAL = "v" * 32
_SETTINGS = (METADATA, REDIRECT, "config.yaml")
_HINTS = (LAST_TOUCHED, "*.jsonl")
"""Many commands write one of these, and no export does."""
_OWN_SERVER = "dolt-server.pid"
_ELSEWHERE_VARIABLE = re.compile(
    r"BEADS_DOLT_(SERVER_(HOST|PORT|SOCKET|MODE)|SHARED_SERVER|DATA_DIR)"
)
_ELSEWHERE_SETTING = re.compile(
    r'"dolt_(server_(host|port|socket)|data_dir)"|^[ \t]*(dolt\.)?(host|port|shared-server):',
    re.MULTILINE,
)


def watched_files(source: Source) -> list[str]:
    """As globs from the checkout's root."""
    found = [f"{FOLDER}/{name}" for name in (METADATA, REDIRECT)]
    if not source.workspace:
        return [*found, *(f"{FOLDER}/{name}" for name in EXPORTS)]
    names = [*EXPORTS, *map(glob.escape, source.exports)]
    if source.tracker:
        names = [*_files_of(*STORES), *(() if _own_store(source, source.workspace) else _HINTS)]
    folder = glob.escape(os.path.relpath(source.workspace.folder, source.workspace.root))
    return [*found, *(f"{folder}/{name}".removeprefix("./") for name in (*_SETTINGS, *names))]


def content_mark(path: Path | str) -> str:
    """Raises OSError. A journal only grows, or fills the zeros at its end."""
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:  # noqa: PTH123
        size, tail = os.fstat(file.fileno()).st_size, b""
        for end in range(size, 0, -_TAIL):
            file.seek(max(0, end - _TAIL))
            if (tail := file.read(_TAIL)).strip(b"\0"):
                break
        return f"{size} {file.tell()} {hashlib.sha256(tail).hexdigest()}"


def read_if_changed(
    source: Source, known: str, read: Callable[[str], Reading[BeadFacts]]
) -> Reading[BeadFacts]:
    """Spare `read`, and so `bd export`, while the database's files are as it last found them."""
    content, _, note = known.partition(TAKEN_AT)
    before, now = _mark(source), int(time.time())
    mark, _, until = note.partition(" ")
    if before and mark == before and until.isdecimal() and 0 < int(until) - now <= TRUSTED_SECONDS:
        return Reading(state="unchanged", origin=source.origin, fingerprint=known)
    reading = read(content)
    if not (before and reading.fingerprint):
        return reading
    if (after := _mark(source)) == before:
        note = f"{before} {now + TRUSTED_SECONDS}"
    elif note == _MOVED and reading.state == "unchanged":
        # Twice they moved with no bead changed: the export does it, and would call for the next.
        note = f"{after} {int(time.time()) + RESTLESS_SECONDS}"
    else:
        note = _MOVED
    reading.fingerprint += f"{TAKEN_AT}{note}"
    return reading


def _files_of(*stores: str) -> list[str]:
    return [f"{store}/*/.dolt/noms/{name}" for store in stores for name in ("manifest", _JOURNAL)]


def _own_store(source: Source, workspace: Workspace) -> list[Path]:
    """The database's files, if they are surely the ones that `bd` reads and no leftover."""
    if not source.tracker or _may_be_elsewhere(workspace):
        return []
    served, embedded = STORES
    is_embedded = source.tracker.mode == "embedded"
    if not (is_embedded or workspace.has(_OWN_SERVER)):
        return []
    globs = _files_of(embedded if is_embedded else served)
    return sorted(path for each in globs for path in workspace.folder.glob(each))


def _may_be_elsewhere(workspace: Workspace) -> bool:
    """These can send `bd` to another database, whatever its `dolt_mode` says."""
    if any(map(os.environ.get, filter(_ELSEWHERE_VARIABLE.fullmatch, os.environ))):
        return True
    try:
        texts = map(workspace.text, filter(workspace.has, _SETTINGS))
        return any(map(_ELSEWHERE_SETTING.search, texts))
    except UnreadableError:
        return True


def _mark(source: Source) -> str:
    """Empty when the files cannot promise that nothing changed."""
    try:
        if not (source.workspace and (files := _own_store(source, source.workspace))):
            return ""
        files += [
            source.workspace.folder / name for name in filter(source.workspace.has, _SETTINGS)
        ]
        marks = [(path, content_mark(path)) for path in files]
    except OSError:
        return ""
    return hashlib.blake2b(ascii(marks).encode(), digest_size=16).hexdigest()
