"""Tells what the files say of a gap from what they still say of an earlier one with its id."""

from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import replace

from stalework.repository.cells import count_in, time_in
from stalework.repository.formats.spec_kit import history
from stalework.repository.formats.spec_kit.index import QueuedGap
from stalework.repository.formats.spec_kit.notes import ANSWER, Note
from stalework.repository.questions import is_same, is_unrelated
from stalework.repository.snapshot import GapFacts


class Earlier:
    """`requirement` is the text of the one that the gap's row refers to, if any."""

    def __init__(self, gap: QueuedGap, requirement: str, events: Sequence[history.Event]) -> None:
        self._gap, self._facts, self._events = gap, gap.facts, events
        self._stated = gap.facts.question or requirement
        self._ended_at = self._end_of_earlier_run()

    def owns_clarification(self, block: Note, acceptances: Sequence[Note]) -> bool:
        """The loop's own question may be far from the requirement, so that alone proves nothing."""
        asked = block["question"]
        if not asked or not self._stated or is_same(asked, self._stated):
            return False
        is_copy = block.label == self._facts.id and bool(block["refined"])
        is_old = self._is_past(None, block.time("refined")) or any(
            is_same(asked, each["issue"]) and self._is_old(each) for each in acceptances
        )
        if self._facts.question and is_old:
            return True
        was_reused = bool(self._facts.question and self._ended_at)
        return (is_copy or is_old or was_reused) and is_unrelated(asked, self._stated)

    def owns_acceptance(self, block: Note, question: str) -> bool:
        """Stalework copies the question into `Issue`, while a person may put it in any words."""
        issue, facts = block["issue"], self._facts
        if issue in ("", facts.id, facts.references) or not question or is_same(issue, question):
            return False
        is_copy = block["accepted"].endswith(history.SIGNATURE)
        if facts.status == "known_gap" and not (facts.question and is_copy):
            return False
        if self._is_old(block):
            return is_copy or is_unrelated(issue, question)
        is_comparable = is_copy or (facts.question and issue.endswith("?"))
        return bool(is_comparable) and is_unrelated(issue, question)

    def without_history(self, acceptances: Sequence[Note], answers: Sequence[Note]) -> GapFacts:
        """The row's facts by its own history. `acceptances` are those of other questions."""
        ends = [self._ended_at, *(block.time("accepted") for block in acceptances)]
        ends += [event.at for event in self._events if self._answers_another(event, answers)]
        ended_at = max(filter(None, ends), default=None)
        events = [
            event
            for event in self._events
            if not self._is_past(event.iteration, None)
            and not (ended_at and event.at and event.at <= ended_at)
        ]
        return self._facts if len(events) == len(self._events) else self._with(events)

    def _with(self, events: Sequence[history.Event]) -> GapFacts:
        row = self._gap.row
        sightings = [event for event in events if not event.decision]
        restarts = [e for e in events if e.decision in (history.ANSWERED, history.REOPENED)]
        first = min((e.iteration for e in sightings if e.iteration is not None), default=None)
        is_counted = any(count_in(row[name]) is not None for name in ("first_seen", "stale_count"))
        return replace(
            self._facts,
            first_iteration=self._facts.first_iteration if is_counted else first,
            first_seen_at=time_in(row["first_seen"])
            or min((event.at for event in sightings if event.at), default=None),
            restart_iteration=restarts[-1].iteration if restarts else None,
            restarted_at=restarts[-1].at if restarts else None,
            attempts=tuple(history.attempts_in(events)),
        )

    def _answers_another(self, event: history.Event, answers: Sequence[Note]) -> bool:
        """An answer's row names no question, but its line in the spec does."""
        if event.decision != history.ANSWERED or not self._facts.question:
            return False
        asked = [note.label for note in answers if note[ANSWER] == event.details]
        return bool(asked) and all(is_unrelated(each, self._facts.question) for each in asked)

    def _end_of_earlier_run(self) -> datetime | None:
        """The time of the last row after which the iteration went down."""
        dated = sorted((e.at, e.iteration) for e in self._events if e.at and e.iteration)
        following = self._facts.iteration
        for at, iteration in reversed(dated):
            if following is not None and iteration > following:
                return at
            following = iteration
        return None

    def _is_old(self, acceptance: Note) -> bool:
        return self._is_past(count_in(acceptance["documented"]), acceptance.time("accepted"))

    def _is_past(self, iteration: int | None, at: datetime | None) -> bool:
        current = self._facts.iteration
        is_ahead = iteration is not None and current is not None and iteration > current
        return is_ahead or bool(at and self._ended_at and at <= self._ended_at)
