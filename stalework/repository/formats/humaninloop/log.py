"""The Clarification Log, in which the loop keeps people's answers for its next iteration."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from stalework.repository.formats.open_questions.traces import Decision, trace_text
from stalework.repository.markdown import escape_cell, header_lines, plain, row_line
from stalework.repository.page import Page
from stalework.repository.tables import read_tables

TITLE = "Clarification Log"
_ITERATION = re.compile(r"\b(?:iteration|pass) (\d{1,9})\b", re.IGNORECASE)


@dataclass(frozen=True)
class Answer:
    gap: str
    question: str
    text: str
    iteration: int | None


def read_log(page: Page) -> Iterator[Answer]:
    counted = [(h.line, int(n[1])) for h in page.headings if (n := _ITERATION.search(h.title))]
    for table in read_tables(page, range(len(page.lines))):
        iteration = next((n for line, n in reversed(counted) if line < table.line), None)
        for row in table.rows:
            if row["answer"]:
                question = plain(row.markdown("question"))
                yield Answer(row["gap_id"], question, plain(row.markdown("answer")), iteration)


def log_lines(edit: Decision, gap: str, question: str) -> list[str]:
    """As the loop logs an answer. Each has its own table, so that none of the loop's is touched."""
    cells = (gap, question, trace_text(edit, "Answer"), "user")
    return [
        "### Answers" if edit.iteration is None else f"### Iteration {edit.iteration}",
        "",
        "#### User Answers",
        "",
        *header_lines(("Gap ID", "Question", "Answer", "Source")),
        row_line([escape_cell(cell) for cell in cells]),
    ]
