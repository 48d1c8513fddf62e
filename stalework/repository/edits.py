"""What a change asks of a repository, and what came of asking. Both travel in a remote sync."""

from datetime import datetime, timedelta
from typing import Any, ClassVar, Literal, get_args

from msgspec import Struct

PRECISION = timedelta(seconds=1)
"""A tracker may round the times of its beads to whole seconds."""

Answer = Literal["present", "written", "waiting", "refused"]
"""`present`: the source already shows it. `waiting`: not now, but a later try may work."""
Result = tuple[Answer, str]
"""What came of an edit, and why."""


class BaseEdit(Struct, kw_only=True, tag_field="kind"):
    restates: ClassVar[bool] = False
    """It says how things stand and leaves no history, so an older one would undo a newer one each
    time both were offered. The newest of a subject stands for them all."""
    takes_work: ClassVar[bool] = False
    """It takes work from its holder, so it is confirmed just before it is made."""

    at: datetime
    by: str
    format: str = ""
    """That of its item's source. Empty stands for the first format that can write it."""

    @property
    def subject(self) -> tuple[str, ...]:
        """Edits of one subject take effect only in their order."""
        raise NotImplementedError


class SpecEdit(BaseEdit, kw_only=True):
    spec_path: str
    index_path: str
    """Either path is empty when the spec has no such file."""
    worktree: str = ""
    """The folder of the worktree that has them; empty for the checkout itself."""

    @property
    def subject(self) -> tuple[str, ...]:
        return "loop", self.index_path


class GapEdit(SpecEdit, kw_only=True):
    gap: str
    phase: str
    question: str
    references: str = ""
    path: str = ""
    """The file that asks it, for a preview. Nothing is written by this path."""
    seen_status: str
    """The status that the gap should have in the source when this edit's turn comes."""
    iteration: int | None

    @property
    def subject(self) -> tuple[str, ...]:
        return "gap", self.spec_path or self.index_path, self.gap


class AnswerGap(GapEdit, kw_only=True, tag="answer"):
    answer: str


class AcceptGap(GapEdit, kw_only=True, tag="accept"):
    reason: str
    decision: str


class ResolveGap(GapEdit, kw_only=True, tag="resolve"):
    note: str


class ReopenGap(GapEdit, kw_only=True, tag="reopen"):
    note: str


class RefineQuestion(GapEdit, kw_only=True, tag="refine"):
    attempt: int
    of: int
    previous_answer: str
    shortfall: str
    suggestions: tuple[str, ...]

    @property
    def subject(self) -> tuple[str, ...]:
        return "question", self.spec_path or self.index_path, self.gap


class StopLoop(SpecEdit, kw_only=True, tag="stop"):
    gaps: tuple[str, ...]
    iteration: int | None
    reason: str = "stale_gaps_unresolved"


class ResumeLoop(SpecEdit, kw_only=True, tag="resume"):
    iteration: int | None
    status: str = "clarifying"


class FlagGaps(SpecEdit, kw_only=True, tag="flag"):
    """Keep `Stale Gaps` and `Warning Gaps` current, and mark the stale rows `escalated`."""

    restates: ClassVar[bool] = True

    stale: tuple[str, ...]
    warning: tuple[str, ...]
    iteration: int | None

    @property
    def subject(self) -> tuple[str, ...]:
        return "flags", self.index_path


class RecordAdvice(BaseEdit, kw_only=True, tag="advice"):
    """Add or update entries of `stuck_consultations`, and set or remove `next_fix_guidance`."""

    restates: ClassVar[bool] = True

    goal: str
    progress_path: str
    consultations: tuple[dict[str, Any], ...]
    """Entries in the file's own shape, matched by `triggered_at_iteration` and `timestamp`."""
    guidance: dict[str, Any] | None

    @property
    def subject(self) -> tuple[str, ...]:
        return "goal", self.goal


class StopGoal(BaseEdit, kw_only=True, tag="stop_goal"):
    """Have a goal's loop end by its own means, after the iteration that it is in."""

    goal: str
    goal_path: str
    edition: str
    """A later run in the same file is not the one that the person saw, and goes on."""

    @property
    def subject(self) -> tuple[str, ...]:
        return "stop", self.goal


class BeadEdit(BaseEdit, kw_only=True):
    takes_work: ClassVar[bool] = True

    bead: str
    assignee: str
    """Who has it afterwards."""
    seen_assignee: str
    seen_status: str
    seen_updated_at: datetime
    seen_commented_at: datetime | None = None
    seen_heartbeat_at: datetime | None = None
    comment: str
    unless_alive: bool = False
    """It was proposed because the holder was not there, and is called off if that comes back."""

    @property
    def subject(self) -> tuple[str, ...]:
        return "bead", self.bead

    def is_shown_by(self, bead: Any) -> bool:
        """`bead` has a status, an assignee and the end of a deferral."""
        raise NotImplementedError


class ReassignBead(BeadEdit, kw_only=True, tag="reassign"):
    """With no assignee, it releases the bead."""

    def is_shown_by(self, bead: Any) -> bool:
        is_theirs: bool = bead.assignee == self.assignee.strip()
        return is_theirs and bool(self.assignee or bead.status == "open")


class StatusEdit(BeadEdit, kw_only=True):
    status: ClassVar[str]

    def is_shown_by(self, bead: Any) -> bool:
        return bool(bead.status == self.status)


class CloseBead(StatusEdit, kw_only=True, tag="close"):
    status: ClassVar[str] = "closed"

    reason: str


class DeferBead(StatusEdit, kw_only=True, tag="defer"):
    status: ClassVar[str] = "deferred"

    until: datetime

    def is_shown_by(self, bead: Any) -> bool:
        return bool(bead.status == self.status and bead.defer_until == self.until)


class WakeBead(StatusEdit, kw_only=True, tag="wake"):
    status: ClassVar[str] = "open"

    def is_shown_by(self, bead: Any) -> bool:
        """Whoever woke it may have claimed it too."""
        return bool(bead.status != DeferBead.status)


Edit = (
    AnswerGap
    | AcceptGap
    | ResolveGap
    | ReopenGap
    | RefineQuestion
    | StopLoop
    | ResumeLoop
    | FlagGaps
    | RecordAdvice
    | StopGoal
    | ReassignBead
    | CloseBead
    | DeferBead
    | WakeBead
)


def tag_of(edit: BaseEdit | type[BaseEdit]) -> str:
    return str(edit.__struct_config__.tag)


TAGS = tuple(map(tag_of, get_args(Edit)))


class PendingEdit(Struct, kw_only=True):
    """A pending change, as it is handed to whoever has the repository."""

    change: int
    edit: Edit


class Outcome(Struct, kw_only=True):
    change: int
    result: Answer
    reason: str = ""
    only_looked: bool = False
    """No write was tried, so a change that still waits has not failed."""
