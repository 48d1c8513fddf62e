"""What a machine's watcher and the server say to each other. Nothing else leaves the machine.

A machine is one connected checkout, with a token of its own. Its watcher posts a `Report` to
`machines/exchange/` and is answered with `Instructions`. Either may be lost or repeated: events
are numbered, and mail and commands are offered until an event says what became of them.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct

LONGEST_LINE = 200
LONGEST_MESSAGE = 4000
LONGEST_REQUEST = 20_000
MOST_EVENTS = 500

Allowance = Literal["stop", "resume", "start", "approve"]


def command_to_allow(more: str, allowed: Sequence[str]) -> str:
    """`--allow` replaces what was allowed, so the command repeats that."""
    return " --allow ".join(["stalework connect", more, *allowed])


class Enrolment(Struct, kw_only=True):
    """Posted to `machines/` with a token that is not a machine's. The answer is `Enrolled`."""

    name: str
    folder: str
    replaces: str = ""
    """The machine's earlier token, even if revoked. With it, it stays the same machine."""


class Enrolled(Struct, kw_only=True):
    token: str
    """It can report for this machine, and decides nothing."""
    is_new: bool = True
    """The server has none of its events."""


class BaseEvent(Struct, kw_only=True, tag_field="kind", omit_defaults=True):
    number: int
    """It only goes up, so the server passes over an event that it already has."""
    run: str
    """The agent program's own session id."""
    at: datetime


class Located(BaseEvent, kw_only=True, tag="located"):
    """Comes before a run's other events, and again when any of this changes."""

    program: str
    agent: str
    """The name under which `bd` would record its claims."""
    folder: str
    branch: str = ""
    unpushed: bool = False
    continues: str = ""
    """The earlier session of the same process, after `/clear`. It is the same run."""
    can_wake: bool = False
    """Whether mail reaches it while it is idle."""
    attach: str = ""
    """The command with which a person opens it."""


class Started(BaseEvent, kw_only=True, tag="started"):
    resumed: bool = False


class Prompted(BaseEvent, kw_only=True, tag="prompted"):
    by_person: bool = False
    """A person followed up at the terminal. The first prompt and Stalework's mail are not that."""


class ToolBegan(BaseEvent, kw_only=True, tag="tool_began"):
    tool: str
    line: str = ""
    """The redacted first line of its command, or the path of its file."""


class ToolEnded(BaseEvent, kw_only=True, tag="tool_ended"):
    tool: str
    line: str = ""
    input_hash: str = ""
    output_hash: str = ""
    """Of the output without what differs on every call."""
    failed: bool | None = None
    """None where the program does not say."""
    failure: str = ""
    """The redacted first line of the failure."""
    subagent: str = ""
    is_aside: bool = False
    """A subagent's call beside a wait that is not its own, which therefore goes on."""
    claimed: tuple[str, ...] = ()
    """The beads that its `bd` command asked for. The tracker has yet to confirm them."""
    let_go: tuple[str, ...] = ()
    """Those that it closed or gave back."""


class AskedPermission(BaseEvent, kw_only=True, tag="asked_permission"):
    tool: str = ""
    text: str = ""
    """The whole request if it has a `request`; otherwise its redacted first line."""
    request: str = ""
    """Names it, for as long as a hook waits to be told `approve` or `deny`."""


class PermissionLapsed(BaseEvent, kw_only=True, tag="permission_lapsed"):
    """The hook has stopped waiting, and only the terminal can answer now."""

    request: str


class AskedQuestion(BaseEvent, kw_only=True, tag="asked_question"):
    text: str


class TurnEnded(BaseEvent, kw_only=True, tag="turn_ended"):
    message: str = ""
    asks: bool = False
    """The message ends in a question for a person."""
    wakes_itself: bool = False
    """It has work in the background."""


class Nudged(BaseEvent, kw_only=True, tag="nudged"):
    """Its turn would have ended with these beads unfinished, and the hook sent it on."""

    beads: tuple[str, ...]


class Paused(BaseEvent, kw_only=True, tag="paused"):
    error: str
    """A code, such as `rate_limit`."""
    line: str = ""


class Exited(BaseEvent, kw_only=True, tag="exited"):
    pass


class Died(BaseEvent, kw_only=True, tag="died"):
    """Its own process, known by id and start time, is gone without a word."""


class Delivered(BaseEvent, kw_only=True, tag="delivered"):
    """The agent program has taken this mail."""

    message: int


class Obeyed(BaseEvent, kw_only=True, tag="obeyed"):
    """A command was carried out, or else `error` says why not. For `start`, `run` may be empty."""

    command: int
    error: str = ""


Event = (
    Located
    | Started
    | Prompted
    | ToolBegan
    | ToolEnded
    | AskedPermission
    | PermissionLapsed
    | AskedQuestion
    | TurnEnded
    | Nudged
    | Paused
    | Exited
    | Died
    | Delivered
    | Obeyed
)


class Report(Struct, kw_only=True):
    at: datetime
    """By the machine's clock, which lets the server correct the times of the events."""
    events: list[Event] = []
    has_more: bool = False
    """Later events wait on the machine, so these do not show how things stand."""
    followed: list[str] | None = None
    """The runs that it still has an eye on. One that is left out is unknown, and never dead."""
    allow: list[Allowance] = []
    programs: list[str] = []
    """Those that can be started here."""
    leaving: bool = False
    """The watcher has nothing to do, and ends after this."""


class Mail(Struct, kw_only=True):
    id: int
    run: str
    text: str


class Command(Struct, kw_only=True):
    """The machine chooses the program's arguments. `text` is only ever a prompt."""

    id: int
    action: Literal["stop", "resume", "start", "approve", "deny"]
    run: str = ""
    """For `start`, the run that last held the bead, whose folder the new one works in."""
    request: str = ""
    program: str = ""
    bead: str = ""
    text: str = ""


class Instructions(Struct, kw_only=True):
    taken: int
    """The number of the last event that is stored. The machine may forget those up to it."""
    mail: list[Mail] = []
    commands: list[Command] = []
    beads: dict[str, list[str]] = {}
    """For each run that has not ended, the unfinished beads that it holds or has just claimed."""
    nudge: bool = True
    sync: bool = False
    """Whether this checkout should push snapshots: the server does not read the project itself."""
