"""GSD's blockers, and the open questions in the research for its current phase."""

import re
from collections.abc import Iterator
from pathlib import Path

from stalework.repository.formats.copies import listing
from stalework.repository.formats.open_questions.entries import Entry, entries_under
from stalework.repository.formats.open_questions.format import Document, ListFormat, fields_in
from stalework.repository.formats.open_questions.traces import Decision
from stalework.repository.formats.open_questions.wordings import heads_open_questions
from stalework.repository.page import Page, page_or_blank
from stalework.repository.snapshot import Problem

PLANNING = ".planning"
STATE = f"{PLANNING}/STATE.md"
PHASES = f"{PLANNING}/phases"

_NUMBER = r"(\d{1,4}[a-z]?(?>(?:\.\d{1,4})*))"
_PHASE = re.compile(rf"(?:phase |[a-z]++-)?{_NUMBER}(?:\s*+(?:of|/)\s*+(\d{{1,4}}))?", re.I)
_STOPPED_IN = re.compile(rf"\bphase {_NUMBER}|\b{_NUMBER}-\d++-PLAN", re.IGNORECASE)
_BLOCKERS = re.compile(r"\b(?:blockers?|concerns)\b", re.IGNORECASE)
_OVER = r"(?<!not )(?:complete|completed|shipped|archived|finished|已?完成)\b"
_ALL_OVER = re.compile(
    rf"\W*+(?:archived|shipped|awaiting next milestone)\b"
    rf"|\W*+(?:all (?:\d++ )?(?:phases|milestones)|project|milestone|v\d[\d.]*+)"
    rf"(?:(?!phase|plan|research|roadmap|requirements)[^,;:\u2014]){{0,40}}?{_OVER}",
    re.IGNORECASE,
)
_PHASE_OVER = re.compile(rf"\W*+(?:phase (?:{_NUMBER} )?)?(?:{_OVER}|verified|done\b)", re.I)
_MARKED_OVER = re.compile(rf"(?:[()\u2013\u2014]|\s-++|\d)\s*+{_OVER}", re.IGNORECASE)


class Gsd(ListFormat):
    label = "GSD plans"
    description = "GSD's blockers, and the open questions of the phase that it is in."
    sought = STATE
    patterns = (STATE, f"{PHASES}/*/*.md")

    def places(self, root: Path, *, thorough: bool) -> tuple[list[Document], list[Problem]]:
        problems: list[Problem] = []
        if "STATE.md" not in listing(root, problems, PLANNING):
            return [], problems
        phase = _Position(page_or_blank(root, STATE)).phase
        folders = [name for name in listing(root, problems, PHASES) if _phase_in(name) == phase]
        files = [
            f"{PHASES}/{folder}/{name}"
            for folder in (folders if phase else ())
            for name in listing(root, problems, f"{PHASES}/{folder}")
            if name.endswith(("RESEARCH.md", "PLAN.md", "SUMMARY.md"))
        ]
        asking = (STATE, *(path for path in files if path.endswith("RESEARCH.md")))
        return [Document("gsd", PLANNING, PLANNING, (STATE, *files), asking)], problems

    def entries(self, page: Page, path: str) -> Iterator[Entry]:
        blockers = entries_under(page, lambda title: bool(_BLOCKERS.search(title)))
        for entry in blockers if path == STATE else ():
            entry.references = "Blocker"
            yield entry
        yield from entries_under(page, heads_open_questions)

    def is_finished(self, root: Path, place: Document, path: str, page: Page) -> bool:
        """A blocker outlives the phase that raised it, but not the milestone."""
        position = _Position(page if path == STATE else page_or_blank(root, STATE))
        if path == STATE or position.is_all_over or position.is_phase_over:
            return path != STATE or position.is_all_over
        plans = [each.removesuffix("PLAN.md") for each in place.files if each.endswith("PLAN.md")]
        return bool(plans) and all(f"{plan}SUMMARY.md" in place.files for plan in plans)

    def answer_label(self, edit: Decision) -> str:
        return "RESOLVED"


class _Position:
    """Where `STATE.md` says the work is, in its front matter or its text."""

    def __init__(self, state: Page) -> None:
        self._fields = fields_in(state.visible)
        named = (*self._fields.get("current_phase", ()), *self._fields.get("phase", ()))
        self._lines = [line for line in named if _phase_in(line)]
        self._statuses = [each.replace("_", " ") for each in self._fields.get("status", ())[:2]]
        stopped = _STOPPED_IN.search(self._fields.get("stopped_at", [""])[0])
        fallback = (stopped[1] or stopped[2]) if stopped else ""
        self.phase = _phase_in(self._lines[0] if self._lines else fallback)

    @property
    def is_phase_over(self) -> bool:
        own = [line for line in self._lines if _phase_in(line) == self.phase]
        said = [_PHASE_OVER.match(status) for status in self._statuses[-1:]]
        return any(map(_MARKED_OVER.search, own)) or any(
            each and _phase_in(each[1] or self.phase) == self.phase for each in said
        )

    @property
    def is_all_over(self) -> bool:
        if any(map(_ALL_OVER.match, self._statuses)):
            return True
        totals = [found[2] for line in self._lines if (found := _PHASE.match(line))]
        counts = self._fields.get("completed_phases"), self._fields.get("total_phases")
        is_last = not self._lines or self.phase in totals or (counts[0] and counts[0] == counts[1])
        is_said = any(re.fullmatch(_OVER, each, re.IGNORECASE) for each in self._statuses)
        return bool(is_last) and (is_said or self.is_phase_over)


def _phase_in(text: str) -> str:
    """Without its leading zeros."""
    found = _PHASE.match(text)
    return re.sub(r"\b0+(?=\d)", "", found[1].lower()) if found else ""
