"""Reassigns, releases, closes, defers and wakes beads through `bd`. An export is never edited."""

import shlex
from functools import partial
from pathlib import Path
from typing import Any

from stalework.repository.edits import PRECISION, BeadEdit, CloseBead, DeferBead, Result, StatusEdit
from stalework.repository.files import clean
from stalework.repository.formats.base import Round
from stalework.repository.formats.bd.facts import ACTOR, BeadError, bead_from_record, read_comments
from stalework.repository.formats.bd.program import BdError, Tracker
from stalework.repository.formats.bd.read import read_summaries
from stalework.repository.formats.bd.source import READ_EXPORT, Source, find_source
from stalework.repository.formats.bd.summary import Summary
from stalework.repository.programs import ProgramError
from stalework.repository.snapshot import BeadFacts
from stalework.repository.times import format_time

CONDITION_FAILED = 13
FROZEN = 14
_WILL_NOT_CLOSE = "cannot close|cannot modify pinned"


def reassign_command(edit: BeadEdit) -> str:
    """The shell command with which a person can make the change.

    `bd` 1.3 refuses it without the conditions, and 0.62 with them.
    """
    conditions = [f"--if-assignee={edit.seen_assignee}", f"--if-status={edit.seen_status}"]
    newer, older = (shlex.join(["bd", *_arguments(edit, each)]) for each in (conditions, []))
    if isinstance(edit, CloseBead):
        newer += f" && {shlex.join(['bd', *_commenting(edit)])}"
    return f"if bd update --help | grep -q if-assignee; then {newer}; else {older}; fi"


def reassign(root: Path, edit: BeadEdit, *, write: bool) -> Result:
    """Hand the bead over, or release it, unless anything has happened to it since the decision."""
    return apply_edit(Round(root, write), edit)


def apply_edit(round_: Round, edit: BeadEdit) -> Result:
    source = round_.once(partial(find_source, environment=round_.environment), key=find_source)
    if not (round_.write and source.tracker):
        return _observe(round_, source, edit)
    try:
        with source.tracker.keeping_last_touched(edit.bead):
            return _write(source, source.tracker, edit)
    except ProgramError as error:
        if isinstance(error, BdError) and error.status == FROZEN:
            return "waiting", (
                "bd takes no writes while its MIGRATION-FREEZE file is there. "
                "The change will be made once the migration is over."
            )
        return "waiting", f"{error} The change will be tried again."
    except BeadError as error:
        return "waiting", f"bd's record of {edit.bead} cannot be read: {error}."


def _beads_by_id(source: Source) -> dict[str, Summary]:
    return read_summaries(source).beads


def _observe(round_: Round, source: Source, edit: BeadEdit) -> Result:
    bead = round_.once(lambda _: _beads_by_id(source), key=_beads_by_id).get(edit.bead)
    if bead and bead.status == CloseBead.status and not isinstance(edit, StatusEdit):
        bead = None
    # An export older than the decision may show the same holder from an earlier time.
    if bead and edit.is_shown_by(bead) and bead.updated_at > edit.seen_updated_at - PRECISION:
        return "present", ""
    if not round_.write:
        why = "Write-back is off"
    elif source.lacks_bd:
        why = "bd is not installed where the repository is synced"
    elif source.skips_database:
        why = f"{READ_EXPORT} is set, and an export is never edited"
    elif source.problems and not source.workspace:
        why = f"The beads were not found ({str(source.problems[0]).removesuffix('.')})"
    else:
        why = "The repository has no bd database, and an export is never edited"
    return "waiting", f"{why}. To make the change yourself, run: {reassign_command(edit)}"


def _write(source: Source, tracker: Tracker, edit: BeadEdit) -> Result:
    # Asked first, to keep the time between the comparison and the update short.
    usage = tracker.run("update", "--help")
    record = tracker.show(edit.bead)
    if record is None:
        # An empty database has no bead at all, and the decision must outlast it.
        if not (export := read_summaries(source)).beads and export.problems:
            return "waiting", str(export.problems[0])
        return "refused", f"{edit.bead} no longer exists in bd."
    bead = bead_from_record(record)
    if edit.is_shown_by(bead):
        return "written" if _explain(tracker, edit, record) else "present", ""
    if objection := _objection(bead, edit):
        return "refused", objection
    conditions = [
        f"--if-{name}={record.get(name) or ''}"
        for name in ("assignee", "status")
        if f"--if-{name}".encode() in usage
    ]
    try:
        tracker.run(*_arguments(edit, conditions))
    except BdError as error:
        if error.says(_WILL_NOT_CLOSE):
            return "refused", str(error)
        if error.status != CONDITION_FAILED:
            raise
        return _confirm(tracker, edit, "{bead} changed just before the write: it is now {state}.")
    return _confirm(tracker, edit, "After the write, bd shows {bead} as {state}.")


def _confirm(tracker: Tracker, edit: BeadEdit, refusal: str) -> Result:
    """Read the bead back, since an update that did nothing can succeed."""
    record = tracker.show(edit.bead)
    if record is None:
        return "refused", f"{edit.bead} was deleted during the write."
    bead = bead_from_record(record)
    if edit.is_shown_by(bead):
        _explain(tracker, edit, record)
        return "written", ""
    return "refused", refusal.format(bead=edit.bead, state=_describe(bead))


def _arguments(edit: BeadEdit, conditions: list[str]) -> list[str]:
    """1.3's `close` takes no conditions, and needs `--force` for a bead that someone holds, which
    would pass over its blockers too. So it is closed by `update`, and the comment has the reason.
    """
    if isinstance(edit, CloseBead) and not conditions:
        return ["--actor", ACTOR, "close", f"--reason={clean(edit.reason)}", "--", edit.bead]
    changes = [] if isinstance(edit, CloseBead) else [f"--assignee={edit.assignee}"]
    status = edit.status if isinstance(edit, StatusEdit) else "" if edit.assignee else "open"
    if status:
        changes.append(f"--status={status}")
    if isinstance(edit, DeferBead):
        changes.append(f"--defer={format_time(edit.until)}")
    elif status == "open" and edit.seen_status == DeferBead.status:
        changes.append("--defer=")  # Or it would stay hidden from `bd ready`.
    return ["--actor", ACTOR, "update", *conditions, *changes, "--", edit.bead]


def _objection(bead: BeadFacts, edit: BeadEdit) -> str:
    if (bead.assignee, bead.status) != (edit.seen_assignee, edit.seen_status):
        return f"{bead.id} has changed since the decision: it is now {_describe(bead)}."
    if abs(bead.updated_at - edit.seen_updated_at) >= PRECISION:
        return f"{bead.id} has changed: it was last updated at {format_time(bead.updated_at)}."
    # A sync fetches no comments of an open bead, so only those after the decision are news.
    commented_at = edit.at if bead.status == "open" else edit.seen_commented_at
    signs = (
        ("got a comment", bead.commented_at, commented_at),
        ("had its lease renewed", bead.heartbeat_at, edit.seen_heartbeat_at),
    )
    for sign, at, seen_at in signs:
        if at and (at > edit.at - PRECISION or at >= (seen_at or edit.seen_updated_at) + PRECISION):
            return f"{bead.id} {sign} at {format_time(at)}, so someone may be working on it."
    return ""


def _describe(bead: BeadFacts) -> str:
    return f"{bead.status}, held by {bead.assignee or 'nobody'}"


def _explain(tracker: Tracker, edit: BeadEdit, record: dict[str, Any]) -> bool:
    """Add the comment that says why, unless an earlier try did. True if it was added now."""
    text = clean(edit.comment).strip()
    if not text or any(
        comment.author == ACTOR
        and comment.text.strip() == text
        and comment.at > edit.seen_updated_at - PRECISION
        for comment in read_comments(record.get("comments"))
    ):
        return False
    tracker.run(*_commenting(edit))
    return True


def _commenting(edit: BeadEdit) -> list[str]:
    text = clean(edit.comment).strip()
    return ["--actor", ACTOR, "comments", "add", f"--author={ACTOR}", "--", edit.bead, text]
