"""The site's record of when it could take heartbeats."""

import logging
import threading
import time
from datetime import datetime, timedelta

from django.db import Error, connection
from django.utils import timezone

from stalework.errors import first_line
from stalework.models.agents import Shift
from stalework.rules.listening import LAPSE, STAMP_EVERY

KEPT_FOR = timedelta(days=30)
"""A loop that an outage cut off is known by the shift before it."""
AHEAD = timedelta(days=1)
"""A shift that ends later than this is from a wrong clock."""

logger = logging.getLogger(__name__)


def note_listening(shift: Shift, *, now: datetime) -> Shift:
    """Extend the shift. After a break, such as a suspend or a lost database, begin another."""
    if not shift.until <= now <= shift.until + LAPSE:
        shift = Shift(since=now, until=now)
    if shift.pk is None:
        Shift.objects.exclude(until__range=(now - KEPT_FOR, now + AHEAD)).delete()
    noted = Shift(pk=shift.pk, since=shift.since, until=now)
    noted.save()
    return noted


class Timekeeper:
    """Notes that this process listens, from its first request for as long as it lives."""

    def __init__(self) -> None:
        self._started = threading.Lock()

    def start(self) -> None:
        if self._started.acquire(blocking=False):
            threading.Thread(target=self._keep, args=[timezone.now()], daemon=True).start()

    def _keep(self, since: datetime) -> None:
        shift, trouble = Shift(since=since, until=since), ""
        while True:
            try:
                shift, trouble = note_listening(shift, now=timezone.now()), ""
            except Error as error:
                connection.close()
                if trouble != first_line(error):
                    trouble = first_line(error)
                    logger.warning("The site cannot note that it listens: %s.", trouble)
            time.sleep(STAMP_EVERY.total_seconds())
