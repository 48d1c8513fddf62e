"""What a change asks of a repository, and what came of asking. Both travel in a remote sync."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct


class BaseEdit(Struct, kw_only=True, tag_field="kind"):
    at: datetime
    by: str


class SpecEdit(BaseEdit, kw_only=True):
    spec_path: str
    index_path: str
    """Either path is empty when the spec has no such file."""


class GapEdit(SpecEdit, kw_only=True):
    gap: str
    phase: str
    question: str
    seen_status: str
    """The status that the gap should have in the source when this edit's turn comes."""
    iteration: int | None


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


class StopLoop(SpecEdit, kw_only=True, tag="stop"):
    gaps: tuple[str, ...]
    iteration: int | None
    reason: str = "stale_gaps_unresolved"


class ResumeLoop(SpecEdit, kw_only=True, tag="resume"):
    iteration: int | None
    status: str = "clarifying"


class FlagGaps(SpecEdit, kw_only=True, tag="flag"):
    """Keep `Stale Gaps` and `Warning Gaps` current, and mark the stale rows `escalated`."""

    stale: tuple[str, ...]
    warning: tuple[str, ...]
    iteration: int | None


class RecordAdvice(BaseEdit, kw_only=True, tag="advice"):
    """Add or update entries of `stuck_consultations`, and set or remove `next_fix_guidance`."""

    goal: str
    progress_path: str
    consultations: tuple[dict[str, Any], ...]
    """Entries in the file's own shape, matched by `triggered_at_iteration` and `timestamp`."""
    guidance: dict[str, Any] | None


class ReassignBead(BaseEdit, kw_only=True, tag="reassign"):
    bead: str
    assignee: str
    """Empty releases the bead."""
    seen_assignee: str
    seen_status: str
    seen_updated_at: datetime
    seen_commented_at: datetime | None = None
    seen_heartbeat_at: datetime | None = None
    comment: str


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
    | ReassignBead
)


class PendingEdit(Struct, kw_only=True):
    """A pending change, as it is handed to whoever has the repository."""

    change: int
    edit: Edit


class Outcome(Struct, kw_only=True):
    change: int
    result: Literal["present", "written", "waiting", "refused"]
    """`present`: the source already shows it. `waiting`: not now, but a later try may work."""
    reason: str = ""
