"""Reads a repository's beads, from its database if it has one."""

import hashlib
from pathlib import Path

import msgspec

from stalework.repository.files import UnreadableError, fingerprint
from stalework.repository.formats.bd.comments import add_comments, lacks_comments
from stalework.repository.formats.bd.export import Export, Progress, read_export, unreadable
from stalework.repository.formats.bd.facts import bead_from_record
from stalework.repository.formats.bd.source import Source, find_source
from stalework.repository.formats.bd.stream import read_blocks
from stalework.repository.formats.bd.summary import (
    Summary,
    summaries_from_lines,
    summary_from_record,
)
from stalework.repository.report import Report, quoted
from stalework.repository.snapshot import BeadFacts, Reading

_Found = tuple[str, Export[BeadFacts] | None]
"""A fingerprint, and what was read unless that fingerprint was already known."""


def read_beads(
    root: Path, *, known: str = "", progress: Progress | None = None
) -> Reading[BeadFacts]:
    """Read every bead. A failing `bd` makes the source unreadable: the file may be long stale."""
    source = find_source(root)
    if not source.path:
        return Reading(
            state="unreadable" if source.problems else "absent",
            origin=source.origin,
            problems=list(source.problems),
        )
    read = _read_database if source.is_database else _read_file
    try:
        mark, export = read(source, known, progress)
    except UnreadableError as error:
        mark, export = "", unreadable(source.path, str(error))
    if export is None:
        return Reading(state="unchanged", origin=source.origin, fingerprint=mark)
    is_read = bool(export.beads) or export.complete
    return Reading(
        state="read" if is_read else "unreadable",
        origin=source.origin,
        fingerprint=mark if is_read else "",
        items=list(export.beads.values()),
        problems=[*source.problems, *export.problems],
        cut_short=export.cut_short,
    )


def read_summaries(source: Source, *, progress: Progress | None = None) -> Export[Summary]:
    """Read just what the bead query needs, which is several times faster."""
    try:
        with source.open() as file:
            return read_export(
                file,
                source.path,
                summary_from_record,
                shortcut=summaries_from_lines,
                progress=progress,
            )
    except UnreadableError as error:
        return unreadable(source.path, str(error))


def _read_file(source: Source, known: str, progress: Progress | None) -> _Found:
    # Taken first, so that a change during the read shows next time.
    mark = fingerprint([source.root / source.path])
    if mark and source.problems:
        mark = hashlib.sha256(msgspec.json.encode([mark, source.problems])).hexdigest()
    with source.open() as file:
        if mark and mark == known:
            return mark, None
        return mark, read_export(file, source.path, bead_from_record, progress=progress)


def _read_database(source: Source, known: str, progress: Progress | None) -> _Found:
    commented: list[BeadFacts] = []

    def convert(record: object) -> BeadFacts:
        bead = bead_from_record(record)
        if lacks_comments(record, bead):
            commented.append(bead)
        return bead

    with source.open() as file:
        # The export counts each bead's comments, so a new one changes the digest too.
        digest = hashlib.sha256()
        for block in read_blocks(file):
            digest.update(block)
        if digest.hexdigest() == known:
            return known, None
        file.seek(0)
        export = read_export(file, source.path, convert, progress=progress)
        missed = add_comments(source.root, commented)
    report = Report(source.path)
    for bead in missed:
        report.add(f"bd gave no comments for {quoted(bead.id)}, so it may be less idle than shown.")
    export.problems += report.problems
    return "" if missed else digest.hexdigest(), export
