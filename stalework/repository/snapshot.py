"""What one read of a repository found. It is also the body that a remote sync sends.

Times are aware and in UTC. Paths are relative to the repository's root, with forward slashes.
Text holds no NUL and no lone surrogate, so that every database can store it.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any, ClassVar, Generic, Literal, Self, TypeVar

from msgspec import Meta, Struct

from stalework.repository.work.facts import Survey
from stalework.rules.measures import Gauge

TAKEN_AT = "@"
"""What follows this in a fingerprint only spares work, and may differ for an unchanged source."""
LONGEST_KEY = 255
"""The most characters in an id, a spec's name or an agent's name."""

LONGEST_FORMAT_NAME = 64

Kind = Literal["beads", "specs", "goals"]
"""What a source yields. The first format of each kind has the kind's name for its own."""

Priority = Literal["critical", "important", "minor"]

Measure = float | str
"""A number where the source's value reads as one; else its text."""


class Facts(Struct, kw_only=True, omit_defaults=True):
    """Base of the parts of a snapshot."""


class Problem(Facts, kw_only=True):
    path: str
    line: int | None = None
    message: str
    warning: bool = False
    """True when nothing was lost, as with a merge conflict whose sides were both read."""
    unjudged: bool = False
    """A warning that something was read but cannot be judged, so it may be stale unseen."""
    clash: bool = False
    """Another source has an item with the same id, which no reader can tell by itself."""

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return f"{place}: {self.message}"


class Comment(Facts, kw_only=True):
    author: str = ""
    text: str = ""
    at: datetime


class BeadFacts(Facts, kw_only=True, gc=False):
    id: str
    title: str = ""
    status: str
    priority: int = 2
    issue_type: str = "task"
    assignee: str = ""
    created_at: datetime | None = None
    updated_at: datetime
    started_at: datetime | None = None
    closed_at: datetime | None = None
    commented_at: datetime | None = None
    """The newest comment that is not Stalework's own."""
    heartbeat_at: datetime | None = None
    lease_expires_at: datetime | None = None
    defer_until: datetime | None = None
    category: Literal["", "wip", "done"] = ""
    """For a status of the project's own, whether its tracker counts it as in progress or done."""
    is_work: bool = True
    """False for tombstones, wisps, pinned beads, templates and the infrastructure types."""
    parents: tuple[str, ...] = ()
    blockers: tuple[str, ...] = ()
    """The beads that this one waits for."""
    labels: tuple[str, ...] = ()
    description: str = ""
    """Kept for unfinished beads only, as are `notes`, `external_ref` and the latest `comments`."""
    notes: str = ""
    external_ref: str = ""
    comments: tuple[Comment, ...] = ()


class AttemptFacts(Facts, kw_only=True):
    """One recorded answer to a gap."""

    iteration: int | None = None
    answer: str
    shortfall: str = ""
    at: datetime | None = None


class AcceptanceFacts(Facts, kw_only=True):
    """A `[KNOWN GAP]` block."""

    reason: str = ""
    decision: str = ""
    iteration: int | None = None
    at: datetime | None = None


class GapFacts(Facts, kw_only=True):
    id: str
    phase: Literal["spec", "plan", "tasks", "marker"] = "spec"
    """The queue that holds it, or `marker` for a question in the text, which no loop counts."""
    question: str = ""
    priority: Priority = "minor"
    status: str = "pending"
    """Lower case with underscores: `pending`, `clarifying`, `resolving`, `escalated`, `deferred`,
    `known_gap` or `resolved`. A known-gap block or an answered marker is already reflected."""
    references: str = ""
    why_open: str = ""
    iteration: int | None = None
    """The current iteration of its phase's loop."""
    first_iteration: int | None = None
    first_seen_at: datetime | None = None
    restart_iteration: int | None = None
    restarted_at: datetime | None = None
    """When the history last says that a reviewer answered again, or reopened it."""
    attempts: tuple[AttemptFacts, ...] = ()
    acceptance: AcceptanceFacts | None = None
    path: str = ""
    line: int | None = None
    worktree: str = ""
    """The folder of the worktree that `path` is in; empty for the checkout that was read."""
    commit: str = ""
    """The one that wrote a marker's line."""
    evidence: str = ""
    """A sentence on why an open marker seems to be settled all the same."""


class SpecFacts(Facts, kw_only=True):
    id: str
    """Its folder's path without a leading `specs/`, and with colons for slashes."""
    title: str = ""
    spec_path: str = ""
    index_path: str = ""
    worktree: str = ""
    """As a gap's, for the copy whose loop this is."""
    renumbers: bool = False
    """Its loop numbers its gaps afresh in every iteration."""
    loop_status: str = ""
    iteration: int | None = None
    max_iterations: int | None = None
    last_activity_at: datetime | None = None
    committed_at: datetime | None = None
    """The last commit of its files. It says nothing about its loop."""
    termination_reason: str = ""
    gaps: tuple[GapFacts, ...] = ()
    complete: bool = True
    """False when part of it was unreadable or blank, so that a missing gap proves nothing."""


class IterationFacts(Facts, kw_only=True):
    number: int
    result: str = ""
    """Lower case with underscores, such as `not_achieved`; empty when only a value is known."""
    value: Measure | None = None
    approach: str = ""
    why: str = ""
    files: tuple[str, ...] = ()
    at: datetime | None = None


class FiveWhys(Facts, kw_only=True):
    iteration: int | None = None
    perspective: str = ""
    problem: str = ""
    root_cause: str = ""
    fix_plan: str = ""


class Snippet(Facts, kw_only=True):
    path: str = ""
    language: str = ""
    code: str


class PastConsultation(Facts, kw_only=True):
    """An entry of a progress file's `stuck_consultations`."""

    iteration: int
    at: datetime | None = None
    root_cause: str = ""
    approach: str = ""
    confidence: str = ""


class GoalFacts(Facts, kw_only=True):
    id: str
    summary: str = ""
    severity: str = ""
    status: str = ""
    """Lower case with underscores."""
    command: str = ""
    target: Measure | None = None
    direction: Literal["", "lower", "higher"] = ""
    unmet: bool = False
    """The loop's own measurement says that the target is not reached."""
    checkpoint: str = ""
    """What the loop has asked a person, who has not answered."""
    current: Measure | None = None
    iteration: int = 0
    iterations: tuple[IterationFacts, ...] = ()
    """Ordered by number, each number once."""
    last_iteration_at: datetime | None = None
    five_whys: tuple[FiveWhys, ...] = ()
    """The latest analysis, one for each perspective."""
    convergence: str = ""
    blockers: str = ""
    snippets: tuple[Snippet, ...] = ()
    consultations: tuple[PastConsultation, ...] = ()
    goal_path: str = ""
    progress_path: str = ""
    """The file that takes its advice, or where that would be."""
    running_at: datetime | None = None
    """When its loop last showed that it runs. None if none drives it, or that has ended."""
    gauge: Gauge = Gauge.TREND
    metric: str = ""
    """What its values measure."""
    edition: str = ""
    """Differs for each run of a loop that uses the same file again."""
    progress_iteration: int = 0
    """The last iteration that made progress, as far as one read can tell."""
    progress_mark: str = ""
    """Changes with each progress, of a loop that keeps no history. What comes before a dot stands
    for documents, into which Stalework writes decisions too."""
    folder: str = ""
    """The worktree that the loop runs in, as its own machine names it."""
    advice_note: str = ""
    """What the owner has to add before the loop is sure to read advice."""
    has_advice: bool = False
    """Stalework's advice is in its file."""
    can_stop: bool = False


Item = TypeVar("Item", BeadFacts, SpecFacts, GoalFacts)


class Base(Facts, kw_only=True):
    """The reading that a database holds of a source, on which a delta can build."""

    digest: str = ""
    unsettled: list[str] = []
    """Items that a decision has changed since. A delta has to state them again."""


class Delta(Facts, kw_only=True):
    """What makes a whole reading of its base and the items that have changed."""

    base: str
    gone: list[str] = []
    count: int
    """The items in the whole."""
    latest: Annotated[list[datetime], Meta(min_length=1)]
    """The last few times at which any of them was updated."""


class Reading(Facts, Generic[Item], kw_only=True):
    """One source's part of a snapshot."""

    state: Literal["read", "changed", "unchanged", "absent", "unreadable"] = "absent"
    """`unreadable` when it is there but nothing could be read; `problems` says why."""
    origin: str = ""
    """What was read, such as `bd export` or `.beads/issues.jsonl`; if absent, what was sought."""
    fingerprint: str = ""
    """Equal on a later read only if nothing changed. Empty when that cannot be promised."""
    digest: str = ""
    """Stands for all of its items, in any clone. Empty if no delta can build on it."""
    delta: Delta | None = None
    """Set when it is `changed`: `items` are then only some, but `problems` are all."""
    items: list[Item] = []
    problems: list[Problem] = []
    cut_short: bool = False
    """The export ends in the middle of a line."""
    checkout: str = ""
    """The folder that was read, if its worktrees were too. Another clone has other worktrees."""

    @property
    def complete(self) -> bool:
        return all(problem.warning for problem in self.problems)

    @property
    def count(self) -> int:
        return self.delta.count if self.delta else len(self.items)

    def concluded(self) -> Self:
        """Give it the state that its items and problems amount to."""
        if self.items:
            self.state = "read"
        else:
            self.state, self.fingerprint = "unreadable" if self.problems else "absent", ""
        return self


class Part(Facts, kw_only=True, tag_field="kind"):
    """A reading with its format's name. Its kind is all that storing it needs."""

    kind: ClassVar[Kind]
    format: str
    reading: Reading[Any]

    @property
    def is_unused(self) -> bool:
        """Most repositories lack most formats, so only the first of a kind is missed."""
        return self.reading.state == "absent" and self.format != self.kind

    def clash(self, id_: str, keeper: str) -> Problem:
        """Says that an item is not taken from here, since the source read from `keeper` has it."""
        message = f"{id_} is also in {keeper}, which is read instead. Give one of them another id."
        return Problem(path=self.reading.origin or self.format, message=message, clash=True)


class BeadsPart(Part, kw_only=True, tag="beads"):
    kind: ClassVar[Kind] = "beads"
    reading: Reading[BeadFacts]


class SpecsPart(Part, kw_only=True, tag="specs"):
    kind: ClassVar[Kind] = "specs"
    reading: Reading[SpecFacts]


class GoalsPart(Part, kw_only=True, tag="goals"):
    kind: ClassVar[Kind] = "goals"
    reading: Reading[GoalFacts]


AnyPart = BeadsPart | SpecsPart | GoalsPart
_PARTS: dict[Kind, type[AnyPart]] = {"beads": BeadsPart, "specs": SpecsPart, "goals": GoalsPart}


class Checkout(Facts, kw_only=True):
    """Where git says the working tree stands. Empty outside git."""

    branch: str = ""
    default_branch: str = ""
    commit: str = ""
    committed_at: datetime | None = None


class Snapshot(Facts, kw_only=True):
    error: str = ""
    """Why the folder itself could not be read. Nothing else is set then."""
    checkout: Checkout
    settings: dict[str, Any] | None = None
    """The valid overrides in `stalework.yaml`; None when the file is there but unreadable."""
    settings_problems: list[Problem] = []
    beads: Reading[BeadFacts]
    specs: Reading[SpecFacts]
    goals: Reading[GoalFacts]
    """The first format of each kind, where 0.1.0 sends it. Ask `parts` for every reading."""
    others: list[AnyPart] = []
    work: Survey | None = None
    """None outside git, and from a client that does not look."""

    def add(self, name: str, kind: Kind, reading: Reading[Any]) -> None:
        if name == kind:
            setattr(self, kind, reading)
        else:
            self.others.append(_PARTS[kind](format=name, reading=reading))

    @property
    def parts(self) -> list[AnyPart]:
        first = [part(format=kind, reading=getattr(self, kind)) for kind, part in _PARTS.items()]
        return first + self.others

    @property
    def readings(self) -> dict[str, Reading[Any]]:
        return {part.format: part.reading for part in self.parts}

    def items(self, kind: Kind) -> list[Any]:
        """Those of every source of the kind. Of two with one id, the first."""
        return [item for part, item, keeper in self._claims(kind) if keeper is part]

    @property
    def clashes(self) -> list[Problem]:
        """The items that `items` leaves out."""
        return [
            part.clash(item.id, keeper.reading.origin)
            for kind in _PARTS
            for part, item, keeper in self._claims(kind)
            if keeper is not part
        ]

    def _claims(self, kind: Kind) -> Iterator[tuple[Part, Any, Part]]:
        """Each item with its part, and the part that had its id first."""
        parts = [part for part in self.parts if part.kind == kind and part.reading.items]
        keepers: dict[str, Part] = {}
        for part in parts:
            for item in part.reading.items:
                yield part, item, keepers.setdefault(item.id, part) if parts[1:] else part

    @property
    def problems(self) -> list[Problem]:
        found = [Problem(path=".", message=self.error)] if self.error else []
        found += self.settings_problems
        return found + [p for reading in self.readings.values() for p in reading.problems]
