"""How a loop ends: with an exit status, or by a signal."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

ACHIEVED, SPENT, STOPPED, NEEDS_ADVICE = 0, 1, 3, 4
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@dataclass(frozen=True)
class Ending:
    status: int
    text: str


class Interrupted(BaseException):
    """Like KeyboardInterrupt, it passes the handlers of ordinary errors."""

    def __init__(self, number: int) -> None:
        self.status = 128 + number


class Signals:
    """The first signal raises. Later ones must not cut the tidying up short."""

    def __init__(self) -> None:
        self.raises = True
        self.received = False

    def __enter__(self) -> "Signals":
        # One that is ignored, as under nohup, stays so.
        heeded = [each for each in SIGNALS if signal.getsignal(each) != signal.SIG_IGN]
        self._before = {each: signal.signal(each, self._handle) for each in heeded}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)

    def _handle(self, number: int, _: object) -> None:
        raises, self.raises, self.received = self.raises, False, True
        if raises:
            raise Interrupted(number)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A signal waits for the end of the block."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
