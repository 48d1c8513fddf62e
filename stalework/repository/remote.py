"""What a checkout and a server say to each other in a remote sync."""

from msgspec import Struct

from stalework.repository.edits import Outcome, PendingEdit
from stalework.repository.snapshot import Base, Checkout, Problem, Snapshot
from stalework.repository.work.facts import Sought, Survey

FIRST_EDITS = (
    "answer", "accept", "resolve", "reopen", "refine", "stop", "resume", "flag", "advice",
    "reassign",
)  # fmt: skip
"""What a 0.1.0 client understands, since it does not say. This never grows."""


class Fingerprints(Struct, kw_only=True):
    """The fingerprint of each source as the server last read it."""

    fingerprints: dict[str, str]


class Known(Fingerprints, kw_only=True, omit_defaults=True):
    """Also the beads whose work is sought, and where each clone stood when it last looked."""

    sought: list[Sought] = []
    looks: dict[str, Checkout] = {}
    bases: dict[str, Base] = {}
    """The sources of which it takes a delta."""


class Push(Struct, kw_only=True):
    """One read of a checkout, and whether its sender keeps watching and may write."""

    snapshot: Snapshot
    watch: bool = False
    write: bool = False
    keeps_write_back: bool = False
    """The project's write-back stays as it is, whatever `write` says."""
    edits: tuple[str, ...] = FIRST_EDITS
    """The tags of the edits that the sender understands. It is handed no others."""


class Reply(Fingerprints, kw_only=True):
    """The pending changes, and why part of the snapshot was set aside, if any was."""

    notice: str
    problems: list[Problem]
    """Those that the server knows of and the snapshot does not show."""
    orders: list[PendingEdit]
    interval_seconds: float


class Outcomes(Struct, kw_only=True):
    """What came of each pending change, and in which checkout."""

    checkout: Checkout
    outcomes: list[Outcome]
    work: Survey | None = None
    """What git shows just before a bead is moved, if that is news."""
