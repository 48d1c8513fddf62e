"""Stops one runaway client from starving the rest."""

import threading
import time
from typing import Any, ClassVar

from django.conf import settings
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

MINUTE = 60


class TokenRate(BaseThrottle):
    """Counts each token's requests by the minute, in this process.

    DRF's own throttles copy a list of every recent request through the cache, which at this
    rate would cost more than the heartbeat that they guard.
    """

    _lock = threading.Lock()
    _minutes: ClassVar[dict[str, tuple[float, int]]] = {}

    def allow_request(self, request: Request, view: Any) -> bool:
        token = getattr(request.auth, "token", None)
        if token is None:
            return True
        now = time.time()
        with self._lock:
            began, count = self._minutes.get(token.digest, (now, 0))
            if not began <= now < began + MINUTE:
                began, count = now, 0
            self._minutes[token.digest] = began, count + 1
        self._wait = began + MINUTE - now
        return bool(count < settings.STALEWORK_REQUESTS_PER_MINUTE)

    def wait(self) -> float:
        return self._wait
