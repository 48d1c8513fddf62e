"""What every channel has in common."""

from typing import Protocol

from stalework.alerts.digest import Digest
from stalework.models import Channel, User

Destination = User | Channel
TIMEOUT_SECONDS = 15


class SendError(Exception):
    """The message did not arrive. The text is shown in the log, so it holds no secret."""

    def __init__(self, message: str, *, for_good: bool = False) -> None:
        super().__init__(message)
        self.for_good = for_good


class Transport(Protocol):
    """A kind of channel: one module with these names."""

    LABEL: str
    SIGNED: bool

    def check(self, address: str) -> None:
        """Raise ValueError, saying what is expected, unless messages can go to `address`."""

    def send(self, channel: Channel, digest: Digest) -> None:
        """Raise SendError unless the message arrived."""
