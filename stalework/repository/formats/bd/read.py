"""Reads a repository's beads, from its database if it has one."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import IO, TYPE_CHECKING

import msgspec

from stalework.repository.files import UnreadableError, cause, fingerprint
from stalework.repository.formats.bd.comments import add_comments, lacks_comments
from stalework.repository.formats.bd.export import Bead, Export, Progress, read_export, unreadable
from stalework.repository.formats.bd.facts import bead_from_record, is_custom
from stalework.repository.formats.bd.program import BdError, Tracker
from stalework.repository.formats.bd.source import READ_EXPORT, Source, find_source
from stalework.repository.formats.bd.stream import check_size, read_blocks
from stalework.repository.formats.bd.summary import (
    Summary,
    summaries_from_lines,
    summary_from_record,
)
from stalework.repository.formats.bd.workspace import Workspace
from stalework.repository.programs import ProgramError
from stalework.repository.report import Report, quoted
from stalework.repository.snapshot import Base, BeadFacts, Reading

if TYPE_CHECKING:
    from stalework.repository.formats.bd.delta import Comparison

_Found = tuple[str, Export[BeadFacts] | None]
"""A fingerprint, and what was read unless that fingerprint was already known."""

summarize = partial(read_export, convert=summary_from_record, shortcut=summaries_from_lines)


def read_beads(
    root: Path,
    *,
    known: str = "",
    progress: Progress | None = None,
    environment: Mapping[str, str] | None = None,
    base: Base | None = None,
) -> Reading[BeadFacts]:
    """Read every bead. A failing `bd` makes the source unreadable: the file may be long stale."""
    source = find_source(root, environment)
    if not (source.workspace and source.path):
        return Reading(
            state="unreadable" if source.problems else "absent",
            origin=source.origin,
            problems=list(source.problems),
        )
    # Imported late, since it would slow the start of `stalework list`.
    from stalework.repository.formats.bd.delta import Comparison

    is_one = source.tracker or len(source.exports) == 1
    comparison = Comparison(root, source.path, base if is_one else None)
    try:
        if source.tracker:
            mark, export = _read_database(source, source.tracker, known, progress, comparison)
        else:
            mark, export = _read_files(source, source.workspace, known, progress, comparison)
    except UnreadableError as error:
        mark, export = "", unreadable(source.path, str(error))
        comparison.memo = None
    if export is None:
        return Reading(state="unchanged", origin=source.origin, fingerprint=mark)
    is_read = bool(export.beads) or export.complete or comparison.is_partial
    reading = Reading(
        state="read" if is_read else "unreadable",
        origin=source.origin,
        fingerprint=mark if is_read else "",
        items=list(export.beads.values()),
        problems=[*source.problems, *export.problems],
        cut_short=export.cut_short,
    )
    # A database's reading has no fingerprint while `bd` owes it comments.
    comparison.conclude(reading, lasts=bool(mark or not source.tracker))
    return reading


def read_summaries(source: Source, *, progress: Progress | None = None) -> Export[Summary]:
    """Read just what the bead query needs, which is several times faster."""
    if not source.workspace:
        return Export()
    if not source.tracker:
        return _merged(source.workspace, source.exports, partial(summarize, progress=progress))
    try:
        with _exported(source, source.tracker) as file:
            export = summarize(file, source.path, progress=progress)
            _distrust_emptiness(source, source.tracker, export)
            if _has_custom_status(export.beads.values()):
                _categorize(export.beads.values(), source.tracker.categories())
    except UnreadableError as error:
        return unreadable(source.path, str(error))
    return export


def _read_files(
    source: Source,
    workspace: Workspace,
    known: str,
    progress: Progress | None,
    comparison: "Comparison",
) -> _Found:
    # Taken first, so that a change during the read shows next time.
    mark = fingerprint(workspace.folder / name for name in source.exports)
    if mark and source.problems:
        mark = _digest([mark, source.problems])
    if mark and mark == known:
        return mark, None
    comparison.recall()
    read = partial(comparison.read, convert=bead_from_record, progress=progress)
    return mark, _merged(workspace, source.exports, read)


def _merged(
    workspace: Workspace, names: Iterable[str], read: Callable[[IO[bytes], str], Export[Bead]]
) -> Export[Bead]:
    def read_one(name: str) -> Export[Bead]:
        try:
            with workspace.path(name).open("rb") as file:
                check_size(os.fstat(file.fileno()).st_size)
                return read(file, workspace.shown(name))
        except (OSError, UnreadableError) as error:
            why = cause(error) if isinstance(error, OSError) else str(error)
            return unreadable(workspace.shown(name), why)

    exports = map(read_one, names)
    merged: Export[Bead] = next(exports, Export[Bead]())
    for export in exports:
        merged.absorb(export)
    return merged


def _read_database(
    source: Source,
    tracker: Tracker,
    known: str,
    progress: Progress | None,
    comparison: "Comparison",
) -> _Found:
    commented: list[BeadFacts] = []
    categories = cache(tracker.categories)

    def convert(record: object) -> BeadFacts:
        bead = bead_from_record(record)
        if lacks_comments(record, bead):
            commented.append(bead)
        return bead

    with _exported(source, tracker) as file:
        # The export counts each bead's comments, so a new one changes the digest too.
        digest = hashlib.sha256()
        for block in read_blocks(file):
            digest.update(block)
        # Where there are custom statuses, a digest of their categories follows.
        mark = digest.hexdigest()
        if known == mark or (known.startswith(mark) and known == mark + _digest(categories())):
            return known, None
        file.seek(0)
        comparison.recall(lambda: _digest(categories()))
        export = comparison.read(file, source.path, convert, progress=progress)
        if not comparison.is_partial:
            _distrust_emptiness(source, tracker, export)
        if comparison.earlier.categories or _has_custom_status(export.beads.values()):
            _categorize(export.beads.values(), categories())
            comparison.categories = _digest(categories())
            mark += comparison.categories
        kept = (bead for bead in commented if export.beads.get(bead.id) is bead)
        missed = add_comments(tracker, [bead for bead in kept if bead.category != "done"])
    report = Report(source.path)
    for bead in missed:
        report.add(f"bd gave no comments for {quoted(bead.id)}, so it may be less idle than shown.")
    export.problems += report.problems
    # An empty database is looked at afresh each time, since a pull may put an export beside it.
    return mark if (export.beads or comparison.is_partial) and not missed else "", export


@contextmanager
def _exported(source: Source, tracker: Tracker) -> Iterator[IO[bytes]]:
    """The export's bytes. Any failure in the block is raised as UnreadableError."""
    try:
        with tracker.exported() as file:
            check_size(os.fstat(file.fileno()).st_size)
            yield file
    except OSError as error:
        raise UnreadableError(cause(error)) from error
    except ProgramError as error:
        why = str(error).removesuffix(".")
        if isinstance(error, BdError) and error.no_database:
            why = "bd finds no database, as in a fresh clone. Run `bd bootstrap` to set one up"
        raise UnreadableError(why + _other_way(source, tracker)) from error


def _distrust_emptiness(source: Source, tracker: Tracker, export: Export[Bead]) -> None:
    """In a fresh clone, `bd` can make an empty database, and then exports nothing with success."""
    if export.beads or not export.complete:
        return
    beside = _merged(tracker.workspace, source.exports, summarize)
    if not beside.complete or any(bead.status != "tombstone" for bead in beside.beads.values()):
        raise UnreadableError(
            "the database is empty, but the export beside it is not. Run `bd bootstrap` if this "
            f"is a fresh clone, or remove an export that is obsolete{_other_way(source, tracker)}"
        )


def _other_way(source: Source, tracker: Tracker) -> str:
    if not source.exports:
        return ""
    return f". To read {tracker.workspace.shown(source.exports[0])} instead, set {READ_EXPORT}=1"


def _has_custom_status(beads: Iterable[Bead]) -> bool:
    return any(map(is_custom, {bead.status for bead in beads}))


def _categorize(beads: Iterable[Bead], categories: Mapping[str, str]) -> None:
    for bead in beads:
        match categories.get(bead.status):
            case "wip":
                bead.category = "wip"
            case "done":
                bead.category = "done"


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()
