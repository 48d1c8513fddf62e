"""What follows from the state of runs."""

from collections.abc import Sequence
from datetime import datetime

from stalework.models import Project, Run
from stalework.services.runs.idleness import settle_idle


def review_runs(project: Project, runs: Sequence[Run], *, now: datetime) -> None:
    """After an exchange changed these runs, or their machine came back. The project is locked.

    It is not called during a backlog, and is then called for all that the backlog touched.
    """
    settle_idle(runs)
