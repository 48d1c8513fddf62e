"""What an `advocate-report.md` says. The loop writes it anew in every iteration."""

import re
from collections.abc import Iterator
from itertools import takewhile

from msgspec.structs import replace

from stalework.repository.cells import count_in, priority_of, status_of, time_in
from stalework.repository.formats.open_questions.format import fields_in
from stalework.repository.formats.open_questions.wordings import is_none
from stalework.repository.markdown import inert, value, words
from stalework.repository.page import Page
from stalework.repository.snapshot import GapFacts
from stalework.repository.tables import read_tables

_ID = re.compile(r"\b[A-Z]{1,4}-?\d{1,6}\b")


class AdvocateReport:
    def __init__(self, page: Page) -> None:
        self._page = page
        header = takewhile(lambda line: not line.startswith("##"), page.visible)
        said = {name: values[0] for name, values in fields_in(header).items()}
        self.feature = said.get("feature", "")
        self.iteration = count_in(said.get("iteration", ""))
        self.generated_at = time_in(said.get("generated", ""))
        verdict = [page.visible[n] for n in page.section("Verdict") or ()]
        stated = fields_in(verdict).get("status") or [s for s in verdict[1:] if s.strip()] or [""]
        self.verdict = words(stated[0])
        self.is_recognised = bool(verdict or page.section("Gaps Found"))

    @property
    def is_ready(self) -> bool:
        return self.verdict.startswith("ready") and "needs_revision" not in self.verdict

    def gaps(self) -> list[GapFacts]:
        """Each row of the table, with the question that a clarification asks about it."""
        found = {gap.id: gap for gap in self._rows()}
        asked: set[str] = set()
        for label, line, said in self._clarifications():
            named = _ID.findall(" ".join(said.get("related_gap", said.get("related_gaps", ()))))
            related = [name for name in named if name in found]
            question, why = (said.get(name, [""])[0] for name in ("question", "why_it_matters"))
            name = next((name for name in related if name not in asked), "")
            if question and name:
                why = f"{found[name].question}\n{why}".strip()
                found[name] = replace(found[name], question=question, why_open=why)
                asked.add(name)
            elif question and not related:
                found.setdefault(
                    label, GapFacts(id=label, question=question, why_open=why, line=line)
                )
        return list(found.values())

    def _rows(self) -> Iterator[GapFacts]:
        for table in read_tables(self._page, self._page.section("Gaps Found") or range(0)):
            for position, row in enumerate(table.rows, 1):
                name, is_open = (
                    _ID.search(inert(row["gap_id"])),
                    status_of(row["status"]) != "resolved",
                )
                if is_open and not is_none(row["question"]):
                    yield GapFacts(
                        id=name[0] if name else f"G{position}",
                        question=row["question"],
                        priority=priority_of(inert(row["priority"])) or "important",
                        line=row.line + 1,
                    )

    def _clarifications(self) -> Iterator[tuple[str, int, dict[str, list[str]]]]:
        span = self._page.section("Clarifications Needed") or range(0)
        starts = [each for each in self._page.headings if each.line in span[1:]]
        for heading, end in zip(starts, [*(h.line for h in starts[1:]), span.stop], strict=False):
            if label := _ID.match(value(heading.title)):
                yield label[0], heading.line + 1, fields_in(self._page.standing[heading.line : end])
