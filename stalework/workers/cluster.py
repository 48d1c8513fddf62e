"""A django-q2 cluster that tells the supervisor whether it is getting work done."""

import logging
import multiprocessing
import signal
import time
import uuid
from typing import Any

from django.conf import settings
from django_q.cluster import Sentinel
from django_q.conf import Conf
from django_q.signals import post_execute_in_worker

from stalework.errors import first_line
from stalework.workers.outages import outage_errors
from stalework.workers.supervisor import Beat

logger = logging.getLogger(__name__)


def run_cluster(name: str, beat: Beat) -> None:
    # What Q_CLUSTER_NAME would select, had django-q2 not been imported before the fork.
    Conf.CLUSTER_NAME = name
    for option, value in settings.Q_CLUSTER["ALT_CLUSTERS"].get(name, {}).items():
        setattr(Conf, option.upper(), value)

    def completed(**_: Any) -> None:
        beat()

    post_execute_in_worker.connect(completed, weak=False)
    logging.getLogger("django-q").addFilter(_is_news)
    try:
        WatchedCluster(beat).start()
    except outage_errors() as error:
        logger.error("The %s cluster cannot reach its queue: %s", name, first_line(error))
        raise SystemExit(1) from None


def _is_news(record: logging.LogRecord) -> bool:
    """django-q2 reports an outage twice a second. The dispatcher reports it once."""
    error = record.exc_info[1] if record.exc_info else record.msg
    return not isinstance(error, outage_errors())


class WatchedCluster(Sentinel):  # type: ignore[misc]  # django-q2 has no types.
    """It is its own stop event, which the guard loop waits on once in every cycle."""

    def __init__(self, beat: Beat) -> None:
        super().__init__(self, multiprocessing.Event(), uuid.uuid4(), start=False)
        self.beat = beat
        self.stopping = False
        signal.signal(signal.SIGINT, self.set)

    def set(self, *_: object) -> None:
        self.stopping = True

    def is_set(self) -> bool:
        return self.stopping

    def wait(self, seconds: float) -> bool:
        if not self._neglects_work():
            self.beat()
        time.sleep(seconds)
        return self.stopping

    def reincarnate(self, process: Any) -> None:
        """A process that is killed while it waits on a queue takes the queue's lock with it."""
        if (process.exitcode or 0) < 0 and not _is_busy(process):
            raise SystemExit(1)
        super().reincarnate(process)

    def _neglects_work(self) -> bool:
        if all(map(_is_busy, self.pool)):
            return False
        try:
            return not self.task_queue.empty() or bool(self.broker.queue_size())
        except outage_errors():
            return True


def _is_busy(process: Any) -> bool:
    """A worker's timer counts down while it runs a task. A dead one may still hold its lock."""
    return hasattr(process, "timer") and bool(process.timer.get_obj().value > 0)
