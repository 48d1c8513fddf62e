"""Syncs a checkout in a child process, whose memory is given back when it ends."""

import logging
import subprocess
import sys
import time
from pathlib import Path

from stalework.connect.machine import Checkout
from stalework.connect.watcher_programs import environment
from stalework.repository.formats import checkout_environment
from stalework.repository.formats.base import Visit
from stalework.repository.lookout import Lookout

LEAST_SECONDS = 1
RETRY_SECONDS = 60
LONGEST_SECONDS = 1200

logger = logging.getLogger(__name__)


class Syncer:
    def __init__(self) -> None:
        self.child: subprocess.Popen[bytes] | None = None
        self.began_at = self.ended_at = self.due_at = 0.0
        self.lookout = Lookout[str]()

    def has_changed(self, checkout: Checkout) -> bool:
        """Whether the checkout's files have, since this was last asked."""
        visit = Visit(Path(checkout.root), environment=checkout_environment())
        self.lookout.follow({checkout.root: visit})
        return bool(self.lookout.changed(time.monotonic()))

    def is_due(self, now: float, *, is_owed: bool) -> bool:
        # A large tracker is slow to read, and the agents need the machine more.
        rest = max(LEAST_SECONDS, (self.ended_at - self.began_at) / 2)
        return not self.child and (now >= self.due_at or (is_owed and now - self.ended_at > rest))

    def start(self, checkout: Checkout, now: float) -> None:
        module, write = "stalework.cli.watcher_sync", ["--write"] if checkout.write else []
        command = [sys.executable, "-E", "-P", "-m", module, *write]
        server = {"STALEWORK_URL": checkout.server_url(), "STALEWORK_TOKEN": checkout.token}
        self.began_at, self.due_at = now, now + RETRY_SECONDS
        self.child = subprocess.Popen(
            [*command, "--", checkout.root, checkout.project],
            env=environment(checkout) | server,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
        )

    def look(self, now: float) -> None:
        if not self.child:
            return
        if now - self.began_at > LONGEST_SECONDS:
            self.child.kill()
        if self.child.poll() is not None:
            child, self.child, self.ended_at = self.child, None, now
            interval = child.communicate()[0]
            self.due_at = now + (RETRY_SECONDS if child.returncode else float(interval))
