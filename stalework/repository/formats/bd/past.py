"""Every version of every bead that a committed export has held."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import Any

from stalework.repository.files import UnreadableError
from stalework.repository.formats.base import Past, Visit
from stalework.repository.formats.bd.document import is_document
from stalework.repository.formats.bd.export import read_export
from stalework.repository.formats.bd.facts import ACTOR, bead_from_record, read_comments
from stalework.repository.formats.bd.source import BEADS_DIR
from stalework.repository.formats.bd.stream import BLOCK, read_blocks
from stalework.repository.formats.bd.workspace import FOLDER, LostError, find_workspace
from stalework.repository.report import Report
from stalework.repository.revisions import Revision, Sieve, find_revisions, read_revisions
from stalework.repository.snapshot import BeadFacts
from stalework.repository.verdicts import bead_state
from stalework.rules.beads import FINISHED_STATUSES
from stalework.rules.replay import Version

_NO_EXPORT = re.compile(
    r"(interactions|deletions|events|routes|molecules|sync_base|.*\.(base|left|right))\.jsonl"
)
"""What else `bd` keeps there. An export can have any other name, and has often been renamed."""


def read_past(visit: Visit, progress: Callable[[int, int], None]) -> Past:
    folder = _folder(visit)
    history = find_revisions(folder.parent, f"{folder.name}/*.jsonl")
    revisions = [each for each in history.found if not _NO_EXPORT.fullmatch(each.name)]
    versions: list[Version] = []
    sieve, damaged = Sieve(), 0
    contents = zip(read_revisions(folder.parent, revisions), revisions, strict=True)
    for done, (data, revision) in enumerate(contents, 1):
        damaged += not _gather(versions, data, revision, sieve)
        progress(done, len(revisions))
    report = Report(f"{folder.name}/*.jsonl")
    if not revisions:
        report.add("No export has been committed on this branch.", warning=True)
    if history.is_shallow:
        cure = "Run `git fetch --unshallow` for the rest."
        report.add(f"The clone is shallow, so its history is cut short. {cure}", warning=True)
    if damaged:
        share = f"{damaged:,} of {len(revisions):,} versions"
        report.add(f"Lines that are not beads were passed over in {share}.", warning=True)
    return Past(versions, len(revisions), history.ended_at, report.problems)


def _folder(visit: Visit) -> Path:
    """Where the beads are; or, as the last commit may have removed them, where they would be."""
    try:
        workspace = find_workspace(visit.root, visit.environment.get(BEADS_DIR, ""))
    except LostError as error:
        raise UnreadableError(str(error.report.problems[0]).removesuffix(".")) from error
    return workspace.folder if workspace else visit.root / FOLDER


def _gather(versions: list[Version], data: bytes, revision: Revision, sieve: Sieve) -> bool:
    """Add the rows that no version read so far had. False if some could not be read."""

    def convert(record: Any) -> BeadFacts:
        bead = bead_from_record(record)
        comments = [c.at for c in read_comments(record.get("comments")) if c.author != ACTOR]
        versions.extend(_versions(bead, comments, revision.until))
        return bead

    try:
        if not data.startswith(b'{"'):
            data = b"".join(read_blocks(BytesIO(data)))
    except UnreadableError:
        return False
    if not is_document(data[:BLOCK]):
        data = b"".join(sieve.new_lines(revision.name, data))
    return read_export(BytesIO(data), revision.name, convert).complete


def _versions(bead: BeadFacts, comments: list[datetime], until: datetime) -> Iterator[Version]:
    """A bead that was closed and then edited before any commit stopped at its closing."""
    state = bead_state(bead)
    moved = (*comments, *filter(None, [bead.created_at, bead.started_at]))
    if bead.status in FINISHED_STATUSES and bead.closed_at:
        yield Version(
            bead.id, replace(state, updated_at=bead.closed_at), until, bead.parents, moved
        )
        if bead.updated_at <= bead.closed_at:
            return
    yield Version(bead.id, state, until, bead.parents, moved)
