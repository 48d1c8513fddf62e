"""Accepting the decisions that Stalework proposes for escalated beads."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from stalework.models import Change, Escalation, Source
from stalework.queries.agents.holders import holdings
from stalework.queries.agents.newcomers import doubts_about
from stalework.rules.proposals import Suggestion
from stalework.services.batches import AT_ONCE, batch_transaction, batches
from stalework.services.beads.decisions import awaited_first, decide
from stalework.services.beads.moves import Move
from stalework.services.beads.verdicts import review_beads


@dataclass(frozen=True)
class Acceptance:
    escalation: Escalation
    skipped: str = ""
    """Why nothing was done. Empty if the decision was made."""
    change: Change | None = None
    """What takes the decision to the source. It may still be pending."""


def _move_beads(escalations: Sequence[Escalation], by: object, now: datetime) -> list[Acceptance]:
    by_bead = {each.item: each for each in escalations}
    moves = [
        Move(
            bead,
            each.suggested_assignee,
            each.suggestion_reason,
            "close" if each.suggestion == Suggestion.CLOSE else "reassign",
            unless_alive=True,
        )
        for bead, each in by_bead.items()
    ]
    return [
        Acceptance(by_bead[result.bead], "" if result.change else result.reason, result.change)
        for result in decide(moves, by=by, now=now)
    ]


def mark_of(escalation: Escalation) -> str:
    """Twelve hex digits that stand for its proposal, for a page to send back as `seen`."""
    proposal = (escalation.suggestion, escalation.suggestion_reason, escalation.suggested_assignee)
    shown = "\0".join((*proposal, escalation.holder))
    return hashlib.blake2b(shown.encode(), digest_size=6).hexdigest()


def accept(
    escalations: Sequence[Escalation],
    *,
    by: object,
    now: datetime,
    seen: Mapping[int, str] | None = None,
) -> list[Acceptance]:
    """Carry out each one's proposal, and say in the same order what came of it.

    `seen` has, by key, the `mark_of` that the person saw. The default is that of the row given.
    """
    marks = {each.pk: mark_of(each) for each in escalations} | dict(seen or {})
    results = {each.pk: Acceptance(each, "It has been deleted") for each in escalations}
    for project_id in sorted({each.project_id for each in escalations}):
        beads = {
            each.pk: each.bead_id or 0 for each in escalations if each.project_id == project_id
        }
        turns = {bead: turn for turn, bead in enumerate(awaited_first({*beads.values()}))}
        for batch in batches(sorted(beads, key=lambda pk: turns.get(beads[pk], 0)), AT_ONCE):
            with batch_transaction(project_id):
                results |= {each.escalation.pk: each for each in _accept(batch, marks, by, now)}
    return [*results.values()]


def _accept(
    keys: list[int], marks: Mapping[int, str], by: object, now: datetime
) -> Iterator[Acceptance]:
    current = _judged(keys, now)
    skipped, ready = obstacles(current, now), []
    for each in current:
        if not each.resolved_at and mark_of(each) != marks[each.pk]:
            yield Acceptance(each, "Its proposal changed after you saw it; look at it again")
        elif each.pk in skipped:
            yield Acceptance(each, skipped[each.pk])
        else:
            ready.append(each)
    yield from _move_beads(ready, by, now)


def _judged(keys: list[int], now: datetime) -> list[Escalation]:
    """As they are now. A sync may have brought facts that no patrol has weighed yet."""
    rows = Escalation.objects.filter(pk__in=keys).with_items().order_by("pk")
    proposed = (each.bead for each in rows if each.suggestion and not each.resolved_at)
    if due := [bead for bead in proposed if bead and bead.due_at and bead.due_at <= now]:
        review_beads(due, now=now)
        rows = rows.all()
    return list(rows)


def obstacles(escalations: Sequence[Escalation], now: datetime) -> dict[int, str]:
    """By key, why `accept` would skip some of them, for a confirmation to show beforehand."""
    projects = {each.project_id for each in escalations}
    on_hold = {*Source.objects.filter(project__in=projects).on_hold().values_list("pk", flat=True)}
    found, beads = {}, {}
    for each in escalations:
        if each.resolved_at or not each.item:
            found[each.pk] = "It is settled already"
        elif not (each.suggestion and each.bead):
            found[each.pk] = "Nothing is proposed for it"
        elif each.item.source_id in on_hold:
            found[each.pk] = "Its source is failing, so the proposal may be out of date"
        else:
            beads[each.bead] = each
    doubts = {
        (project, name): [d.text for d in doubts_about(name, [project], now) if d.needs_confirming]
        for project, name in {(b.project, each.suggested_assignee) for b, each in beads.items()}
    }
    for bead, each in beads.items():
        if grave := doubts[bead.project, each.suggested_assignee]:
            found[each.pk] = grave[0]
    for holding in holdings([*beads], now):
        if holding.is_there:
            found |= {beads[bead].pk: holding.why_kept for bead in holding.beads}
    return found
