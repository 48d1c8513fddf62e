"""Changes to the parts of a workflow index. Each reads the page afresh, since lines move."""

import re

from stalework.repository.edits import (
    AcceptGap,
    AnswerGap,
    FlagGaps,
    ReopenGap,
    ResolveGap,
    ResumeLoop,
    StopLoop,
)
from stalework.repository.formats.spec_kit import history
from stalework.repository.formats.spec_kit.index import LOOP_STATE, Index
from stalework.repository.formats.spec_kit.passages import (
    NO_VALUE,
    Decision,
    gap_list,
    history_cells,
    history_entry,
)
from stalework.repository.markdown import escape_cell, fold, header_lines, row_line, words
from stalework.repository.page import Page
from stalework.repository.report import Report
from stalework.repository.tables import (
    Table,
    append_row,
    ensure_column,
    set_cell,
)
from stalework.repository.times import same_time

GapDecision = AnswerGap | AcceptGap | ResolveGap | ReopenGap

STALE_GAPS, WARNING_GAPS = "Stale Gaps", "Warning Gaps"
TERMINATED = "terminated"


def gap_cells(edit: GapDecision, iteration: int | None = None) -> dict[str, str]:
    """What a decision puts into its gap's row, given the loop's current iteration."""
    if isinstance(edit, AcceptGap):
        return {"Status": "known_gap", "Resolution": edit.decision}
    if isinstance(edit, ResolveGap):
        return {"Status": "resolved", "Resolution": edit.note}
    cells = {"Status": "clarifying" if isinstance(edit, AnswerGap) else "pending"}
    iteration = edit.iteration if iteration is None else iteration
    if iteration is not None:
        cells["First Seen"] = f"Iter {iteration}"
    return cells | {"Stale Count": "0"}


def loop_fields(edit: StopLoop | ResumeLoop | FlagGaps) -> dict[str, str]:
    if isinstance(edit, FlagGaps):
        return {STALE_GAPS: gap_list([*edit.stale]), WARNING_GAPS: gap_list([*edit.warning])}
    if isinstance(edit, StopLoop):
        return {"Loop Status": TERMINATED, "Termination Reason": edit.reason}
    return {"Loop Status": edit.status, "Termination Reason": NO_VALUE}


def state_line(name: str, text: str) -> str:
    return row_line([f"**{name}**", escape_cell(text)])


def decisions_since(index: Index, edit: Decision) -> list[history.Event] | None:
    """Stalework's later rows on the same subject; None if the edit's own row is not there."""
    entry = history_entry(edit)
    rows = [event for event in index.events_of(entry.gap) if event.decision]
    for position, row in enumerate(rows):
        if (row.action, row.details) == (entry.action, entry.details) and same_time(
            row.at, edit.at
        ):
            return rows[position + 1 :]
    return None


def add_history(page: Page, edit: Decision) -> None:
    def tables() -> list[Table]:
        return [t for t in _read(page).tables(history.TITLE) if "gap_id" in t.columns]

    if not tables():
        page.append_to(history.TITLE, header_lines(history.COLUMNS))
    append_row(page, tables()[-1], history_cells(edit))


def settle_row(page: Page, edit: GapDecision) -> None:
    """Show a decision in its gap's row, and take the gap off the stale and warning lists."""
    index = Index(page, Report(""))
    gap = index.gaps[edit.gap]
    cells = gap_cells(edit, gap.facts.iteration)
    if isinstance(edit, ReopenGap) and gap.row["resolution"]:
        cells["Resolution"] = NO_VALUE
    for title, text in cells.items():
        # The loop's own count matters only where the loop keeps one.
        if title in ("Status", "Resolution") or words(title) in gap.table.columns:
            set_cell(page, gap.row.line, ensure_column(page, gap.table, title), escape_cell(text))
    for name in (STALE_GAPS, WARNING_GAPS):
        if edit.gap in (gaps := listed(index, name)):
            set_state(page, name, gap_list([other for other in gaps if other != edit.gap]))


def listed(index: Index, name: str) -> list[str]:
    """The gaps that `Stale Gaps` or `Warning Gaps` names."""
    text = index.state(name)
    names = text.partition("(")[2].removesuffix(")") or ("" if text.isdecimal() else text)
    return [gap.strip() for gap in re.split("[,;]", names) if gap.strip()]


def set_state(page: Page, name: str, text: str) -> None:
    """Set a field of the loop's state. A missing one is added, unless it would be empty."""
    index = _read(page)
    if row := index.states["spec"].get(words(name)):
        if index.state(name) != ("" if text == NO_VALUE else fold(text)):
            set_cell(page, row.line, 1, escape_cell(text))
    elif text != NO_VALUE:
        if not index.tables(LOOP_STATE):
            page.append_to(LOOP_STATE, header_lines(["Field", "Value"]))
        page.insert(_read(page).tables(LOOP_STATE)[0].end, [state_line(name, text)])


def _read(page: Page) -> Index:
    return Index(page, Report(""), with_gaps=False)
