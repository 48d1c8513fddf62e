"""Specs and their gaps into the database."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from msgspec.structs import replace

from stalework.models import Gap, Project, Spec
from stalework.repository.questions import is_unrelated
from stalework.repository.snapshot import Reading, SpecFacts
from stalework.rules.beads import CLOCK_TOLERANCE
from stalework.rules.gaps import ENDED_LOOPS
from stalework.services import history
from stalework.services.batches import assign, batch_transaction, batches
from stalework.services.gaps import identity, running_on
from stalework.services.gaps.merging import store_gap
from stalework.services.refusals import lock_project
from stalework.services.sources.intake import Intake, digest

SPECS_AT_ONCE = 50


@transaction.atomic
def store_specs(
    project: Project,
    specs: Sequence[SpecFacts],
    *,
    now: datetime,
    prune: bool,
) -> list[Spec]:
    """Store what a loop reported. With `prune`, the gaps that a spec no longer lists are gone."""
    lock_project(project.pk)
    intake = Intake(project=project, source=None, now=now, prune=prune)
    return [_store_spec(intake, facts) for facts in specs]


def ingest_specs(intake: Intake, reading: Reading[SpecFacts]) -> None:
    specs = reading.items
    ours = intake.project.specs.present().filter(source=intake.source)
    known = dict(ours.values_list("key", "digest"))
    # An agent that overwrites a stop can leave its index just as it was last read.
    known |= dict.fromkeys(ours.exclude(stopped_at=None).values_list("key", flat=True), "")
    changed = (facts for facts in specs if digest(facts) != known.get(facts.id))
    for batch in batches(changed, SPECS_AT_ONCE):
        with batch_transaction(intake.project.pk):
            for facts in batch:
                _store_spec(intake, facts, reading.checkout)
    missing = known.keys() - {facts.id for facts in specs}
    for key in missing if intake.prune else ():
        with batch_transaction(intake.project.pk):
            for spec in ours.filter(key=key):
                is_unseen = spec.worktree and _is_elsewhere(spec, intake, reading.checkout)
                if not (is_unseen or intake.is_damaged(spec.spec_path, spec.index_path)):
                    _mark_gone(list(spec.gaps.all()), intake.now)
                    ours.filter(key=key).update(gone_at=intake.now, digest="")


def _is_elsewhere(spec: Spec, intake: Intake, checkout: str) -> bool:
    """A clone cannot tell what has become of another clone's worktrees."""
    return intake.pushed and checkout != spec.checkout


def _store_spec(intake: Intake, facts: SpecFacts, checkout: str = "") -> Spec:
    spec, is_new = intake.project.specs.get_or_create(key=facts.id)
    if not is_new and intake.pushed:
        if _is_outdated(facts, spec, intake):
            return spec
        facts = _without_queue(facts, spec) if spec.index_path and not facts.index_path else facts
    for phase in _begun_again(facts, spec, intake):
        identity.begin_again(spec.gaps.all(), phase, intake.now)
    prunes = intake.prune and facts.complete and spec.source_id in (None, _source_id(intake))
    defies_stop = running_on.is_new(spec, facts, intake)
    _take_loop(spec, facts, intake)
    if facts.worktree or any(gap.worktree for gap in facts.gaps):
        spec.checkout = checkout
    if spec.source_status in ENDED_LOOPS:
        spec.ran_on_at = None
    # A digest promises that nothing is left to do for these facts, including the pruning.
    spec.digest = digest(facts) if prunes and intake.source else ""
    spec.save()

    stored = identity.by_id(spec)
    if facts.renumbers:
        facts = replace(facts, gaps=identity.under_first_ids(stored, facts.gaps))
    passed = identity.passed_between_twins(stored, facts.gaps)
    for said in facts.gaps:
        namesakes, has_passed = stored.pop(said.id, []), said.id in passed
        gap_facts = replace(said, first_seen_at=passed[said.id]) if has_passed else said
        gap = identity.claim_id(spec, namesakes, gap_facts, intake.now, has_passed=has_passed)
        store_gap(gap, identity.own_facts(gap, namesakes, gap_facts), intake)
    if prunes:
        missing = [gap for *_, gap in stored.values() if gap.source_id == _source_id(intake)]
        if _is_elsewhere(spec, intake, checkout) and any(gap.worktree for gap in missing):
            missing = [gap for gap in missing if not gap.worktree]
            Spec.objects.filter(pk=spec.pk).update(digest="")
        _mark_gone(missing, intake.now)
    if defies_stop:
        running_on.report(spec, intake.now)
    spec.gaps.present().update(due_at=intake.now)
    history.touch(intake.project.pk)
    return spec


def _source_id(intake: Intake) -> int | None:
    return intake.source.pk if intake.source else None


def _take_loop(spec: Spec, facts: SpecFacts, intake: Intake) -> None:
    spec.gone_at, spec.title = None, facts.title or spec.title
    # With no index, what is known of the loop came from the agent's own reports.
    is_reported = intake.source and not facts.index_path and not spec.index_path
    if intake.source:
        spec.source, spec.worktree = intake.source, facts.worktree
        spec.committed_at = facts.committed_at or spec.committed_at
        spec.spec_path = facts.spec_path or ("" if facts.complete else spec.spec_path)
        spec.index_path = facts.index_path or ("" if facts.complete else spec.index_path)
    if is_reported or (facts.iteration is None and not facts.complete):
        return
    moved = facts.iteration != spec.iteration or (facts.index_path and not spec.last_activity_at)
    assign(
        spec,
        last_activity_at=facts.last_activity_at or (intake.now if moved else spec.last_activity_at),
        source_status=facts.loop_status[:255],
        source_termination=facts.termination_reason,
        iteration=facts.iteration,
        max_iterations=facts.max_iterations,
    )


def _begun_again(facts: SpecFacts, spec: Spec, intake: Intake) -> list[str]:
    """The phases whose iteration has gone down with later activity, which an old copy lacks."""
    counted = spec.gaps.present().exclude(phase_iteration=None)
    before = dict(counted.values_list("phase", "phase_iteration")) | {"spec": spec.iteration}
    after = {str(gap.phase): gap.iteration for gap in facts.gaps} | {"spec": facts.iteration}
    lower = [phase for phase, n in after.items() if n is not None and n < (before.get(phase) or 0)]
    theirs, ours = facts.last_activity_at, spec.last_activity_at
    if not lower or not intake.source:
        return lower
    if theirs and ours and theirs != ours and ours <= intake.now + CLOCK_TOLERANCE:
        return lower if theirs > ours else []
    # Where the times cannot tell, an id that has passed to another question does.
    asked = dict(spec.gaps.current().values_list("key", "question"))
    return lower if any(is_unrelated(asked.get(g.id, ""), g.question) for g in facts.gaps) else []


def _without_queue(facts: SpecFacts, spec: Spec) -> SpecFacts:
    """An index may be kept out of git, so a clone that lacks it speaks only for the markers."""
    queued = set(spec.gaps.exclude(phase=Gap.Phase.MARKER).values_list("key", flat=True))
    return replace(facts, complete=False, gaps=tuple(g for g in facts.gaps if g.id not in queued))


def _is_outdated(facts: SpecFacts, spec: Spec, intake: Intake) -> bool:
    """A tie goes to the clone, unless it is known to be behind or on another branch."""
    theirs, ours = facts.last_activity_at, spec.last_activity_at
    # A mistyped date in the future would otherwise outrank every later sync.
    if theirs and ours and theirs != ours and ours <= intake.now + CLOCK_TOLERANCE:
        return theirs < ours
    if facts.iteration is not None and facts.iteration != (spec.iteration or 0):
        return facts.iteration < (spec.iteration or 0)
    return not intake.believed


def _mark_gone(gaps: Sequence[Gap], now: datetime) -> None:
    present = [gap for gap in gaps if not gap.gone_at]
    Gap.objects.filter(pk__in=[gap.pk for gap in present]).update(gone_at=now, due_at=now)
    history.record_all([history.event(gap, "gone", now=now) for gap in present])
