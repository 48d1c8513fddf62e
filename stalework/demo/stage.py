"""A demo project, the three ways in which its facts arrive, and the clock that stories move."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from stalework.demo.tracker import Tracker
from stalework.models import Bead, Escalation, Gap, Goal, Message
from stalework.repository.formats.bd.facts import bead_from_record
from stalework.repository.read import read_repository
from stalework.services.agents import heartbeats
from stalework.services.beads.ingest import store_beads
from stalework.services.patrol import patrol
from stalework.services.projects import settings
from stalework.services.sources import sync

REVIEWER = "demo reviewer"

Moments = Iterator[timedelta]
"""A story as it runs. It yields how long before the end its next step happens."""


def days(count: float) -> timedelta:
    return timedelta(days=count)


def minutes(count: float) -> timedelta:
    return timedelta(minutes=count)


class Stage:
    def __init__(self, root: Path, now: datetime) -> None:
        self.root, self.now, self.tracker = root, now, Tracker()
        self.project = settings.create_project(slug=root.name, by=REVIEWER, now=now)
        self.project.is_demo = True
        self.project.save(update_fields=["is_demo"])

    @property
    def decision(self) -> dict[str, Any]:
        """Who decides, and when, as every service asks."""
        return {"by": REVIEWER, "now": self.now}

    def hand_over(self) -> None:
        """Get the beads to where Stalework finds them."""
        raise NotImplementedError

    def heartbeat(self, agent: str, **report: Any) -> list[Message]:
        report = {"run": f"run-{self.now:%m%d}"} | report
        return heartbeats.record_heartbeat(
            self.project, agent=agent, now=self.now, **report
        ).messages

    def escalations(self, item: Gap | Goal | Bead) -> list[Escalation]:
        return list(Escalation.objects.about(item).unresolved())


class LocalStage(Stage):
    """A checkout that the server reads and writes."""

    def __init__(self, root: Path, now: datetime) -> None:
        super().__init__(root, now)
        root.mkdir(parents=True)
        settings.set_path(self.project, path=str(root), write=True, **self.decision)

    def hand_over(self) -> None:
        self.tracker.export(self.root)


class PushedStage(Stage):
    """A checkout elsewhere, which syncs when a bead has changed."""

    def hand_over(self) -> None:
        if self.tracker.export(self.root):
            snapshot = read_repository(self.root)
            sync.receive_snapshot(self.project, snapshot, now=self.now, watch=False, write=False)


class ApiStage(Stage):
    """Beads that agents post. They have no other owner, so a reassignment applies at once."""

    def hand_over(self) -> None:
        if records := self.tracker.take_changed():
            store_beads(self.project, [bead_from_record(each) for each in records], now=self.now)


Story = Callable[[Stage], Moments]


def play(stage: Stage, stories: Iterable[Story], *, end: datetime) -> None:
    """Run the stories' steps in order of time, with one patrol after the steps of each moment."""
    waiting = {moments: next(moments) for moments in (story(stage) for story in stories)}
    while waiting:
        before_end = max(waiting.values())
        stage.now = end - before_end
        for moments in [each for each, due in waiting.items() if due == before_end]:
            if (following := next(moments, None)) is None:
                del waiting[moments]
            else:
                waiting[moments] = following
        stage.hand_over()
        patrol(stage.project, now=stage.now, wait=True)
