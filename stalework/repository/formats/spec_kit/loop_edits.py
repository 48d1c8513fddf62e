"""Stops and resumes a spec's loop, and flags its stale gaps."""

from stalework.repository.cells import OPEN_STATUSES
from stalework.repository.edits import FlagGaps, ResumeLoop, StopLoop
from stalework.repository.formats.spec_kit.index import Index
from stalework.repository.formats.spec_kit.index_edits import (
    STALE_GAPS,
    TERMINATED,
    WARNING_GAPS,
    add_history,
    decisions_since,
    listed,
    loop_fields,
    set_state,
)
from stalework.repository.formats.spec_kit.passages import gap_list
from stalework.repository.formats.spec_kit.spec import Spec
from stalework.repository.markdown import words
from stalework.repository.rewrite import EditRefusedError
from stalework.repository.snapshot import GapFacts
from stalework.repository.tables import ensure_column, with_cell


def is_terminated(index: Index) -> bool:
    return words(index.state("Loop Status")).startswith(TERMINATED)


def stop_or_resume(index: Index, edit: StopLoop | ResumeLoop) -> None:
    if decisions_since(index, edit) is not None:
        return
    if not index.recognised:
        raise EditRefusedError(
            "The spec has no workflow index, so it has no loop to stop or resume."
        )
    if isinstance(edit, StopLoop) or is_terminated(index):
        for name, text in loop_fields(edit).items():
            set_state(index.page, name, text)
    add_history(index.page, edit)


def flag(spec: Spec, edit: FlagGaps) -> None:
    index = spec.index
    if not index.recognised:
        return
    stale, warning = (
        [name for name in names if name in index.gaps and _still_waits(spec.gaps[name], edit)]
        for names in (edit.stale, edit.warning)
    )
    cells = {
        gap.row.line: ensure_column(index.page, gap.table, "Status")
        for gap in (index.gaps[name] for name in stale)
        if gap.facts.status in OPEN_STATUSES and gap.facts.status != "escalated"
    }
    # All are worked out before any is changed, after which the page would be read again.
    rows = {line: with_cell(index.page, line, at, "escalated") for line, at in cells.items()}
    for line, row in rows.items():
        index.page.replace(line, row)
    for name, gaps in ((STALE_GAPS, stale), (WARNING_GAPS, warning)):
        if sorted(listed(index, name)) != sorted(gaps):
            set_state(index.page, name, gap_list(gaps))


def _still_waits(gap: GapFacts, edit: FlagGaps) -> bool:
    """False once the gap was settled, or its count restarted, after the patrol looked at it."""
    if gap.status in ("resolved", "known_gap") or (gap.restarted_at or edit.at) > edit.at:
        return False
    if gap.status in ("escalated", "deferred") or gap.phase != "spec" or edit.iteration is None:
        return True
    return max(gap.first_iteration or 0, gap.restart_iteration or 0) < edit.iteration
