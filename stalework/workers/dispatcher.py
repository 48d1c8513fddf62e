"""The one scheduler. It enqueues what is due within seconds, where django-q2's takes a minute.

What is due is read from Stalework's own tables every time, so a task that is lost with its
worker or its queue is simply enqueued again.
"""

import logging
import threading
import time
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import close_old_connections
from django.utils import timezone
from django_q.brokers import get_broker
from django_q.tasks import async_task

from stalework import tasks
from stalework.errors import first_line
from stalework.tasks import Job
from stalework.workers.checkouts import watch_checkouts
from stalework.workers.outages import outage_errors
from stalework.workers.supervisor import Beat

TICK = timedelta(seconds=2)
LONGEST_PAUSE = timedelta(seconds=30)
PRUNE_EVERY = timedelta(days=1)
PRUNING = Job(tasks.ERRANDS, tasks.prune)

logger = logging.getLogger(__name__)


class Offer(NamedTuple):
    at: datetime
    pause: timedelta
    progress: object


class Dispatcher:
    def __init__(self, clusters: Sequence[str]) -> None:
        self.brokers = {name: get_broker(name) for name in clusters}
        self.offers: dict[Job, Offer] = {}
        self.pruned_at: datetime | None = None

    def tick(self, now: datetime) -> None:
        due = list(tasks.due_jobs(now))
        if _has_passed(PRUNE_EVERY, self.pruned_at, now):
            due.append(PRUNING)
        self.offers = {job: self.offers[job] for job in due if job in self.offers}
        # A queue that has not drained may hold these very jobs.
        drained = {name for name in {job.cluster for job in due} if self._is_drained(name)}
        if tasks.PATROLS in drained:
            tasks.schedule_patrols()
        for job in due:
            if job.cluster in drained:
                self._offer(job, now)

    def _is_drained(self, cluster: str) -> bool:
        return not self.brokers[cluster].queue_size()

    def _offer(self, job: Job, now: datetime) -> None:
        """A job that stays due and gets nowhere is offered less and less often."""
        last, progress = self.offers.get(job), job.progress()
        if last and last.progress != progress:
            last = None
        if (last and not _has_passed(last.pause, last.at, now)) or job.is_running():
            return
        async_task(Job.start, job, task_name=job.name, broker=self.brokers[job.cluster])
        pause = min(2 * last.pause, LONGEST_PAUSE) if last else TICK
        self.offers[job] = Offer(now, pause, progress)
        if job == PRUNING:
            self.pruned_at = now


def _has_passed(time: timedelta, since: datetime | None, now: datetime) -> bool:
    """Also true when the clock was set back, which would otherwise stop the work for as long."""
    return since is None or not since <= now < since + time


def run_dispatcher(clusters: Sequence[str], beat: Beat) -> None:
    threading.Thread(target=watch_checkouts, daemon=True).start()
    dispatcher = Dispatcher(clusters)
    outage = ""
    while True:
        try:
            close_old_connections()
            dispatcher.tick(timezone.now())
            outage = ""
        except outage_errors() as error:
            if outage != first_line(error):
                outage = first_line(error)
                logger.error("Work is waiting for the database or the queue: %s.", outage)
        beat()
        time.sleep(TICK.total_seconds())
