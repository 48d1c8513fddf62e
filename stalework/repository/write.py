"""Applies pending changes to a repository, and says what came of each."""

import logging
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from stalework.repository.edits import Edit, Outcome, PendingEdit, Result
from stalework.repository.files import UnreadableError, cause, clean
from stalework.repository.formats import format_for
from stalework.repository.formats.base import WRITE_BACK_OFF, Round
from stalework.repository.rewrite import EditRefusedError, NotNowError

logger = logging.getLogger(__name__)

EARLIER_CHANGE_WAITS = "An earlier change to the same item is still waiting."


def apply_orders(round_: Round, orders: Sequence[PendingEdit]) -> list[Outcome]:
    """Apply the orders in turn. A round that may not write only says which the source shows."""
    edits, carried_by = _fold_restatements([order.edit for order in orders])
    results: dict[int, Result] = {}
    waiting: set[tuple[str, ...]] = set()
    batches = _batches(edits)
    made: dict[int, Result | None] = {}
    for position, edit in edits.items():
        if batch := batches.get(position):
            made = dict(zip(batch, _attempt([edits[at] for at in batch], round_), strict=True))
        held = edit.subject in waiting
        alone = replace(round_, write=False, held=True) if held else round_
        result, reason = made.get(position) or _attempt([edit], alone)[0]
        if result != "present" and (held or not round_.write):
            result, reason = "waiting", EARLIER_CHANGE_WAITS if round_.write else WRITE_BACK_OFF
        if result == "waiting":
            waiting.add(edit.subject)
        results[position] = result, clean(reason)
    return [
        Outcome(
            change=order.change,
            result=results[position][0],
            reason=results[position][1],
            only_looked=not round_.write,
        )
        for order, position in zip(orders, carried_by, strict=True)
    ]


def _fold_restatements(edits: list[Edit]) -> tuple[dict[int, Edit], list[int]]:
    """The edits to apply by position, and for each given one the position that carries it."""
    folded: dict[int, Edit] = {}
    newest: dict[tuple[str, ...], int] = {}
    for position, edit in enumerate(edits):
        if edit.restates:
            earlier = folded.pop(newest.get(edit.subject, -1), None)
            if earlier and (format_ := format_for(edit)) and format_.writes(edit):
                edit = format_.combine(earlier, edit)
            newest[edit.subject] = position
        folded[position] = edit
    return folded, [newest.get(edit.subject, position) for position, edit in enumerate(edits)]


def _batches(edits: dict[int, Edit]) -> dict[int, list[int]]:
    """Neighbours that are made together, by the first. None may have to wait for another."""
    firsts = {edit.subject: position for position, edit in reversed(edits.items())}

    def batch_of(position: int) -> Hashable:
        edit = edits[position]
        format_ = format_for(edit) if firsts[edit.subject] == position else None
        key = format_.batch_of(edit) if format_ and format_.writes(edit) else None
        return key and (edit.format, key)

    found = (list(positions) for key, positions in groupby(edits, batch_of) if key)
    return {batch[0]: batch for batch in found}


def _attempt(edits: Sequence[Edit], round_: Round) -> Sequence[Any]:
    """A result for each, or None for one that its batch has left."""
    edit = edits[0]
    try:
        if not round_.root.is_dir():
            raise NotNowError("The repository's folder is missing.")
        if (format_ := format_for(edit)) is None:
            raise NotNowError(f"This version of Stalework does not know the format {edit.format}.")
        if not format_.writes(edit):
            raise EditRefusedError(f"Stalework cannot write this change to the {format_.label}.")
        return format_.apply_batch(edits, round_) if edits[1:] else [format_.apply(edit, round_)]
    except EditRefusedError as error:
        # It may be about only one of a batch.
        return [None] * len(edits) if edits[1:] else [("refused", str(error))]
    except NotNowError as error:
        reason = str(error)
    except UnreadableError as error:
        reason = f"The file cannot be read: {error}."
    except OSError as error:
        reason = f"The file cannot be written: {cause(error)}."
    except Exception:
        # The other changes must still be tried, and this one must not be lost.
        logger.exception("A change of the kind %s failed", type(edit).__name__)
        if edits[1:]:
            return [None] * len(edits)
        reason = "Stalework failed to make this change. Its log has the details."
    return [("waiting", reason)] * len(edits)
