"""What came of each consultation, kept current here and in the progress file."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from itertools import zip_longest
from typing import Any

import msgspec

from stalework.models import Consultation, Goal
from stalework.repository.edits import RecordAdvice
from stalework.repository.times import format_time
from stalework.rules.goals import ACHIEVED_STATUSES
from stalework.rules.measures import Measure, shortfall, without_unit
from stalework.services import history
from stalework.services.changes.queue import queue_change

Outcome = Consultation.Outcome
_KEPT = ("subsequent_iterations", "resolved", "value_after", "outcome")
_AGREED = {"agree": True, "partially_agree": False, "disagree": False}


def keep_current(goals: Sequence[Goal], *, now: datetime, by: object = history.PATROL) -> None:
    answered = _answered(goals)
    for goal in goals:
        _measure(goal, answered[goal.pk])
        if goal.source_id and goal.progress_path and not goal.gone_at:
            _send_to_file(goal, answered[goal.pk], by=by, now=now)


def retire_advice(goal: Goal) -> None:
    """The advice so far stops being guidance. It keeps the credit it earned, and gets no more."""
    consultations = _answered([goal])[goal.pk]
    _measure(goal, consultations)
    for each in filter(_is_in_force, consultations):
        each.retired = True
        each.outcome = "" if each.outcome == Outcome.PENDING else each.outcome
        each.save(update_fields=["retired", "outcome"])


def _answered(goals: Sequence[Goal]) -> dict[int | None, list[Consultation]]:
    answered = defaultdict(list)
    rows = Consultation.objects.filter(goal__in=goals, state=Consultation.State.ANSWERED)
    for consultation in rows.defer("prompt", "reply").order_by("iteration", "pk"):
        answered[consultation.goal_id].append(consultation)
    return answered


def _is_in_force(consultation: Consultation) -> bool:
    is_given = consultation.use == Consultation.Use.GIVEN or consultation.imported
    return is_given and not consultation.retired


def value_at(goal: Goal, iteration: int, *, after: int = -1) -> Measure | None:
    """The last value that was measured up to `iteration`."""
    measured = goal.iterations.filter(number__gt=after, number__lte=iteration, value__isnull=False)
    value: Measure | None = next((each.value for each in measured.reverse()[:1]), None)
    return value


def _measure(goal: Goal, consultations: list[Consultation]) -> None:
    """What was recorded when the goal was achieved is final, even if the goal is reopened."""
    consultations = [each for each in consultations if not each.resolved]
    before = [[getattr(each, name) for name in _KEPT] for each in consultations]
    for each in consultations:
        each.subsequent_iterations = max(0, goal.iteration - each.iteration)
        each.resolved = goal.status in ACHIEVED_STATUSES
    in_force = list(filter(_is_in_force, consultations))
    for each in in_force:
        if each.is_unread:
            each.outcome = Outcome.PENDING if goal.iteration == each.settled_iteration else ""
    used = sorted((each for each in in_force if not each.is_unread), key=_start)
    for each, following in zip_longest(used, used[1:]):
        _credit(goal, each, following)
    for each, old in zip(consultations, before, strict=True):
        if old != [getattr(each, name) for name in _KEPT]:
            each.save(update_fields=_KEPT)
            history.touch(goal.project_id)


def _start(consultation: Consultation) -> int:
    return consultation.advised_iteration or 0


def _credit(goal: Goal, consultation: Consultation, following: Consultation | None) -> None:
    """Advice gets the credit for what happened until the next advice took its place."""
    start, end = _start(consultation), _start(following) if following else goal.iteration
    after = value_at(goal, end, after=start)
    if after is None and value_at(goal, end) is None:
        # A progress file may measure only the goal, and not each of its iterations.
        after = following.value_before if following else goal.current
    consultation.value_after = after
    if consultation.resolved and not following:
        consultation.outcome = Outcome.ACHIEVED
    elif end <= start:
        consultation.outcome = Outcome.PENDING
    else:
        consultation.outcome = _movement(consultation.value_before, after, goal)


def _movement(before: Measure | None, after: Measure | None, goal: Goal) -> str:
    if before is not None and after is not None and without_unit(before) == without_unit(after):
        return Outcome.UNCHANGED
    better = goal.state().better
    was, now = shortfall(before, goal.target, better), shortfall(after, goal.target, better)
    if was is None or now is None:
        return Outcome.UNMEASURED
    if now == was:
        return Outcome.UNCHANGED
    return Outcome.CLOSER if now < was else Outcome.FARTHER


def _send_to_file(
    goal: Goal, consultations: list[Consultation], *, by: object, now: datetime
) -> None:
    """Entries that the loop wrote itself are its own, and are left alone."""
    keeps_them = not goal.gauge  # A loop's own files have room for the guidance alone.
    entries = tuple(_entry(each) for each in consultations if keeps_them and not each.imported)
    if not (entries or goal.guidance or goal.advice_digest):
        return
    content = msgspec.json.encode([entries, goal.guidance], order="sorted")
    digest = hashlib.blake2b(content, digest_size=16).hexdigest()
    if digest == goal.advice_digest:
        return
    goal.advice_digest = digest
    goal.save(update_fields=["advice_digest"])
    edit = RecordAdvice(
        at=now,
        by=str(by),
        goal=goal.key,
        progress_path=goal.progress_path,
        consultations=entries,
        guidance=goal.guidance,
    )
    queue_change(goal, edit, now=now, automatic=True)


def _entry(consultation: Consultation) -> dict[str, Any]:
    advice = consultation.advice or {}
    return {
        "triggered_at_iteration": consultation.iteration,
        "timestamp": format_time(consultation.requested_at),
        "diagnosis_agreed": _AGREED.get(advice.get("assessment", "")),
        "new_root_cause": advice.get("root_cause") or advice.get("diagnosis", ""),
        "recommended_approach": advice.get("approach", ""),
        "confidence": consultation.confidence,
        "subsequent_iterations": consultation.subsequent_iterations,
        "resolved": consultation.resolved,
    }
