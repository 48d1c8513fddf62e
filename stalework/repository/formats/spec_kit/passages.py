"""The text that each edit adds to a spec or an index."""

import re

from stalework.repository.edits import (
    AcceptGap,
    AnswerGap,
    GapEdit,
    RefineQuestion,
    ReopenGap,
    ResolveGap,
    ResumeLoop,
    StopLoop,
)
from stalework.repository.formats.spec_kit import history
from stalework.repository.markdown import escape, fold
from stalework.repository.times import format_time

KNOWN_GAPS = "Known Gaps"
CLARIFICATIONS = "Clarifications"
REFINED_QUESTIONS = "Refined Questions"
OPEN_QUESTIONS = "Open Questions"
NO_VALUE = "-"

_NAME_AND_COLON = re.compile(r"^([^:]*+)(?<!\\):")

Decision = AnswerGap | AcceptGap | ResolveGap | ReopenGap | StopLoop | ResumeLoop


def known_gap_block(edit: AcceptGap) -> list[str]:
    iteration = "" if edit.iteration is None else f"Iteration {edit.iteration}, "
    return [
        _header("KNOWN GAP", edit.gap),
        _field("Issue", edit.question or edit.gap),
        _field("Reason", edit.reason),
        _field("Decision", edit.decision),
        _field("Documented", f"{iteration}{format_time(edit.at)[:10]}"),
        _field("Accepted", _signature(edit)),
    ]


def answer_of(edit: AnswerGap | ResolveGap) -> str:
    return fold(edit.answer if isinstance(edit, AnswerGap) else edit.note) or "Resolved"


def answer_line(edit: AnswerGap | ResolveGap) -> str:
    return f"- Q: {escape(edit.question or edit.gap)} → A: {escape(answer_of(edit))}"


def reopened_line(edit: ReopenGap) -> str:
    return _field("Reopened", f"{_signature(edit)}. {edit.note}")


def clarification_block(edit: RefineQuestion) -> list[str]:
    previous = f'"{fold(edit.previous_answer)}"' if fold(edit.previous_answer) else ""
    fields = {
        "Question": edit.question,
        "Previous Answer": previous,
        "Why Still Open": edit.shortfall,
    }
    return [
        f"{_header('CLARIFICATION', edit.gap)} ⚠️ (Attempt {edit.attempt} of {edit.of})",
        *(_field(name, text) for name, text in fields.items() if fold(text)),
        *suggestion_lines(edit),
    ]


def suggestion_lines(edit: RefineQuestion) -> list[str]:
    """The end of a clarification block, which is Stalework's even in a block of the loop's."""
    items = [f"- {list_item(text)}" for text in edit.suggestions if fold(text)]
    stamp = _field("Refined", f"{format_time(edit.at)} {history.SIGNATURE}")
    return [stamp, "**Please Specify**:", *items] if items else [stamp]


def list_item(text: str) -> str:
    """An item's first word could pass for a heading, a field's name or a question."""
    item = _NAME_AND_COLON.sub(r"\1\\:", escape(text))
    return f"\\{item}" if item[0] in "#>+-=|" else item


def history_entry(edit: Decision) -> history.Event:
    action, details = _described(edit)
    return history.Event(
        gap=edit.gap if isinstance(edit, GapEdit) else "",
        iteration=edit.iteration,
        action=fold(f"{action} {_by(edit)}"),
        details=fold(details),
        at=edit.at,
    )


def history_cells(edit: Decision) -> dict[str, str]:
    entry = history_entry(edit)
    iteration = NO_VALUE if entry.iteration is None else str(entry.iteration)
    cells = (entry.gap or NO_VALUE, iteration, entry.action, entry.details, format_time(edit.at))
    return dict(zip(history.COLUMNS, cells, strict=True))


def _described(edit: Decision) -> tuple[str, str]:
    match edit:
        case AnswerGap():
            return history.ANSWERED, edit.answer
        case AcceptGap():
            return history.ACCEPTED, f"Reason: {edit.reason}; decision: {edit.decision}"
        case ResolveGap():
            return history.RESOLVED, edit.note
        case ReopenGap():
            return history.REOPENED, edit.note
        case StopLoop():
            gaps = f" ({', '.join(edit.gaps)})" if edit.gaps else ""
            return history.STOPPED, edit.reason + gaps
        case ResumeLoop():
            return history.RESUMED, edit.status


def gap_list(gaps: list[str]) -> str:
    """As in `Stale Gaps`: `2 (G-005, G-008)`."""
    return f"{len(gaps)} ({', '.join(gaps)})" if gaps else "0"


def _header(kind: str, gap: str) -> str:
    return f"[{kind}: {escape(gap).replace(']', '&#93;')}]"


def _field(name: str, typed: str) -> str:
    return f"**{name}**: {escape(typed)}".rstrip()


def _signature(edit: Decision) -> str:
    return f"{format_time(edit.at)} {_by(edit)}"


def _by(edit: Decision) -> str:
    return f"by {edit.by} {history.SIGNATURE}" if edit.by else history.SIGNATURE
