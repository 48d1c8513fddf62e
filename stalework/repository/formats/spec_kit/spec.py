"""One spec's gaps, put together from its workflow index and its text."""

import re
from collections import defaultdict
from collections.abc import Callable

from msgspec.structs import replace

from stalework.repository.cells import count_in
from stalework.repository.formats.spec_kit.earlier import Earlier
from stalework.repository.formats.spec_kit.footnotes import find_footnotes
from stalework.repository.formats.spec_kit.index import Index, QueuedGap
from stalework.repository.formats.spec_kit.markers import (
    ID_PREFIX,
    find_markers,
    marker_id,
)
from stalework.repository.formats.spec_kit.notes import (
    ANSWER,
    CLARIFICATION,
    KNOWN_GAP,
    Note,
    find_notes,
)
from stalework.repository.formats.spec_kit.spellings import REQUIREMENT
from stalework.repository.markdown import fold, plain, unquoted, wording
from stalework.repository.page import Page
from stalework.repository.report import Report, quoted
from stalework.repository.snapshot import LONGEST_KEY, AcceptanceFacts, AttemptFacts, GapFacts

_DEFINITION = re.compile(rf"[\s>#*_`+|-]*+({REQUIREMENT.pattern})[*_`]*+[\s:.|\u2013\u2014-]++(.+)")
_NAME = re.compile(r"\w++(?>(?:[.:-]\w++)*)")
_LAST_NUMBER = re.compile(r"(?<!\d)\d{1,9}$")


class Spec:
    """`report` is that of the spec's text."""

    def __init__(self, page: Page, index: Index, report: Report) -> None:
        self.page = page
        self.index = index
        self._report = report
        self._markers = find_markers(page)
        self._requirements = _requirements(page)
        self._notes: dict[tuple[str, str], list[Note]] = defaultdict(list)
        notes = find_notes(page)
        self._link(notes)
        self._answers = [note for note in notes if note.kind == ANSWER]
        self.gaps = {name: self._queued(gap) for name, gap in index.gaps.items()}
        for name, marker in self._markers.items():
            self.gaps[name] = self._unqueued(name, marker.question, marker.line, marker.references)
        for line, note in find_footnotes(page).items():
            name = marker_id(note.question)
            gap = self._unqueued(name, note.question, line, note.references)
            self.gaps[name] = replace(gap, status="resolved", acceptance=None)
        self._add_gaps_known_by_block(notes)

    @property
    def title(self) -> str:
        title = next((heading.title for heading in self.page.headings if heading.level == 1), "")
        return title.removeprefix("Feature Specification:").strip()[:LONGEST_KEY]

    def notes(self, kind: str, gap: str) -> list[Note]:
        """The notes about a gap in the order of the file, struck through or not."""
        return self._notes.get((kind, gap.casefold()), [])

    def standing(self, kind: str, gap: str) -> list[Note]:
        return [note for note in self.notes(kind, gap) if not note.struck]

    def answers(self, question: str) -> list[Note]:
        """An answer's line quotes its question without any control codes."""
        return self.notes(ANSWER, marker_id(question)) or self.notes(
            ANSWER, marker_id(fold(question))
        )

    def _link(self, notes: list[Note]) -> None:
        owners = _ClarificationOwners(self.index, set(self._markers))
        for note in notes:
            if note.kind == ANSWER:
                names = {marker_id(note.label)}
            elif note.kind == CLARIFICATION:
                names = {owners.of(note, self.page)}
            else:
                names = {note.label, marker_id(note["issue"]), marker_id(note.label)}
            for name in names:
                self._notes[note.kind, name.casefold()].append(note)

    def _queued(self, queued: QueuedGap) -> GapFacts:
        gap = queued.facts
        required = (self._requirements.get(name) for name in REQUIREMENT.findall(gap.references))
        requirement = next(filter(None, required), "")
        earlier = Earlier(queued, requirement, self.index.events_of(gap.id))
        accepted = self.notes(KNOWN_GAP, gap.id)
        self._unlink(CLARIFICATION, gap.id, lambda b: earlier.owns_clarification(b, accepted))
        blocks = self.standing(CLARIFICATION, gap.id)
        asked = next((block["question"] for block in reversed(blocks) if block["question"]), "")
        question = gap.question or asked or requirement
        others = self._unlink(KNOWN_GAP, gap.id, lambda b: earlier.owns_acceptance(b, question))
        gap = earlier.without_history(others, self._answers)
        if gap.status == "known_gap" and others and not self.notes(KNOWN_GAP, gap.id):
            gap = replace(gap, status="pending")  # The row kept the status of its last question.
        gap = replace(
            gap,
            question=question or gap.references,
            why_open=blocks[-1]["why_still_open"] if blocks else "",
            attempts=_with_previous_answers(gap.attempts, blocks),
        )
        return self._accepted(gap)

    def _unlink(self, kind: str, gap: str, is_other: Callable[[Note], bool]) -> list[Note]:
        """Take from a gap the notes about another question that had its id, and return them."""
        others = [note for note in self.notes(kind, gap) if is_other(note)]
        self._notes[kind, gap.casefold()] = [n for n in self.notes(kind, gap) if n not in others]
        return others

    def _unqueued(self, name: str, question: str, line: int, references: str = "") -> GapFacts:
        answers = self.answers(question)
        reopenings = (note.time("reopened") for note in (*answers, *self.notes(KNOWN_GAP, name)))
        gap = GapFacts(
            id=name,
            phase="marker",
            question=question,
            status="resolved" if any(not answer.struck for answer in answers) else "pending",
            references=references,
            restarted_at=max(filter(None, reopenings), default=None),
            attempts=tuple(AttemptFacts(answer=answer[ANSWER]) for answer in answers),
            path=self._report.path,
            line=line + 1,
        )
        return self._accepted(gap)

    def _accepted(self, gap: GapFacts) -> GapFacts:
        blocks = self.standing(KNOWN_GAP, gap.id)
        if not blocks or gap.status == "resolved":
            return gap
        block = blocks[-1]
        acceptance = AcceptanceFacts(
            reason=block["reason"],
            decision=block["decision"],
            iteration=count_in(block["documented"]),
            at=block.time("accepted") or block.time("documented"),
        )
        question = gap.question if gap.question != gap.references else block["issue"]
        return replace(
            gap, status="known_gap", acceptance=acceptance, question=question or gap.question
        )

    def _add_gaps_known_by_block(self, notes: list[Note]) -> None:
        """Gaps with no row or marker. Once reopened, one that never had either is open again."""
        names = {name.casefold() for name in self.gaps}
        for note in notes:
            name = note.label
            if note.kind != KNOWN_GAP or not wording(name) or name.casefold() in names:
                continue
            if not self._markers.keys().isdisjoint(map(marker_id, (name, note["issue"]))):
                continue
            had_place = name.startswith(ID_PREFIX) or self.index.events_of(name)
            if note.struck and (had_place or not note["reopened"]):
                continue
            if len(name) > LONGEST_KEY:
                self._report.add(f"The known gap's id {quoted(name)} is too long.", note.start + 1)
                continue
            names.add(name.casefold())
            self.gaps[name] = self._unqueued(name, note["issue"] or name, note.start)


class _ClarificationOwners:
    """Finds the gap that a `[CLARIFICATION]` block is about, by the surest sign that it has."""

    def __init__(self, index: Index, markers: set[str]) -> None:
        self._names = {*index.gaps, *markers}
        self._by_label: dict[str, str] = {}
        self._by_question: dict[str, str] = {}
        self._by_number: dict[int, list[str]] = defaultdict(list)
        for name, gap in index.gaps.items():
            labels = _NAME.findall(gap.row["clarification"])
            self._by_label |= dict.fromkeys(labels, name)
            if gap.facts.question:
                self._by_question[wording(gap.facts.question)] = name
            elif not labels and (number := _LAST_NUMBER.search(name)):
                self._by_number[int(number[0])].append(name)

    def of(self, block: Note, page: Page) -> str:
        if block.label in self._names:
            return block.label
        mentioned = _NAME.findall(" ".join(page.visible[block.start : block.end]))
        number = _LAST_NUMBER.search(block.label)
        numbered = self._by_number.get(int(number[0]), []) if number else []
        return (
            self._by_label.get(block.label)
            or next((name for name in mentioned if name in self._names), "")
            or self._by_question.get(wording(block["question"]))
            or (numbered[0] if len(numbered) == 1 and block.label.startswith("C") else "")
        )


def _requirements(page: Page) -> dict[str, str]:
    defined = (found for line in reversed(page.standing) if (found := _DEFINITION.match(line)))
    return {found[1]: plain(found[2].rstrip("| ")) for found in defined}


def _with_previous_answers(
    recorded: tuple[AttemptFacts, ...], blocks: list[Note]
) -> tuple[AttemptFacts, ...]:
    """A block repeats an answer from the history, or tells of one that came before those."""
    shortfalls = {
        unquoted(block["previous_answer"]): block["why_still_open"]
        for block in blocks
        if wording(block["previous_answer"]) not in ("", "none", "n a")
    }
    by_wording = {wording(answer): shortfall for answer, shortfall in shortfalls.items()}
    known = {wording(attempt.answer) for attempt in recorded}
    earlier = (
        AttemptFacts(answer=answer, shortfall=shortfall)
        for answer, shortfall in shortfalls.items()
        if wording(answer) not in known
    )
    explained = (
        replace(attempt, shortfall=attempt.shortfall or by_wording.get(wording(attempt.answer), ""))
        for attempt in recorded
    )
    return (*earlier, *explained)
