"""Has a project patrolled as soon as the files at its path change."""

import logging
import time
from datetime import datetime
from pathlib import Path

from django.db import close_old_connections
from django.utils import timezone

from stalework.queries.sources import projects_read_here
from stalework.repository.formats.base import Visit
from stalework.repository.lookout import STEP_SECONDS, Lookout
from stalework.services.schedule import request_patrol
from stalework.workers.outages import outage_errors

LIST_SECONDS = 2

logger = logging.getLogger(__name__)


class Checkouts:
    def __init__(self) -> None:
        self.lookout = Lookout[int]()
        self.listed_at = float("-inf")
        self.owed: set[int] = set()
        """Changes are kept here while the database is away."""

    def step(self, seconds: float, now: datetime) -> None:
        if seconds - self.listed_at >= LIST_SECONDS:
            self.listed_at = seconds
            places = projects_read_here().values_list("pk", "path", "environment")
            self.lookout.follow({pk: Visit(Path(at), environment=env) for pk, at, env in places})
        self.owed |= self.lookout.changed(seconds)
        for pk in sorted(self.owed):
            request_patrol(pk, now=now)
            self.owed.remove(pk)


def watch_checkouts() -> None:
    """For a thread of the dispatcher, which a slow disk must not hold up."""
    checkouts = Checkouts()
    while True:
        try:
            checkouts.step(time.monotonic(), timezone.now())
        except Exception as error:
            if not isinstance(error, outage_errors()):  # The dispatcher reports those.
                logger.exception("Watching the projects' files failed.")
            close_old_connections()
            time.sleep(LIST_SECONDS)
        time.sleep(STEP_SECONDS)
