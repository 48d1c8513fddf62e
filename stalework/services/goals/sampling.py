"""Loops whose files show only how things stand. Each read adds to what is known of them."""

from datetime import datetime

import msgspec
from django.db.models import Q

from stalework.models import Change, Gap, Goal, Spec
from stalework.repository.snapshot import GoalFacts, IterationFacts
from stalework.rules.measures import Gauge
from stalework.rules.silence import longest_silence
from stalework.services import history
from stalework.services.batches import assign
from stalework.services.changes.queue import settle

_SET_ASIDE = "~"
"""Joins the id of an earlier run to its row's number."""
_UNSENT = "unsent"
"""The digest of no advice, so that the file is brought into line with the guidance."""


def is_another_run(goal: Goal, facts: GoalFacts) -> bool:
    """A list can lose a tick, but a loop's own count falls only when it starts again."""
    if not (goal.gauge and facts.gauge and goal.iteration):
        return False
    has_fallen = facts.gauge != Gauge.ITEMS and facts.iteration < goal.iteration
    return has_fallen or (facts.edition, facts.gauge) != (goal.edition, goal.gauge)


def start_afresh(goal: Goal, facts: GoalFacts, now: datetime) -> Goal:
    """The earlier run keeps its history under another id. A change of branch may bring it back."""
    key, prefix = goal.key, f"{goal.key[:230]}{_SET_ASIDE}"
    for change in goal.change_set.pending():
        settle(change, Change.State.CANCELLED, "Another run has begun in its file", now=now)
    history.record(goal, "gone", "Another run has begun in its file.", now=now)
    assign(goal, key=f"{prefix}{goal.pk}", gone_at=goal.gone_at or now, due_at=now, digest="")
    goal.save()
    same = Q(edition=facts.edition, gauge=facts.gauge, iteration__lte=facts.iteration)
    earlier = goal.project.goals.filter(same, key__startswith=prefix).exclude(edition=goal.edition)
    fresh = earlier.order_by("pk").last() or Goal(project=goal.project)
    fresh.key = key
    return fresh


def take_sample(goal: Goal, facts: GoalFacts, now: datetime) -> GoalFacts:
    """Move the goal on, and complete the facts with what earlier reads showed."""
    is_new = not goal.pk or not goal.gauge
    has_moved = not is_new and facts.iteration > goal.iteration
    times = dict(goal.iterations.exclude(at=None).values_list("number", "at")) if goal.pk else {}
    at = facts.last_iteration_at or (now if has_moved else goal.last_iteration_at)
    if facts.gauge == Gauge.ITEMS and not has_moved and _has_run_on(goal, facts):
        at = goal.last_iteration_at
    progress = facts.progress_iteration
    if facts.progress_mark and goal.progress_mark:
        progress = (
            facts.iteration
            if _has_progressed(goal, facts.progress_mark)
            else goal.progress_iteration
        )
    _notice_writes(goal, facts)
    if goal.pk:
        goal.iterations.filter(number__gt=facts.iteration).delete()
    assign(
        goal,
        iteration=facts.iteration,
        restart_iteration=min(goal.restart_iteration, facts.iteration),
        last_iteration_at=at,
        running_at=facts.running_at,
        progress_iteration=progress,
        progress_mark=facts.progress_mark[:32],
        edition_seen_at=goal.edition_seen_at or now,
        current=facts.iteration - progress if facts.gauge == Gauge.CHANGES else facts.current,
    )
    iterations = facts.iterations
    if facts.gauge in (Gauge.CHANGES, Gauge.TICKS) and facts.iteration:
        iterations = _samples(goal, facts)
    times.setdefault(facts.iteration, at)
    timed = (msgspec.structs.replace(it, at=it.at or times.get(it.number)) for it in iterations)
    return msgspec.structs.replace(facts, iterations=tuple(timed))


def _has_progressed(goal: Goal, mark: str) -> bool:
    """Where only documents have changed, what Stalework wrote into a spec may be all there is."""
    if mark.rpartition(".")[2] != goal.progress_mark.rpartition(".")[2]:
        return True
    if mark == goal.progress_mark:
        return False
    since = goal.last_iteration_at or goal.edition_seen_at
    written = Q(written_at__gte=since) | Q(state=Change.State.APPLIED, settled_at__gte=since)
    return not goal.project.changes.filter(written, kind__in=(Gap.kind, Spec.kind)).exists()


def _has_run_on(goal: Goal, facts: GoalFacts) -> bool:
    """Time in which the loop stood still is not held against it when it is started again."""
    if not (goal.running_at and facts.running_at):
        return False
    limit = longest_silence(goal.state().times, goal.project.policy.goals)
    return facts.running_at - goal.running_at <= limit


def _notice_writes(goal: Goal, facts: GoalFacts) -> None:
    if goal.deferred_at and goal.can_stop and not facts.can_stop:
        goal.deferred_iteration = facts.iteration  # It was told only now, and ends with this one.
    # The loop replaces its file without a lock, which may undo what was written a moment before.
    is_lost = goal.guidance and goal.guidance_read_iteration == goal.iteration
    is_left_over = not goal.pk or goal.gone_at
    if is_left_over if facts.has_advice else is_lost:
        goal.advice_digest = _UNSENT


def _samples(goal: Goal, facts: GoalFacts) -> tuple[IterationFacts, ...]:
    """The iteration under way, and the one that the loop last gave an account of."""
    told = {each.number: each.approach for each in facts.iterations}
    values = dict(goal.iterations.values_list("number", "value")) if goal.pk else {}
    values[facts.iteration] = goal.current
    return tuple(
        IterationFacts(number=number, value=values.get(number), approach=told.get(number, ""))
        for number in sorted({*told, facts.iteration})
    )
