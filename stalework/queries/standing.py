"""What is wrong with a project's sources that one snapshot of them does not show."""

import msgspec

from stalework.models import Project, Source
from stalework.repository.snapshot import Problem, Snapshot

_HELD = "Its items are on hold. If that is right, say so on the project's page."


def standing_problems(project: Project, snapshot: Snapshot) -> list[Problem]:
    """The bad lines of sources that were not read again, and losses against earlier reads."""
    problems = []
    for source in project.sources.filter(key__in=snapshot.readings).order_by("key"):
        if snapshot.readings[source.key].state == "unchanged":
            problems += msgspec.convert(source.problems, list[Problem])
        if source.state in (Source.State.EMPTY, Source.State.TRUNCATED):
            message = f"{source.error.rstrip('.')}. {_HELD}"
            problems.append(Problem(path=source.origin or source.key, message=message))
    return problems
