"""What one round of a sync did, in words."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta

from stalework.repository.formats import find_format
from stalework.repository.snapshot import Part, Problem, Snapshot
from stalework.rules.verdict import counted

DONE = ("written", "applied")
_READ = ("read", "changed")
_WORDS = {"present": "confirmed", "pending": "waiting"}


@dataclass(frozen=True, kw_only=True)
class Round:
    project: str
    snapshot: Snapshot
    standing: list[Problem]
    """Problems that the database knows of, and the snapshot does not show."""
    outcomes: Counter[tuple[str, str]]
    """How many changes ended each way, by result and reason."""
    interval: timedelta
    notice: str = ""

    @property
    def problems(self) -> list[Problem]:
        return [*self.snapshot.problems, *self.standing]

    @property
    def is_incomplete(self) -> bool:
        return not all(problem.warning for problem in self.problems)

    @property
    def notices(self) -> list[str]:
        emptiness = "" if self.standing else describe_emptiness(self.snapshot)
        return [notice for notice in (self.notice, emptiness) if notice]

    @property
    def summary(self) -> str:
        parts = [_describe(part) for part in self.snapshot.parts if part.reading.state != "absent"]
        return f"Synced {self.project}: {', '.join(parts) or 'nothing was read'}."

    @property
    def changes(self) -> list[str]:
        return [
            f"{counted(count, 'change')} {_WORDS.get(result, result)}. {reason}".strip()
            for (result, reason), count in self.outcomes.items()
        ]

    def is_news_after(self, last: "Round") -> bool:
        return (
            any(each.state in _READ for each in self.snapshot.readings.values())
            or bool(self.outcomes - last.outcomes)
            or any(result in DONE for result, _ in self.outcomes)
            or (self.notices, self.problems) != (last.notices, last.problems)
        )


def _describe(part: Part) -> str:
    label = format_.label if (format_ := find_format(part.format)) else part.format
    if part.reading.state not in _READ:
        return f"{label} {part.reading.state}"
    count = counted(part.reading.count, part.kind.removesuffix("s"))
    return count if label == part.kind else f"{count} ({label})"


def describe_emptiness(snapshot: Snapshot) -> str:
    """What was looked for, if the repository has no source at all."""
    parts = [part for part in snapshot.parts if not part.is_unused]
    if snapshot.problems or any(part.reading.state != "absent" for part in parts):
        return ""
    sought = "".join(f"\n  {part.kind}: {part.reading.origin}" for part in parts)
    return f"There is nothing to read here yet. Looked for:{sought}"
