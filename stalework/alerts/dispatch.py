"""Sends messages side by side, so that a destination that hangs holds up no other."""

import logging
import queue
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext

from stalework.alerts import channels
from stalework.alerts.channels.transport import Destination, SendError
from stalework.alerts.digest import Digest
from stalework.models import User

DEADLINE_SECONDS = 45.0
"""Sockets time out sooner. This ends the wait for a server that answers a byte at a time."""
MAIL_CONNECTIONS = 10
"""Mail servers turn away a client that opens many more at once."""

Result = tuple[Destination, SendError | None]
logger = logging.getLogger(__name__)


def send_all(digests: Mapping[Destination, Digest]) -> Iterator[Result]:
    """Yield each result as it comes. The threads never touch the database."""
    results: queue.SimpleQueue[Result] = queue.SimpleQueue()
    mail_turn = threading.Semaphore(MAIL_CONNECTIONS)
    deadline = time.monotonic() + DEADLINE_SECONDS

    def send(destination: Destination) -> None:
        turn: AbstractContextManager[object]
        turn = mail_turn if isinstance(destination, User) else nullcontext()
        with turn:
            if time.monotonic() < deadline:
                results.put((destination, _attempt(destination, digests[destination])))

    for destination in digests:
        # Daemons, unlike a pool's threads, cannot keep a process from ending.
        threading.Thread(target=send, args=[destination], daemon=True).start()
    unanswered = set(digests)
    while unanswered:
        try:
            result = results.get(timeout=max(0, deadline - time.monotonic()))
        except queue.Empty:
            break
        unanswered.remove(result[0])
        yield result
    for destination in unanswered:
        yield destination, SendError(f"No answer within {DEADLINE_SECONDS:g} seconds.")


def _attempt(destination: Destination, digest: Digest) -> SendError | None:
    try:
        channels.send(destination, digest)
    except SendError as error:
        failure = error
    except Exception as error:
        # Only its type: the text of an error that nobody foresaw may quote a secret address.
        failure = SendError(f"Sending failed unexpectedly ({type(error).__name__}).")
    else:
        return None
    logger.warning("Alert to %r not sent: %s", str(destination), failure)
    return failure
