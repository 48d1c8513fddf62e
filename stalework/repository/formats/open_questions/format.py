"""A format whose gaps are entries in Markdown files, and whose decisions go under them."""

import glob
import re
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from msgspec.structs import replace

from stalework.repository import git
from stalework.repository.edits import ReopenGap, ResolveGap, Result
from stalework.repository.files import clean
from stalework.repository.formats.ages import Locate, dated
from stalework.repository.formats.base import Format, Passage, Round, Visit
from stalework.repository.formats.copies import Place, in_worktree, read_everywhere
from stalework.repository.formats.open_questions.entries import Entry, list_line
from stalework.repository.formats.open_questions.traces import (
    DECISIONS,
    Decision,
    check_unchanged,
    trace_text,
    with_traces,
)
from stalework.repository.markdown import plain, words
from stalework.repository.page import Page, read_page
from stalework.repository.report import Report, quoted
from stalework.repository.rewrite import EditRefusedError, NotNowError, Rewrite, open_target
from stalework.repository.snapshot import LONGEST_KEY, GapFacts, Problem, Reading, SpecFacts

_FIELD = re.compile(r"[\s>#*+-]*+([^\W\d][\w ]{0,30}+)\**+\s?[:\uff1a](.*)")


@dataclass(frozen=True)
class Document(Place):
    asking: tuple[str, ...]
    """Those of its files that may hold questions. The first stands for it in an edit."""


class QuestionFormat(Format[SpecFacts]):
    """It is read in every worktree, and takes a reviewer's four decisions."""

    kind = "specs"
    edits = DECISIONS
    is_fleeting = True

    @abstractmethod
    def places(self, root: Path, *, thorough: bool) -> tuple[Sequence[Document], list[Problem]]: ...

    @abstractmethod
    def read_place(
        self, root: Path, place: Document, history: git.History, problems: list[Problem]
    ) -> SpecFacts | None: ...

    @abstractmethod
    def rewrites(self, root: Path, place: Document, edit: Decision) -> list[Rewrite]:
        """None if the files show the edit."""

    def find(self, root: Path) -> list[str]:
        return [place.asking[0] for place in self.places(root, thorough=True)[0]]

    def watched(self, visit: Visit) -> list[str]:
        places = self.places(visit.root, thorough=True)[0]
        return [*self.patterns, *{glob.escape(path) for each in places for path in each.files}]

    def read(self, visit: Visit) -> Reading[SpecFacts]:
        return read_everywhere(visit.root, self, known=visit.known)

    def apply(self, edit: Decision, round_: Round) -> Result:
        """The server's path only chooses among the documents that are found here."""
        with in_worktree(round_.root, edit) as root:
            path = edit.spec_path or edit.index_path
            places, problems = round_.once(
                lambda _: self.places(root, thorough=True), key=(type(self), root)
            )
            if place := next((each for each in places if path in map(clean, each.asking)), None):
                return round_.save(self.rewrites(root, place, edit))
            if problems:
                raise NotNowError(str(problems[0]))
            raise EditRefusedError(f"{quoted(path)} is not among the {self.label} now.")


class ListFormat(QuestionFormat):
    """No loop counts its questions, so they age as markers do."""

    is_always_shown: ClassVar[bool] = True
    """A document is listed among the specs even if it has never asked anything."""

    @abstractmethod
    def entries(self, page: Page, path: str) -> Iterable[Entry]: ...

    @abstractmethod
    def is_finished(self, root: Path, place: Document, path: str, page: Page) -> bool:
        """Whether the work has moved past what this file asks."""

    def answer_label(self, edit: Decision) -> str:
        return "A"

    def title(self, place: Document, page: Page) -> str:
        return next((heading.title for heading in page.headings if heading.level == 1), "")

    def read_place(
        self, root: Path, place: Document, history: git.History, problems: list[Problem]
    ) -> SpecFacts | None:
        gaps: dict[str, GapFacts] = {}
        title, is_complete, has_entries = "", True, False
        for path in place.asking:
            report = Report(clean(path))
            if page := read_page(root, path, report, may_be_empty=True):
                title = title or self.title(place, page)
                entries = self._by_id(page, path)
                has_entries |= bool(entries)
                is_over = entries and self.is_finished(root, place, path, page)
                shown = (e for e in entries.values() if e.traces or not (is_over or e.is_answered))
                found = [_gap(entry, report.path) for entry in shown]
                for gap in dated(root, path, found, history, report, self._locator(path)):
                    gaps.setdefault(gap.id, gap)
            problems += report.problems
            # A blank file may be in the middle of being written, so it proves nothing gone.
            is_complete &= bool(page and page.text.strip())
        if not (has_entries or self.is_always_shown):
            return None
        return SpecFacts(
            id=place.id,
            title=title[:LONGEST_KEY],
            spec_path=clean(place.asking[0]),
            gaps=tuple(gaps.values()),
            committed_at=max(filter(None, map(history.commits.get, place.asking)), default=None),
            complete=is_complete,
        )

    def rewrites(self, root: Path, place: Document, edit: Decision) -> list[Rewrite]:
        found = []
        for path in place.asking:
            target = open_target(root, path)
            page = Page(target.file.text if target.file else "")
            if path == edit.path and not page.text.strip():
                raise NotNowError(f"{path} is empty, perhaps because it is being written.")
            if entry := self._by_id(page, path).get(edit.gap):
                found.append((entry, page, target, _gap(entry, path)))
        if not found:
            raise EditRefusedError(f"{edit.gap} is no longer in {edit.path or edit.spec_path}.")
        entry, page, target, gap = min(found, key=lambda e: e[0].is_answered and not e[0].traces)
        if any(trace.is_of(edit) for trace in entry.traces):
            return []
        if isinstance(edit, ResolveGap) and gap.status == "resolved":
            return []
        check_unchanged(gap, edit)
        if entry.is_answered:
            raise EditRefusedError(f"{gap.path} has its own answer to {edit.gap}. Edit it there.")
        text = trace_text(edit, self.answer_label(edit))
        entry.add(page, text, settles=not isinstance(edit, ReopenGap))
        return target.rewrites(page.text)

    def preview(self, edit: Decision) -> list[Passage]:
        text = list_line(trace_text(edit, self.answer_label(edit)))
        hint = "Add it under the question, indented."
        return [Passage(path=edit.path or edit.spec_path, text=text, hint=hint)]

    def _by_id(self, page: Page, path: str) -> dict[str, Entry]:
        """Of two that ask the same, the first that is not answered."""
        found: dict[str, Entry] = {}
        for entry in sorted(self.entries(page, path), key=lambda e: (e.is_answered, e.line)):
            found.setdefault(entry.id, entry)
        return found

    def _locator(self, path: str) -> Locate:
        return lambda page: {name: entry.line for name, entry in self._by_id(page, path).items()}


def _gap(entry: Entry, path: str) -> GapFacts:
    gap = GapFacts(
        id=entry.id,
        phase="marker",
        question=entry.question,
        references=entry.references,
        why_open=entry.detail,
        path=path,
        line=entry.line + 1,
    )
    gap = with_traces(gap, entry.traces)
    return replace(gap, status="resolved", acceptance=None) if entry.is_answered else gap


def fields_in(lines: Iterable[str]) -> dict[str, list[str]]:
    """The values of lines such as `**Status:** done`, in front matter or not, by name."""
    found: dict[str, list[str]] = {}
    for line in lines:
        if named := _FIELD.match(line):
            found.setdefault(words(named[1]), []).append(plain(named[2]).strip("\"'* "))
    return found
