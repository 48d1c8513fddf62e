"""Fetches the comments that the export of `bd` 0.62 only counts. A comment is activity."""

from stalework.repository.formats.bd.facts import comment_facts
from stalework.repository.formats.bd.program import Tracker, only_counts_comments
from stalework.repository.snapshot import BeadFacts
from stalework.rules.beads import FINISHED_STATUSES
from stalework.rules.unattended import HUMAN

CALLS_AT_ONCE = 4


def lacks_comments(record: object, bead: BeadFacts) -> bool:
    """True for a watched bead whose record has a count in place of its comments."""
    is_waiting = bead.status == "open" and not (
        bead.assignee or HUMAN in map(str.lower, bead.labels)
    )
    if is_waiting or bead.status in FINISHED_STATUSES or not isinstance(record, dict):
        return False
    return only_counts_comments(record)


def add_comments(tracker: Tracker, beads: list[BeadFacts]) -> list[BeadFacts]:
    """Fill in the beads' comments, and return the beads for which `bd` gave none."""
    # Imported late, since it would slow the start of every command.
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(CALLS_AT_ONCE) as pool:
        answers = list(pool.map(tracker.comments_of, [bead.id for bead in beads]))
    for bead, records in zip(beads, answers, strict=True):
        bead.comments, bead.commented_at = comment_facts(records)
    return [bead for bead in beads if not bead.comments]
