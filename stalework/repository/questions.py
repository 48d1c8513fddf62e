"""Whether two texts ask the same thing. A loop numbers its gaps afresh, so an id cannot say."""

import hashlib
import re

from stalework.repository.markdown import fold, wording

_STEM = 4
_TERM = re.compile(r"[\u2e80-\ud7af]|[^\W\u2e80-\ud7af]++")
"""A word, or one character of a script that has no spaces."""
_COMMON = frozenset(
    re.findall(
        r"\w+",
        """a about after all allowed an and any are as at be been before by can could did do does
        each exactly for from get happen happens has have how if in is it its long many may much
        must need needed needs no not of on or our s shall should so system that the their them
        then there they this to until us use used user users was we what when where whether which
        who why will with would""",
    )
)


def question_id(prefix: str, question: str) -> str:
    return prefix + hashlib.sha256(wording(question).encode()).hexdigest()[:8]


def is_same(one: str, other: str) -> bool:
    """Alike but for case and punctuation."""
    return wording(fold(one)) == wording(fold(other))


def at_requirement(question: str, references: str) -> str:
    """What tells a marker from an earlier one that asks the same."""
    return f"{question} ({references})"


def is_unrelated(one: str, other: str) -> bool:
    """A rewording shares all of the shorter text's telling words, or half and at least two."""
    ours, theirs = terms(one), terms(other)
    shared, fewest = len(ours & theirs), min(len(ours), len(theirs))
    return shared < fewest and (shared < 2 or 2 * shared < fewest)


def terms(text: str) -> set[str]:
    """The stems of its telling words."""
    found = _TERM.findall(wording(fold(text)))
    telling = [word for word in found if word not in _COMMON] or found
    return {word.removesuffix("s")[:_STEM] for word in telling}
