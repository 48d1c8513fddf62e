"""What the watcher knows about one checkout. It is saved whole, so a crash splits nothing."""

import logging
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from stalework.connect import hook_processes, machine, wire

MOST_KEPT = 5000
MOST_OUTCOMES = 1000

logger = logging.getLogger(__name__)


class Process(Struct, kw_only=True):
    pid: int
    started: str
    namespace: str = ""
    is_sure: bool = False
    """It is the agent, and not something that only lived to run the hook."""
    words: list[str] = []
    """Its short arguments, which show how it was started."""

    @property
    def is_visible(self) -> bool:
        return self.namespace == hook_processes.namespace()

    @property
    def is_shared(self) -> bool:
        return hook_processes.DAEMON in self.words

    def is_running(self) -> bool:
        return hook_processes.is_running(self.pid, self.started)

    def is_same(self, other: "Process | None") -> bool:
        return other is not None and (self.pid, self.started) == (other.pid, other.started)


class Asking(Struct, kw_only=True):
    tool: str
    line: str
    since: float


class Request(Struct, kw_only=True):
    """A permission request, and the hook that waits for its answer."""

    name: str
    text: str
    pid: int
    started: str
    asking: Asking | None = None
    asker: str = ""


class Record(Struct, kw_only=True):
    """An event as a hook left it."""

    at: int
    program: str
    session: str
    moment: str
    folder: str
    process: Process | None = None
    variables: dict[str, str] = {}
    event: dict[str, Any] = {}
    replaces: str = ""
    by_person: bool = False
    output: Any = ""
    failed: bool | None = None
    ran_bd: bool = False
    beads: dict[str, bool] = {}
    message: str = ""
    asks: bool = False
    nudged: list[str] = []
    delivered: list[int] = []
    request: Request | None = None


class Run(Struct, kw_only=True):
    session: str
    earlier: list[str] = []
    """The sessions that it has been, before `/clear`."""
    program: str
    first_folder: str
    """A program finds a session to resume only where it began."""
    folder: str
    process: Process | None = None
    variables: dict[str, str] = {}
    located: wire.Located | None = None
    located_at: float = 0
    has_changed: bool = False
    """A tool has run since git was last asked."""
    last_at: float = 0
    is_idle: bool = False
    is_waiting: bool = False
    asker: str = ""
    """The subagent that waits, if it is not the main agent."""
    last_tool: str = ""
    """Gemini asks for permission after the call begins, and does not name its tool again."""
    asking: Asking | None = None
    requests: list[Request] = []
    delivered: list[int] = []
    has_mail: bool = False
    missed_at: float = 0
    stopped_at: float = 0
    has_ended: bool = False
    is_lost: bool = False
    """Nothing more can be learnt about it, until its next event."""

    @property
    def is_followed(self) -> bool:
        return not (self.has_ended or self.is_lost)

    @property
    def own_process(self) -> Process | None:
        """The process whose end would be this run's end, and no other's."""
        process = self.process
        is_own = process and process.is_sure and process.is_visible and not process.is_shared
        return process if is_own else None


class State(Struct, kw_only=True):
    number: int = 0
    is_greeted: bool = False
    """The server has said where the numbers stand, which matters if this file was lost."""
    outbox: list[wire.Event] = []
    runs: dict[str, Run] = {}
    read: list[str] = []
    """The hooks' files that are accounted for here, and may not have been removed yet."""
    through: int = 0
    """The time of the last of them, in nanoseconds."""
    outcomes: dict[int, str] = {}
    """Each command that was ever begun, with its error."""
    owes_sync: bool = False

    def find(self, session: str) -> Run | None:
        found = (run for run in self.runs.values() if session in run.earlier)
        return self.runs.get(session) or next(found, None)

    def send(self, event: wire.Event) -> None:
        self.number += 1
        self.outbox.append(msgspec.structs.replace(event, number=self.number))

    def renumber(self, taken: int) -> None:
        events, self.outbox, self.number = self.outbox, [], taken
        for event in events:
            self.send(event)

    def trim(self) -> None:
        """A long outage costs the oldest plain steps first, and claims and endings last."""
        if (excess := len(self.outbox) - MOST_KEPT) > 0:
            dropped = {event.number for event in sorted(self.outbox, key=_worth)[:excess]}
            self.outbox = [event for event in self.outbox if event.number not in dropped]
        self.outcomes = dict(list(self.outcomes.items())[-MOST_OUTCOMES:])


def _worth(event: wire.Event) -> int:
    if isinstance(event, wire.ToolEnded):
        return 2 if event.claimed or event.let_go else 0
    if isinstance(event, wire.Located | wire.Exited | wire.Died | wire.Delivered | wire.Obeyed):
        return 2
    return 0 if isinstance(event, wire.ToolBegan) else 1


class StateFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.saved = b""

    def load(self) -> State:
        try:
            return msgspec.json.decode(self.path.read_bytes(), type=State)
        except FileNotFoundError:
            return State()
        except msgspec.DecodeError as error:
            logger.warning("%s is damaged, and is begun again: %s", self.path, error)
            return State()

    def save(self, state: State) -> None:
        state.trim()
        if (content := msgspec.json.encode(state)) != self.saved:
            machine.write_privately(self.path, content)
            self.saved = content
