"""Runs to look at, reported through the exchange by the demo's stand-in for a watcher."""

from django.utils import timezone

from stalework.demo.run_stories import Watcher
from stalework.demo.stage import ApiStage
from stalework.demo.tracker import Tracker

EVERYTHING = ["stop", "resume", "start", "approve"]


class Site(ApiStage):
    def __init__(self, project):
        self.project, self.tracker = project, Tracker()

    @property
    def now(self):
        return timezone.now()


def watcher_of(project, name="builder", allow=EVERYTHING):
    return Watcher(Site(project), name, allow)


def start(watcher, branch="main", *, bead="", program="claude"):
    """The run's session, which tells of its events, and its row."""
    session = watcher.start(program, branch)
    if bead:
        session.claim(bead, f"Work on {bead}")
    watcher.report()
    watcher.stage.hand_over()
    return session, watcher.machine.runs.get(key=session.key)


def tell(session, kind, **fields):
    session.tell(kind, **fields)
    session.watcher.report()
