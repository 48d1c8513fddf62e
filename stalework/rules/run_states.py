"""What a hooked run can be doing. The values are stored, and the API returns them."""

from datetime import timedelta
from enum import StrEnum

OUT_OF_TOUCH_AFTER = timedelta(seconds=30)
"""A watcher reports every few seconds. After this, nothing is known of the runs that it watches."""


class State(StrEnum):
    WORKING = "working"
    WAITING = "waiting"
    LOOPING = "looping"
    PAUSED = "paused"
    READY = "ready"
    EXITED = "exited"
    DEAD = "dead"


class Wait(StrEnum):
    """What a waiting run waits for."""

    NOTHING = ""
    PERMISSION = "permission"
    ANSWER = "answer"
    IDLE = "idle"
    """Its turn is over, and it holds an unfinished bead."""


ENDED = (State.EXITED, State.DEAD)
AT_WORK = (State.WORKING, State.LOOPING)
