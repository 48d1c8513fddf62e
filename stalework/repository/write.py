"""Applies pending changes to a repository, and says what came of each."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from stalework.repository.beads import reassign
from stalework.repository.edits import (
    Edit,
    FlagGaps,
    GapEdit,
    Outcome,
    PendingEdit,
    ReassignBead,
    RecordAdvice,
    RefineQuestion,
    ResolveGap,
)
from stalework.repository.files import UnreadableError, cause, clean
from stalework.repository.formats.acis.advice import advice_rewrites, combined
from stalework.repository.formats.spec_kit.write import SpecFiles
from stalework.repository.rewrite import EditRefusedError, NotNowError, commit

logger = logging.getLogger(__name__)

Result = tuple[Literal["present", "written", "waiting", "refused"], str]
Subject = tuple[str, ...]

WRITE_BACK_OFF = "Write-back is off. Run Stalework with --write, or make the change by hand."
EARLIER_CHANGE_WAITS = "An earlier change to the same item is still waiting."


def apply_orders(root: Path, orders: Sequence[PendingEdit], *, write: bool) -> list[Outcome]:
    """Apply the orders in turn. Without `write`, only say which of them the source shows."""
    edits, carried_by = _fold_restatements([order.edit for order in orders])
    results: dict[int, Result] = {}
    waiting: set[Subject] = set()
    for position, edit in edits.items():
        held = _subject(edit) in waiting
        result, reason = _attempt(root, edit, write=write and not held, held=held)
        if result != "present" and (held or not write):
            result, reason = "waiting", EARLIER_CHANGE_WAITS if write else WRITE_BACK_OFF
        if result == "waiting":
            waiting.add(_subject(edit))
        results[position] = result, clean(reason)
    return [
        Outcome(change=order.change, result=results[position][0], reason=results[position][1])
        for order, position in zip(orders, carried_by, strict=True)
    ]


def _subject(edit: Edit) -> Subject:
    """Edits of one subject take effect only in their order."""
    if isinstance(edit, ReassignBead):
        return "bead", edit.bead
    if isinstance(edit, RecordAdvice):
        return "goal", edit.goal
    if isinstance(edit, GapEdit):
        kind = "question" if isinstance(edit, RefineQuestion) else "gap"
        return kind, edit.spec_path or edit.index_path, edit.gap
    return "flags" if isinstance(edit, FlagGaps) else "loop", edit.index_path


def _fold_restatements(edits: list[Edit]) -> tuple[dict[int, Edit], list[int]]:
    """The edits to apply by position, and for each given one the position that carries it.

    Flags and advice state how things stand and leave no history, so an older one would undo a newer
    one each time both were offered. The newest stands for them all.
    """
    folded: dict[int, Edit] = {}
    newest: dict[Subject, int] = {}
    for position, edit in enumerate(edits):
        if isinstance(edit, FlagGaps | RecordAdvice):
            earlier = folded.pop(newest.get(_subject(edit), -1), None)
            if isinstance(earlier, RecordAdvice) and isinstance(edit, RecordAdvice):
                edit = combined(earlier, edit)
            newest[_subject(edit)] = position
        folded[position] = edit
    return folded, [newest.get(_subject(edit), position) for position, edit in enumerate(edits)]


def _attempt(root: Path, edit: Edit, *, write: bool, held: bool) -> Result:
    try:
        if not root.is_dir():
            raise NotNowError("The repository's folder is missing.")
        return _apply(root, edit, write=write, held=held)
    except EditRefusedError as error:
        return "refused", str(error)
    except NotNowError as error:
        return "waiting", str(error)
    except UnreadableError as error:
        return "waiting", f"The file cannot be read: {error}."
    except OSError as error:
        return "waiting", f"The file cannot be written: {cause(error)}."
    except Exception:
        # The other changes must still be tried, and this one must not be lost.
        logger.exception("A change of the kind %s failed", type(edit).__name__)
        return "waiting", "Stalework failed to make this change. Its log has the details."


def _apply(root: Path, edit: Edit, *, write: bool, held: bool) -> Result:
    if isinstance(edit, ReassignBead):
        return reassign(root, edit, write=write)
    if isinstance(edit, RecordAdvice):
        rewrites = advice_rewrites(root, edit)
    else:
        files = SpecFiles(root, edit)
        # While an earlier edit waits, the state that this one asks for may be the old one.
        by_hand = not held and (not write or isinstance(edit, ResolveGap)) and files.has_effect()
        if by_hand or (not write and files.has_block()):
            return "present", ""
        rewrites = files.rewrites()
    if not rewrites:
        return "present", ""
    if not write:
        return "waiting", WRITE_BACK_OFF
    commit(rewrites)
    return "written", ""
