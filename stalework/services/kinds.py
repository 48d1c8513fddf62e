"""The one table by kind. Code that serves every kind of item looks here, and names none."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from stalework.models import Bead, Change, Gap, Goal, Project, Spec
from stalework.repository.snapshot import Reading
from stalework.services.beads import entry as bead_entry
from stalework.services.beads import handover, statuses
from stalework.services.beads import verdicts as bead_verdicts
from stalework.services.beads.ingest import ingest_beads
from stalework.services.beads.upkeep import sweep_beads
from stalework.services.escalations.review import Judge
from stalework.services.gaps import entry as gap_entry
from stalework.services.gaps import verdicts as gap_verdicts
from stalework.services.gaps.decisions import undo_decision
from stalework.services.gaps.ingest import ingest_specs
from stalework.services.gaps.upkeep import sweep_gaps
from stalework.services.goals import entry as goal_entry
from stalework.services.goals import receipts
from stalework.services.goals import verdicts as goal_verdicts
from stalework.services.goals.ingest import ingest_goals
from stalework.services.goals.upkeep import sweep_goals
from stalework.services.sources.intake import Intake


def _nothing(change: Change, now: datetime) -> None:
    pass


@dataclass(frozen=True, kw_only=True, eq=False)
class Kind:
    names: tuple[str, ...]
    """The `kind` of each model that belongs to it."""
    ingest: Callable[[Intake, Reading[Any]], None]
    """Store what one source read. It may raise LossError, and has then stored nothing."""
    judge: Judge
    judge_due: Callable[[Project, datetime], int]
    sweep: Callable[[Project, datetime], int]
    """The patrol's turn: judge what is due, escalate and act. Both say how many were due."""
    entered: Callable[[Any, Sequence[str], datetime], None]
    """After a person entered an item, or edited the named fields and parts of one."""

    # Its changes.
    in_files: bool
    """They are written to a checkout, which may be thrown away or out of date."""
    needs_merging: Callable[[Change], bool]
    """Whether it counts only on the branch that the project follows."""
    applied: Callable[[Project, Sequence[Change], datetime], None] | None = None
    refused: Callable[[Change, datetime], None] = _nothing
    cancelled: Callable[[Change, datetime], None] = _nothing
    failed_or_mended: Callable[[Project, Sequence[Change], datetime], None] | None = None
    why_no_retry: str = ""


KINDS = (
    Kind(
        names=(Gap.kind, Spec.kind),
        ingest=ingest_specs,
        judge=gap_verdicts.judge_ahead,
        judge_due=gap_verdicts.judge_due,
        sweep=sweep_gaps,
        entered=gap_entry.after_entry,
        in_files=True,
        # Flags and refined questions serve the loop where it runs.
        needs_merging=lambda change: not change.automatic,
        cancelled=undo_decision,
        failed_or_mended=gap_verdicts.review_decided,
    ),
    Kind(
        names=(Goal.kind,),
        ingest=ingest_goals,
        judge=goal_verdicts.judge_ahead,
        judge_due=goal_verdicts.judge_due,
        sweep=sweep_goals,
        entered=goal_entry.after_entry,
        in_files=True,
        needs_merging=lambda change: True,
        applied=receipts.after_writing,
        failed_or_mended=goal_verdicts.review_decided,
    ),
    Kind(
        names=(Bead.kind,),
        ingest=ingest_beads,
        judge=bead_verdicts.judge_ahead,
        judge_due=bead_verdicts.judge_due,
        sweep=sweep_beads,
        entered=bead_entry.after_entry,
        in_files=False,
        needs_merging=lambda change: False,
        applied=statuses.after_applying,
        refused=handover.leave_to_people,
        cancelled=handover.leave_to_people,
        failed_or_mended=bead_verdicts.review_automatic,
        why_no_retry="Look at the bead as it is now, and decide again if it needs it.",
    ),
)
_BY_NAME = {name: kind for kind in KINDS for name in kind.names}


def kind_of(name: str) -> Kind:
    if name not in _BY_NAME:
        raise LookupError(f"{name!r} is not a kind of item. The kinds are {', '.join(_BY_NAME)}.")
    return _BY_NAME[name]
