"""Collects what went wrong while a source was read."""

from dataclasses import dataclass, field

from stalework.repository.files import UnreadableError, clean
from stalework.repository.snapshot import Problem

LARGEST_COUNT = 2**31 - 1
MOST_PROBLEMS_PER_FILE = 100


@dataclass
class Report:
    """The problems of one file."""

    path: str
    problems: list[Problem] = field(default_factory=list)

    def add(self, message: str, line: int | None = None, *, warning: bool = False) -> None:
        if len(self.problems) > MOST_PROBLEMS_PER_FILE:
            return
        if len(self.problems) == MOST_PROBLEMS_PER_FILE:
            message, warning = "Further problems in this file are not listed.", False
        self.problems.append(
            Problem(path=clean(self.path), line=line, message=clean(message), warning=warning)
        )

    def cannot_judge(self, message: str) -> None:
        problem = Problem(
            path=clean(self.path), message=clean(message), warning=True, unjudged=True
        )
        self.problems.append(problem)

    def unreadable(self, error: UnreadableError) -> None:
        self.add(f"Cannot be read: {error}.")

    @property
    def complete(self) -> bool:
        return all(problem.warning for problem in self.problems)


def quoted(value: object) -> str:
    """A value from a file, short enough for a message."""
    text = str(value)
    return repr(text if len(text) <= 40 else f"{text[:40]}…")
