"""What to tell a person about the name that they give work to."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches

from stalework.models import Project
from stalework.rules.liveness import Presence, Signs, assess

ALIKE = 0.8


@dataclass(frozen=True)
class Doubt:
    text: str
    needs_confirming: bool = True


def doubts_about(name: str, projects: Iterable[Project], now: datetime) -> list[Doubt]:
    found = (_doubt(name, project, now) for project in projects) if name else ()
    return [doubt for doubt in found if doubt]


def _doubt(name: str, project: Project, now: datetime) -> Doubt | None:
    if agent := project.agents.filter(name=name).first():
        liveness = assess(agent.holder(), Signs(), project.policy.patrol, now)
        if liveness.presence is not Presence.DEAD:
            return None
        return Doubt(f"{liveness.evidence}, so the work will not move until it starts again.")
    known = {each.casefold(): each for each in project.agents.values_list("name", flat=True)}
    if alike := get_close_matches(name.casefold(), known, n=1, cutoff=ALIKE):
        return Doubt(f"{name} is a new name in {project}. Did you mean {known[alike[0]]}?")
    text = f"{name} is a new name in {project}, and gets its hand-over when it first reports."
    return Doubt(text, needs_confirming=False)


def other_spelling(project: Project, name: str) -> str:
    """The known agent whose name differs only in case, unless `name` is known itself."""
    known = list(project.agents.values_list("name", flat=True))
    alike = (each for each in known if each.casefold() == name.casefold())
    return "" if name in known else next(alike, "")
