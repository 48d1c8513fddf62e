"""Spec Kit's `[NEEDS CLARIFICATION: question]` markers, each with an id that lasts."""

from collections import Counter
from dataclasses import dataclass, field

from stalework.repository.formats.spec_kit.footnotes import find_footnotes
from stalework.repository.formats.spec_kit.spellings import REQUIREMENT, Spelling, find_spellings
from stalework.repository.markdown import wording
from stalework.repository.page import Page
from stalework.repository.questions import at_requirement, question_id

ID_PREFIX = "M-"
IN_PLAN = "plan:"
"""Goes before the id of a marker in the plan, which may ask what the spec asks too."""


@dataclass(frozen=True)
class Marker:
    question: str
    line: int
    references: str
    places: list[Spelling] = field(default_factory=list)


def marker_id(question: str) -> str:
    return question_id(ID_PREFIX, question)


def is_in_plan(gap: str) -> bool:
    return gap.startswith(IN_PLAN + ID_PREFIX)


def find_markers(page: Page) -> dict[str, Marker]:
    """The markers by id. A question that another line has asked gains its requirement or a number.

    An answered marker keeps its id, so that the next with its question does not inherit the answer.
    """
    text = "\n".join(page.standing)
    answered = {marker_id(note.question) for note in find_footnotes(page).values()}
    markers: dict[str, Marker] = {}
    by_line: dict[tuple[int, str], Marker] = {}
    repeats: Counter[str] = Counter()
    line = position = 0
    for place in find_spellings(text):
        line += text.count("\n", position, place.start)
        position, asked = place.start, wording(place.question)
        if (line, asked) not in by_line:
            found = REQUIREMENT.search(text, text.rfind("\n", 0, position) + 1, position)
            question, references = place.question, found[0] if found else ""
            while (name := marker_id(question)) in markers or name in answered:
                if references and question == place.question:
                    question = at_requirement(place.question, references)
                else:
                    repeats[asked] += 1
                    question = f"{place.question} ({repeats[asked] + 1})"
            markers[name] = by_line[line, asked] = Marker(question, line, references)
        by_line[line, asked].places.append(place)
    return markers
