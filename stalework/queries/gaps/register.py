"""The register of known gaps as a file, in which typed text stays text."""

import csv
import io
import re
from collections.abc import Iterable

from stalework.models import Gap
from stalework.repository.markdown import escape_cell, header_lines, inert, row_line

COLUMNS = (
    "Project", "Spec", "Gap", "Priority", "Issue", "Reason", "Decision", "Accepted by",
    "Accepted on", "Iteration", "Review on",
)  # fmt: skip

_FORMULA = re.compile(r"(?:^|(?<=;))(?=\s{0,99}[=+\-@\uff1d\uff0b\uff0d\uff20])")
"""Where a spreadsheet could begin a formula, also in a locale that splits cells at semicolons."""


def as_markdown(gaps: Iterable[Gap]) -> str:
    rows = (row_line([escape_cell(cell) for cell in _cells(gap)]) for gap in gaps)
    return "\n".join(["# Known gaps", "", *header_lines(COLUMNS), *rows, ""])


def as_csv(gaps: Iterable[Gap]) -> str:
    """With a byte order mark, without which Excel misreads anything but ASCII."""
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(COLUMNS)
    writer.writerows([_FORMULA.sub("'", cell) for cell in _cells(gap)] for gap in gaps)
    return "\ufeff" + file.getvalue()


def _cells(gap: Gap) -> list[str]:
    cells: list[object] = [gap.project.slug, gap.spec, gap, gap.get_priority_display(), gap.title]
    if known := gap.acceptance:
        cells += [known.reason, known.decision, known.by, known.at.date()]
        cells += [known.iteration, known.review_on]
    cells += [None] * (len(COLUMNS) - len(cells))
    return ["" if cell is None else inert(str(cell)) for cell in cells]
