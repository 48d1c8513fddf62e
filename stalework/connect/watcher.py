"""The watcher: one process for each machine, which a hook starts with `spool.start_watcher`.

Each checkout has a thread, so that a server that hangs holds up no other's.
"""

import logging
import os
import sys
import threading
import time
from pathlib import Path

import httpx
import msgspec

from stalework.connect import machine, spool
from stalework.connect.watcher_checkout import RETRY_SECONDS, Watch

STEP_SECONDS = 0.25
LARGEST_LOG = 2**20
NEVER_PROXIED = ("all://127.0.0.1", "all://localhost")
LOCK = 0
"""Its standard input is the locked file."""

logger = logging.getLogger(__name__)


class Watcher:
    def __init__(self, folder: Path, client: httpx.Client) -> None:
        self.folder, self.client = folder, client
        self.checkouts: dict[str, machine.Checkout] = {}
        self.threads: dict[str, threading.Thread] = {}

    def watch(self) -> None:
        """Until no checkout has anything to do."""
        while True:
            before = self.checkouts
            self._reload()
            for name, checkout in self.checkouts.items():
                thread = self.threads.get(name)
                is_news = checkout != before.get(name) or self._has_events(name)
                if is_news and not (thread and thread.is_alive()):
                    self.threads[name] = threading.Thread(target=self._follow, args=[name])
                    self.threads[name].start()
            if not any(thread.is_alive() for thread in self.threads.values()):
                return
            if os.fstat(sys.stderr.fileno()).st_size > LARGEST_LOG:
                os.ftruncate(sys.stderr.fileno(), 0)
            time.sleep(STEP_SECONDS)

    def has_events(self) -> bool:
        self._reload()
        return any(map(self._has_events, self.checkouts))

    def _has_events(self, name: str) -> bool:
        return bool(spool.Spool(str(self.folder), name).unread())

    def _reload(self) -> None:
        """A folder that was removed and made again has a new lock, and so another watcher."""
        try:
            is_own = os.path.samestat(os.fstat(LOCK), (self.folder / spool.LOCK_FILE).stat())
            checkouts = machine.load(self.folder) if is_own else []
        except (OSError, msgspec.DecodeError) as error:
            logger.warning("Cannot read the connected checkouts: %s", error)
            checkouts = []
        self.checkouts = {checkout.id: checkout for checkout in checkouts}

    def _follow(self, name: str) -> None:
        watch = None
        while checkout := self.checkouts.get(name):
            try:
                watch = watch or Watch(self.folder, checkout, self.client, time.time())
                watch.runs.checkout = checkout
                watch.step(now := time.time())
                if watch.has_left and not watch.is_needed(now):
                    return
            except Exception:
                # A full disk, say. The runs must still be watched when it has passed.
                logger.exception("A round for %s failed", checkout.root)
                time.sleep(RETRY_SECONDS)
            time.sleep(STEP_SECONDS)


def main(folder: Path) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s")
    os.ftruncate(LOCK, 0)
    os.pwrite(LOCK, f"{os.getpid()}\n".encode(), 0)
    with httpx.Client(mounts=dict.fromkeys(NEVER_PROXIED)) as client:
        watcher = Watcher(folder, client)
        watcher.watch()
    # A hook that found the lock taken a moment ago has started no watcher for its event.
    lock = os.open(folder / spool.LOCK_FILE, os.O_RDONLY)
    os.dup2(lock, LOCK)
    if watcher.has_events():
        spool.start_watcher(str(folder))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
