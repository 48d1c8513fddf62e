"""Runs a django-q2 cluster, and tells the supervisor whether it is getting work done."""

import logging
import multiprocessing
import os
import signal
import time
from typing import NoReturn

from django.db import connections
from django_q.brokers import Broker, get_broker
from django_q.cluster import Cluster

from stalework import tasks
from stalework.errors import first_line
from stalework.workers.activity import Activity
from stalework.workers.outages import outage_errors
from stalework.workers.supervisor import Beat

CYCLE_SECONDS = 0.5
JAMMED_AFTER_SECONDS = 5

logger = logging.getLogger(__name__)


def run_cluster(name: str, beat: Beat) -> None:
    logging.getLogger("django-q").addFilter(_is_news)
    activity, broker = Activity(), get_broker(name)
    signals: list[int] = []
    all_ended, inherited = os.pipe()
    while not signals:
        try:
            broker.ping()
        except outage_errors() as error:
            logger.error("The %s cluster cannot reach its queue: %s", name, first_line(error))
            raise SystemExit(1) from None
        cluster = Cluster(broker)
        signal.signal(signal.SIGINT, lambda number, _: signals.append(number))
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        connections.close_all()
        cluster.start()
        try:
            _watch(name, broker, activity, beat, signals)
        except Exception:
            logger.exception("The %s cluster cannot be watched.", name)
            _abandon()
        cluster.stop()
    # Jobs that their workers have left aside get their time too. Each has this pipe open.
    os.close(inherited)
    os.read(all_ended, 1)


def _watch(name: str, broker: Broker, activity: Activity, beat: Beat, signals: list[int]) -> None:
    """Return when the cluster should stop, for good or to start afresh."""
    kept_up_at = time.monotonic()
    has_worked = False
    while not signals:
        time.sleep(CYCLE_SECONDS)
        if not multiprocessing.active_children():
            _abandon()
        has_finished = activity.catch_up()
        has_worked |= has_finished
        try:
            is_waiting = bool(broker.queue_size())
        except outage_errors():
            is_waiting, kept_up_at = True, time.monotonic()
        if has_finished or activity.is_full or not (is_waiting or activity.has_unsaved_result):
            beat()
            kept_up_at = time.monotonic()
        if activity.busy:
            continue
        # A worker that is killed while it waits for a task takes the lock of the others with it.
        if activity.has_new_worker and time.monotonic() - kept_up_at > JAMMED_AFTER_SECONDS:
            _abandon()
        # Fresh workers give back the memory of the model's SDK.
        if name == tasks.CONSULTATIONS and has_worked and not is_waiting:
            return


def _abandon() -> NoReturn:
    """An orderly exit would wait for the cluster for ever. The supervisor ends and restarts it."""
    os._exit(1)


def _is_news(record: logging.LogRecord) -> bool:
    """django-q2 reports an outage twice a second. The dispatcher reports it once."""
    error = record.exc_info[1] if record.exc_info else record.msg
    return not isinstance(error, outage_errors())
