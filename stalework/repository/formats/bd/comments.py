"""Fetches the comments that `bd export` only counts. A comment is activity on its bead."""

from functools import partial
from pathlib import Path

from stalework.repository.formats.bd.facts import FINISHED, comment_facts
from stalework.repository.formats.bd.program import comments_of
from stalework.repository.snapshot import BeadFacts

CALLS_AT_ONCE = 4


def lacks_comments(record: object, bead: BeadFacts) -> bool:
    """True for a begun, unfinished bead whose record has a count in place of its comments."""
    if bead.status == "open" or bead.status in FINISHED or not isinstance(record, dict):
        return False
    return bool(record.get("comment_count")) and not record.get("comments")


def add_comments(root: Path, beads: list[BeadFacts]) -> list[BeadFacts]:
    """Fill in the beads' comments, and return the beads for which `bd` gave none."""
    # Imported late, since it would slow the start of every command.
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(CALLS_AT_ONCE) as pool:
        answers = list(pool.map(partial(comments_of, root), [bead.id for bead in beads]))
    for bead, records in zip(beads, answers, strict=True):
        bead.comments, bead.commented_at = comment_facts(records)
    return [bead for bead in beads if not bead.comments]
