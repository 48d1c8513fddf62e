"""The text that an edit adds to a spec's files, and where."""

from msgspec.structs import replace

from stalework.repository.edits import (
    AcceptGap,
    AnswerGap,
    FlagGaps,
    GapEdit,
    RefineQuestion,
    ReopenGap,
    ResolveGap,
    ResumeLoop,
    StopLoop,
)
from stalework.repository.formats.base import Passage
from stalework.repository.formats.spec_kit import history, passages
from stalework.repository.formats.spec_kit.index import LOOP_STATE
from stalework.repository.formats.spec_kit.index_edits import gap_cells, loop_fields, state_line
from stalework.repository.formats.spec_kit.write import AnySpecEdit, in_its_file
from stalework.repository.markdown import escape_cell, row_line


def preview(edit: AnySpecEdit) -> list[Passage]:
    edit = in_its_file(edit)
    if isinstance(edit, StopLoop | ResumeLoop | FlagGaps):
        found = [_loop_state(edit), *([] if isinstance(edit, FlagGaps) else [_history(edit)])]
    elif isinstance(edit, RefineQuestion):
        found = [_under(edit, passages.REFINED_QUESTIONS, passages.clarification_block(edit))]
    else:
        found = [*_in_spec(edit), *([] if edit.phase == "marker" else [_history(edit)])]
    return [passage for passage in found if passage.path]


def _in_spec(edit: AnswerGap | AcceptGap | ResolveGap | ReopenGap) -> list[Passage]:
    if isinstance(edit, AcceptGap):
        return [_under(edit, passages.KNOWN_GAPS, passages.known_gap_block(edit))]
    if isinstance(edit, ReopenGap):
        hint = f"Put ~~ around each line of the block of {edit.gap}, and add this below it."
        hint += " Put its marker back, if an answer replaced it." if edit.phase == "marker" else ""
        return [Passage(path=edit.spec_path, text=passages.reopened_line(edit), hint=hint)]
    if isinstance(edit, AnswerGap) and edit.phase == "marker":
        line = _under(edit, passages.CLARIFICATIONS, [passages.answer_line(edit)])
        marker = f"the marker in {edit.references}" if edit.references else "the marker"
        replaces = f"The answer also takes the place of {marker}."
        return [replace(line, hint=f"{line.hint} {replaces}", remark=replaces)]
    if isinstance(edit, AnswerGap) or edit.phase == "marker":
        return [_under(edit, passages.CLARIFICATIONS, [passages.answer_line(edit)])]
    return []


def _under(edit: GapEdit, title: str, lines: list[str]) -> Passage:
    return Passage(path=edit.spec_path, text="\n".join(lines), hint=f"Add it under ## {title}.")


def _history(edit: passages.Decision) -> Passage:
    cells = passages.history_cells(edit)
    hint = f"Add it to the table under ## {history.TITLE} ({', '.join(cells)})."
    if isinstance(edit, GapEdit):
        changes = ", ".join(f"{title} to {text}" for title, text in gap_cells(edit).items())
        hint += f" In the row of {edit.gap}, set {changes}."
    text = row_line([escape_cell(text) for text in cells.values()])
    return Passage(path=edit.index_path, text=text, hint=hint)


def _loop_state(edit: StopLoop | ResumeLoop | FlagGaps) -> Passage:
    text = "\n".join(state_line(name, text) for name, text in loop_fields(edit).items())
    return Passage(path=edit.index_path, text=text, hint=f"Set these rows under ## {LOOP_STATE}.")
