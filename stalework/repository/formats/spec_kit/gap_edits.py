"""Puts a decision about a gap into its spec and index.

Every decision leaves a trace, by which it is recognised when it is offered again, even after later
decisions. The spec is saved before the index, so a trace in the spec alone is finished here.
"""

import re
from collections.abc import Sequence

from stalework.repository.edits import (
    AcceptGap,
    AnswerGap,
    GapEdit,
    RefineQuestion,
    ReopenGap,
    ResolveGap,
)
from stalework.repository.formats.open_questions.traces import check_unchanged
from stalework.repository.formats.spec_kit import marker_edits, passages
from stalework.repository.formats.spec_kit.index_edits import (
    GapDecision,
    add_history,
    decisions_since,
    settle_row,
)
from stalework.repository.formats.spec_kit.notes import ANSWER, CLARIFICATION, KNOWN_GAP, Note
from stalework.repository.formats.spec_kit.spec import Spec
from stalework.repository.markdown import fold
from stalework.repository.page import Page
from stalework.repository.questions import is_same, is_unrelated
from stalework.repository.report import quoted
from stalework.repository.rewrite import EditRefusedError
from stalework.repository.snapshot import GapFacts
from stalework.repository.times import same_time

SETTLED = ("resolved", "known_gap")

_LINE_PREFIX = re.compile(r"[\s>]*+(?:#{1,6}\s++|[-*+]\s++|\d{1,9}[.)]\s++)?")


class GapGoneError(EditRefusedError):
    """The gap was not found, which proves little if parts of the files were unreadable."""


def answer_marker(spec: Spec, edit: AnswerGap | ResolveGap) -> None:
    if not _has_answer(spec, edit):
        _check(spec, edit)
        if edit.references and spec.gaps[edit.gap].references not in ("", edit.references):
            raise EditRefusedError(
                f"{edit.gap} is now asked of {spec.gaps[edit.gap].references}, but this was "
                f"decided about {edit.references}. Look at it again."
            )
        spec.page.append_to(passages.CLARIFICATIONS, [passages.answer_line(edit)])
        if isinstance(edit, AnswerGap):
            marker_edits.put_answer(spec.page, edit.gap, passages.answer_of(edit))


def answer(spec: Spec, edit: AnswerGap) -> None:
    if decisions_since(spec.index, edit) is not None:
        return
    _check(spec, edit)
    if not _has_answer(spec, edit):
        spec.page.append_to(passages.CLARIFICATIONS, [passages.answer_line(edit)])
    settle_row(spec.index.page, edit)
    add_history(spec.index.page, edit)


def resolve(spec: Spec, edit: ResolveGap) -> None:
    later = decisions_since(spec.index, edit)
    if later is None:
        _check(spec, edit)
        add_history(spec.index.page, edit)
    if not later and _row_status(spec, edit) not in (None, *SETTLED):
        settle_row(spec.index.page, edit)


def accept(spec: Spec, edit: AcceptGap) -> None:
    block, later = own_block(spec, edit), decisions_since(spec.index, edit)
    status = _row_status(spec, edit)
    if block is None and later is None:
        _check(spec, edit)
    elif later or (block and block.struck) or status in (None, "resolved"):
        return
    if block is None:
        spec.page.append_to(passages.KNOWN_GAPS, passages.known_gap_block(edit))
    if status not in (None, "known_gap"):
        settle_row(spec.index.page, edit)
    if status and later is None:
        add_history(spec.index.page, edit)


def reopen(spec: Spec, edit: ReopenGap) -> None:
    notes = closing_notes(spec, edit)
    standing = [note for note in notes if not note.struck]
    stamped = any(same_time(note.time("reopened"), edit.at) for note in notes)
    later, status = decisions_since(spec.index, edit), _row_status(spec, edit)
    if not stamped and later is None:
        if status == "resolved" or not _is_struck_by_hand(notes):
            _check(spec, edit)
    elif later or status == "resolved" or any(_is_newer(note, edit, stamped) for note in standing):
        return
    for note in sorted(standing, key=lambda note: -note.start):
        _strike(spec.page, note, [] if stamped else [passages.reopened_line(edit)])
    marker_edits.restore_marker(spec.page, edit.gap)
    if status and (later is None or status == "known_gap"):
        settle_row(spec.index.page, edit)
    if status and later is None:
        add_history(spec.index.page, edit)


def needs_refining(spec: Spec, edit: RefineQuestion) -> bool:
    stamps = [
        at for block in spec.standing(CLARIFICATION, edit.gap) if (at := block.time("refined"))
    ]
    gap = spec.gaps.get(edit.gap)
    if any(at > edit.at or same_time(at, edit.at) for at in stamps):
        return False
    if gap and gap.status in SETTLED:
        return False
    _find(spec, edit)
    return True


def refine(spec: Spec, edits: Sequence[RefineQuestion]) -> None:
    """Each is about another gap. Blocks are changed from the bottom up, since lines move."""
    blocks = [(spec.standing(CLARIFICATION, edit.gap), edit) for edit in edits]
    for own, edit in sorted((each for each in blocks if each[0]), key=lambda e: -e[0][-1].start):
        _refine_block(spec.page, own[-1], edit)
    added = (passages.clarification_block(edit) for own, edit in blocks if not own)
    if lines := [line for block in added for line in ("", *block)]:
        spec.page.append_to(passages.REFINED_QUESTIONS, lines[1:])


def _refine_block(page: Page, block: Note, edit: RefineQuestion) -> None:
    """A block that the loop wrote keeps its own lines, and gains the suggestions."""
    lines = range(block.start, block.end)
    start = next((n for n in lines if page.lines[n].startswith("**Refined**")), block.end)
    new = passages.suggestion_lines(edit)
    if block.label == edit.gap and start < block.end:
        start, new = block.start, passages.clarification_block(edit)
    page.insert(block.end, new)
    page.remove(range(start, block.end))


def own_block(spec: Spec, edit: AcceptGap) -> Note | None:
    """The block that this edit wrote, or one like it that someone typed."""
    alike = [
        block
        for block in spec.notes(KNOWN_GAP, edit.gap)
        if (block["reason"], block["decision"]) == (fold(edit.reason), fold(edit.decision))
    ]
    stamped = (block for block in alike if same_time(block.time("accepted"), edit.at))
    return next(stamped, None) or next((block for block in alike if not block.struck), None)


def closing_notes(spec: Spec, edit: GapEdit) -> list[Note]:
    answers = spec.answers(edit.question) if edit.phase == "marker" else []
    return [*spec.notes(KNOWN_GAP, edit.gap), *answers]


def _is_struck_by_hand(notes: list[Note]) -> bool:
    return all(note.struck for note in notes) and any(not note["reopened"] for note in notes)


def _is_newer(note: Note, edit: ReopenGap, stamped: bool) -> bool:
    """Whether a note closed the gap again after this reopening."""
    if stamped:
        return not same_time(note.time("reopened"), edit.at)
    return (note.time("accepted") or edit.at) > edit.at


def _has_answer(spec: Spec, edit: AnswerGap | ResolveGap) -> bool:
    """An answer that was struck through before this edit was made is not this edit's."""
    return any(
        note[ANSWER] == passages.answer_of(edit)
        and (not note.struck or (note.time("reopened") or edit.at) >= edit.at)
        for note in spec.answers(edit.question or edit.gap)
    )


def _row_status(spec: Spec, edit: GapEdit) -> str | None:
    gap = spec.index.gaps.get(edit.gap)
    return gap.facts.status if gap and gap.facts.phase == edit.phase else None


def _find(spec: Spec, edit: GapEdit) -> GapFacts:
    gap = spec.gaps.get(edit.gap)
    if gap is None or gap.phase != edit.phase:
        path = edit.spec_path if edit.phase == "marker" else edit.index_path
        raise GapGoneError(f"{edit.gap} is no longer in {path or 'the spec'}.")
    return gap


def asks_another(spec: Spec, edit: GapEdit) -> bool:
    """Whether the edit's id has passed to another question. Only one run rewords its own."""
    queued = spec.index.gaps.get(edit.gap)
    if queued is None:
        return False
    gap = spec.gaps[edit.gap]
    if edit.question in ("", gap.references) or not gap.question:
        return False
    if is_same(edit.question, gap.question):
        return False
    if gap.iteration is not None and gap.iteration < (edit.iteration or 0):
        return True
    # A question that only repeats a requirement changes whenever that is edited.
    is_comparable = queued.facts.question or edit.references not in ("", gap.references)
    return bool(is_comparable) and is_unrelated(edit.question, gap.question)


def refuse_unless_made(spec: Spec, edit: GapEdit) -> None:
    """For an edit whose id has passed to another question, perhaps after it was written."""
    if not isinstance(edit, GapDecision) or decisions_since(spec.index, edit) is None:
        gap = spec.gaps[edit.gap]
        raise EditRefusedError(
            f"{edit.gap} now asks {quoted(gap.question)} in {gap.path}, but this was decided "
            f"about {quoted(edit.question)}. Nothing was written."
        )


def _check(spec: Spec, edit: GapEdit) -> None:
    check_unchanged(_find(spec, edit), edit)


def _strike(page: Page, note: Note, below: list[str]) -> None:
    for number in range(note.start, note.end):
        shown, line = page.visible[number], page.lines[number]
        prefix = _LINE_PREFIX.match(shown)
        start, end = prefix.end() if prefix else 0, len(shown.rstrip())
        if start < end and not shown.startswith(("~~", "**Reopened**"), start):
            page.replace(number, f"{line[:start]}~~{line[start:end]}~~{line[end:]}")
    page.insert(note.end, below)
