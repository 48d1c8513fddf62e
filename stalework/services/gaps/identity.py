"""Which gap an id means. A loop gives its ids out again, so a gap is an id with its question."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import count

from django.db.models import QuerySet
from msgspec.structs import replace

from stalework.models import Change, Gap, KnownGap, Spec
from stalework.repository.markdown import fold
from stalework.repository.questions import at_requirement, is_same, is_unrelated
from stalework.repository.snapshot import AcceptanceFacts, GapFacts
from stalework.repository.times import same_time
from stalework.rules.gaps import CLOSED_STATUSES
from stalework.services import history

_ID_TAKEN = "Its id now stands for another question"


def by_id(spec: Spec) -> dict[str, list[Gap]]:
    """The gaps that have had each id, the current one last."""
    namesakes = defaultdict(list)
    gaps = spec.gaps.prefetch_related("attempts", "acceptances")
    for gap in sorted(gaps, key=lambda gap: (not gap.replaced_at, gap.pk)):
        namesakes[gap.key].append(gap)
    return dict(namesakes)


def meant(namesakes: Sequence[Gap], said: GapFacts) -> Gap | None:
    """The gap that asks what was said; None for a question that is new."""
    if not namesakes:
        return None
    *earlier, current = namesakes
    asked = said.question or ("" if current.question else said.references)
    if not current.replaced_at and _is_unchanged(current, asked, said):
        return current
    if asked_before := [gap for gap in namesakes if is_same(_asked_by(gap), asked)]:
        return asked_before[-1]
    if current.replaced_at or not _is_rewording(current, asked, said):
        return None
    # An open gap takes any wording, but not one that plainly belongs to an earlier gap.
    if is_unrelated(_asked_by(current), asked):
        alike = (gap for gap in earlier if not is_unrelated(_asked_by(gap), asked))
        return None if any(alike) else current
    return current


def _asked_by(gap: Gap) -> str:
    return gap.question or gap.references


def _is_unchanged(gap: Gap, asked: str, said: GapFacts) -> bool:
    """A gap with no question goes by its references, and may be given one later."""
    if not asked or not _asked_by(gap) or is_same(_asked_by(gap), asked):
        return True
    return said.references == gap.references and gap.references in (asked, _asked_by(gap))


def _is_rewording(gap: Gap, asked: str, said: GapFacts) -> bool:
    """A loop sharpens an open question as it likes. It has no reason to rewrite a closed one."""
    if gap.from_earlier_run or (gap.gone_at and gap.is_closed):
        return False
    if not gap.has_ended or not is_unrelated(_asked_by(gap), asked):
        return True
    # A row with no question of its own shows its requirement, which people go on editing.
    stays_closed = said.status == gap.source_status and said.status in CLOSED_STATUSES
    return stays_closed and bool(gap.references) and said.references == gap.references


def begin_again(gaps: QuerySet[Gap], phase: str, now: datetime) -> None:
    """A phase's loop has started a new run, in which the old counts mean nothing."""
    of_phase = gaps.filter(phase=phase)
    (gaps if phase == Gap.Phase.SPEC else of_phase).update(from_earlier_run=True)
    of_phase.update(
        run_began_at=now, first_iteration=None, restart_iteration=None, decided_iteration=None
    )


def passed_between_twins(
    stored: Mapping[str, Sequence[Gap]], said: Sequence[GapFacts]
) -> dict[str, datetime | None]:
    """The markers' ids that now stand at another requirement, with when it was first seen to ask.

    Of several that ask the same, the first has the plain id. So it passes on when that one is
    removed, or when another is put before it.
    """
    before = {gap.question: gap for *_, gap in stored.values() if not gap.gone_at}
    asked = {facts.question for facts in said}
    passed = {}
    for facts in said:
        gap = stored[facts.id][-1] if facts.id in stored else None
        if facts.phase == "marker" and gap and gap.references != facts.references:
            twin = before.get(at_requirement(facts.question, facts.references))
            if twin or at_requirement(gap.question, gap.references) in asked:
                passed[facts.id] = twin.first_seen_at if twin else facts.first_seen_at
    return passed


def under_first_ids(
    stored: Mapping[str, Sequence[Gap]], said: Sequence[GapFacts]
) -> tuple[GapFacts, ...]:
    """For a loop that numbers afresh in every iteration, where only the words tell gaps apart.

    A question keeps the id under which it was first seen. A new one whose id is kept by another
    gains a suffix.
    """
    free = {key: gap for key, (*_, gap) in stored.items()}
    kept: dict[str, Gap] = {}
    for is_alike in (is_same, lambda one, other: not is_unrelated(one, other)):
        for facts in (each for each in said if each.id not in kept):
            alike = [
                gap
                for gap in free.values()
                if is_alike(gap.question, facts.question)
                and (is_alike is is_same or not (gap.gone_at or gap.from_earlier_run))
            ]
            if found := min(alike, key=lambda gap: gap.key != facts.id, default=None):
                kept[facts.id] = free.pop(found.key)
    for gap in free.values():
        gap.from_earlier_run = True  # So that another question cannot pass for its rewording.
    held = {gap.key for gap in kept.values()}
    taken, named = held | {facts.id for facts in said}, []
    for facts in said:
        if found := kept.get(facts.id):
            first = None if found.first_iteration is not None else facts.first_iteration
            facts = replace(facts, id=found.key, first_iteration=first)
        elif facts.id in held:
            names = (f"{facts.id}.{number}" for number in count(2))
            facts = replace(facts, id=next(name for name in names if name not in taken))
        named.append(facts)
    return tuple(named)


def claim_id(
    spec: Spec, namesakes: Sequence[Gap], facts: GapFacts, now: datetime, *, has_passed: bool
) -> Gap:
    """The gap to store the facts in. One that had their id until now keeps all that is its own."""
    in_place = (gap for gap in reversed(namesakes) if gap.references == facts.references)
    found = next(in_place, None) if has_passed else meant(namesakes, facts)
    gap = found or Gap(project=spec.project, spec=spec, key=facts.id)
    if not namesakes or (gap.pk and not gap.replaced_at):
        return gap
    # Whoever names it by its id, with the version of another question, is refused.
    gap.version = max(each.version for each in namesakes) + 2
    if not namesakes[-1].replaced_at:
        _set_aside(namesakes[-1], facts, now)
    if gap.pk:
        _bring_back(gap, now)
    else:
        gap.run_began_at = now
    return gap


def _set_aside(gap: Gap, successor: GapFacts, now: datetime) -> None:
    gap.replaced_at, gap.gone_at, gap.due_at = now, gap.gone_at or now, now
    gap.version += 1
    gap.save(update_fields=["replaced_at", "gone_at", "due_at", "version"])
    gap.change_set.undelivered().update(
        state=Change.State.CANCELLED, reason=_ID_TAKEN, reverted=True, settled_at=now
    )
    history.record(gap, "replaced", f"{_ID_TAKEN}: {successor.question}", now=now)


def _bring_back(gap: Gap, now: datetime) -> None:
    """As when the checkout was on another branch for a while."""
    gap.replaced_at = None
    gap.change_set.filter(state=Change.State.CANCELLED, reverted=True, automatic=False).update(
        state=Change.State.PENDING, reason="", reverted=False, offered_at=None, settled_at=None
    )
    history.record(gap, "came back", "Its source asks this question again", now=now)


def own_facts(gap: Gap, namesakes: Sequence[Gap], facts: GapFacts) -> GapFacts:
    """Without what the source still tells of earlier runs, and of other gaps with the id."""
    began_at = gap.run_began_at
    if began_at and facts.restarted_at and facts.restarted_at <= began_at:
        facts = replace(facts, restart_iteration=None, restarted_at=None)
    others = [each for each in namesakes if each is not gap]
    if not others:
        return facts
    is_queued = facts.phase != "marker"
    if is_queued and began_at and facts.first_seen_at and facts.first_seen_at < began_at:
        facts = replace(facts, first_seen_at=None)
    given = {(a.iteration, fold(a.answer)) for each in others for a in each.attempts.all()}
    attempts = tuple(
        attempt
        for attempt in facts.attempts
        if (attempt.iteration, fold(attempt.answer)) not in given
        or (began_at and attempt.at and attempt.at > began_at)
    )
    block = facts.acceptance
    if block and _is_among(block, others) and not _is_among(block, [gap] if gap.pk else []):
        facts = replace(facts, status=Gap.Status.PENDING.value, acceptance=None)
    return replace(facts, attempts=attempts)


def _is_among(block: AcceptanceFacts, gaps: Sequence[Gap]) -> bool:
    return any(_records(block, known) for gap in gaps for known in gap.acceptances.all())


def _records(block: AcceptanceFacts, known: KnownGap) -> bool:
    said = (fold(known.reason), fold(known.decision)) == (block.reason, block.decision)
    return said and (block.at is None or same_time(block.at, known.at))
