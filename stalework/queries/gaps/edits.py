"""The edit that a decision about a gap would make. Previews and real changes both come from it."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, TypeVar

from stalework.models import Gap, Spec
from stalework.repository.edits import (
    AcceptGap,
    AnswerGap,
    Edit,
    GapEdit,
    ReopenGap,
    ResolveGap,
    SpecEdit,
)
from stalework.repository.preview import Passage, preview

AboutGap = TypeVar("AboutGap", bound=GapEdit)
AboutSpec = TypeVar("AboutSpec", bound=SpecEdit)

PROPOSED = "proposed"
"""The decision that resolves each gap with its own evidence."""

STATUS_AFTER = {
    "answer": Gap.Status.CLARIFYING,
    "accept": Gap.Status.KNOWN_GAP,
    "resolve": Gap.Status.RESOLVED,
    "reopen": Gap.Status.PENDING,
}
"""The status that each kind of decision gives a gap."""

_KINDS: dict[str, type[AnswerGap | AcceptGap | ResolveGap | ReopenGap]] = {
    "answer": AnswerGap,
    "accept": AcceptGap,
    "resolve": ResolveGap,
    "reopen": ReopenGap,
}


def spec_edit(
    kind: type[AboutSpec], spec: Spec, *, by: object, now: datetime, **fields: Any
) -> AboutSpec:
    # A spec that is reported through the API has no known file, but its text is still of use.
    spec_path = spec.spec_path or ("" if spec.source_id else "spec.md")
    fields["format"] = spec.source.key if spec.source else ""
    # A marker's own worktree may lack the index, which its edits do not touch.
    is_apart = fields.setdefault("worktree", spec.worktree) != spec.worktree
    index_path = "" if is_apart else spec.index_path
    return kind(at=now, by=str(by), spec_path=spec_path, index_path=index_path, **fields)


def gap_edit(
    kind: type[AboutGap], gap: Gap, *, by: object, now: datetime, **fields: Any
) -> AboutGap:
    return spec_edit(
        kind,
        gap.spec,
        by=by,
        now=now,
        gap=gap.key,
        phase=gap.phase,
        question=gap.question,
        references=gap.references,
        path=gap.path,
        worktree=gap.worktree,
        seen_status=_status_once_written(gap),
        iteration=gap.iteration,
        **fields,
    )


def previews(
    gaps: Sequence[Gap], action: str, typed: Mapping[str, str], *, by: object, now: datetime
) -> list[Passage]:
    """The main text that a decision would add for each gap. Editing by hand adds none."""
    edits: list[Edit] = []
    if action == PROPOSED:
        edits = [gap_edit(ResolveGap, gap, by=by, now=now, note=gap.evidence) for gap in gaps]
    elif action in _KINDS:
        edits = [gap_edit(_KINDS[action], gap, by=by, now=now, **typed) for gap in gaps]
    return [passage for edit in edits for passage in preview(edit)[:1]]


def _status_once_written(gap: Gap) -> str:
    """What the source will say when the decisions that are on their way have reached it."""
    pending = gap.change_set.pending().filter(action__in=STATUS_AFTER)
    action = pending.order_by("pk").values_list("action", flat=True).last()
    if action is None:
        return gap.source_status
    if action == "answer" and gap.phase == Gap.Phase.MARKER:
        return Gap.Status.RESOLVED.value
    return STATUS_AFTER[action].value
