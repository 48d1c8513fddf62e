"""What a loop tells Stalework about its iteration and its gaps, when it does not use files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import msgspec
from django.db import transaction
from msgspec.structs import replace

from stalework.models import Gap, Project, Spec
from stalework.repository.markdown import fold
from stalework.repository.questions import is_same, is_unrelated
from stalework.repository.snapshot import AttemptFacts, GapFacts, Priority, SpecFacts
from stalework.rules.gaps import ENDED_LOOPS
from stalework.services.gaps import identity
from stalework.services.gaps.ingest import store_specs
from stalework.services.gaps.verdicts import review_gaps
from stalework.services.refusals import lock_project

USUAL_MAX_ITERATIONS = 10
LONGEST_DELAY = timedelta(hours=1)
"""No report is held up for longer, so a lower iteration after that is a new run of the loop."""

Namesakes = Mapping[str, Sequence[Gap]]


@dataclass(frozen=True, kw_only=True)
class GapReport:
    """What is left out stays as it was, save for the status."""

    id: str
    status: str = "pending"
    question: str | None = None
    priority: Priority | None = None
    first_seen_iteration: int | None = None
    references: str | None = None
    why_open: str | None = None
    attempts: Sequence[AttemptFacts] = ()
    last_answer: str | None = None


@dataclass(frozen=True, kw_only=True)
class LoopReport:
    iteration: int
    max_iterations: int | None = None
    title: str | None = None
    loop_status: str | None = None
    termination_reason: str | None = None
    gaps: Sequence[GapReport] | None = None
    """The whole queue. None says nothing about it."""


@transaction.atomic
def report_loop(
    project: Project, *, key: str, report: LoopReport, now: datetime
) -> tuple[Spec, list[str]]:
    """Store and judge a report. Returns the spec, and a notice for each part that was not taken."""
    lock_project(project.pk)
    spec, _ = project.specs.get_or_create(key=key)
    stored = identity.by_id(spec)
    went_back = report.iteration < (spec.iteration or 0)
    if went_back and not _is_new_run(report, spec, stored, now):
        notice = (
            f"The loop is already at iteration {spec.iteration}, "
            "so only new gaps and answers were taken from this report."
        )
        return _store(project, _late_news(report, spec, stored), now=now, prune=False), [notice]
    gaps, notices = [], []
    for said in report.gaps or ():
        namesakes = stored.pop(said.id, [])
        for each in namesakes if went_back else ():
            each.first_iteration, each.from_earlier_run = None, True
        gap = _meant(said, namesakes) or Gap(key=said.id)
        if spec.index_path and namesakes and namesakes[-1].source_id and gap is not namesakes[-1]:
            notices.append(f"{said.id} asks another question in {spec.index_path}. Save it there.")
            gaps.append(_as_stored(namesakes[-1]))
            continue
        if not gap.pk and namesakes and _only_retitles(said, namesakes[-1]):
            gap = namesakes[-1]
            notices.append(f"{said.id} is a known gap, and keeps its question. Use a new id.")
        gaps.append(_believed(said, gap, report.iteration))
        if said.status == Gap.Status.KNOWN_GAP != gap.status:
            notices.append(f"{said.id} is not a known gap: only a reviewer can accept one.")
    omitted = [gap for *_, gap in stored.values() if _outlives_omission(gap)]
    gaps += map(_as_stored, omitted)
    facts = SpecFacts(
        id=key,
        title=report.title or "",
        loop_status=report.loop_status or "clarifying",
        termination_reason=report.termination_reason or "",
        iteration=report.iteration,
        max_iterations=report.max_iterations or spec.max_iterations or USUAL_MAX_ITERATIONS,
        last_activity_at=now if went_back else None,
        gaps=tuple(gaps),
    )
    spec = _store(project, facts, now=now, prune=report.gaps is not None)
    unasked = [gap.pk for gap in omitted if went_back or gap.from_earlier_run]
    spec.gaps.filter(pk__in=unasked).update(from_earlier_run=True)
    return spec, notices


def _store(project: Project, facts: SpecFacts, *, now: datetime, prune: bool) -> Spec:
    (spec,) = store_specs(project, [facts], now=now, prune=prune)
    review_gaps(list(spec.gaps.filter(due_at__lte=now)), now=now)
    return spec


def _meant(said: GapReport, namesakes: Sequence[Gap]) -> Gap | None:
    if not namesakes:
        return None
    current = _as_stored(namesakes[-1])
    references = current.references if said.references is None else said.references
    facts = replace(current, question=said.question or "", references=references, status="pending")
    return identity.meant(namesakes, facts)


def _only_retitles(said: GapReport, gap: Gap) -> bool:
    """Unlike a file, a loop that reports can be told that an accepted gap is not its to reword."""
    is_alike = said.priority in (None, gap.priority) and said.references in (None, gap.references)
    return (
        is_alike
        and gap.status == Gap.Status.KNOWN_GAP
        and not (gap.from_earlier_run or gap.gone_at)
    )


def _is_new_run(report: LoopReport, spec: Spec, stored: Namesakes, now: datetime) -> bool:
    """Whether a lower iteration means that the loop began again. An index says so by itself."""
    if spec.index_path:
        return False
    active_at = spec.last_activity_at
    if active_at is None or now - active_at > LONGEST_DELAY:
        return True
    if any(_reuses_id(said, stored.get(said.id, []), report) for said in report.gaps or ()):
        return True
    was_resumed = bool(spec.resumed_at and spec.resumed_at >= active_at)
    return report.iteration <= 1 and (
        spec.loop_status in ENDED_LOOPS or spec.is_told_to_stop or was_resumed
    )


def _reuses_id(said: GapReport, namesakes: Sequence[Gap], report: LoopReport) -> bool:
    """A report that was only held up asks what the run has asked, in much the same words."""
    if not said.question or not namesakes or not (asked := namesakes[-1].question):
        return False
    if is_same(asked, said.question):
        return False
    is_first = report.iteration <= 1 and namesakes[-1].is_closed
    return is_first or is_unrelated(asked, said.question)


def _late_news(report: LoopReport, spec: Spec, stored: Namesakes) -> SpecFacts:
    """The loop as it stands, with the gaps and answers that only an overtaken report knows."""
    gaps = []
    for said in report.gaps or ():
        if said.id not in stored:
            gaps.append(_believed(said, Gap(key=said.id), spec.iteration or 0))
        elif (gap := _meant(said, stored[said.id])) and not gap.has_ended:
            attempts = tuple(_attempts(said, gap, report.iteration))
            gaps.append(replace(_as_stored(gap), attempts=attempts))
    return SpecFacts(
        id=spec.key,
        loop_status=spec.source_status,
        termination_reason=spec.source_termination,
        iteration=spec.iteration,
        max_iterations=spec.max_iterations,
        gaps=tuple(gaps),
    )


def _believed(said: GapReport, gap: Gap, iteration: int) -> GapFacts:
    """A loop cannot accept a gap, reword an accepted one, or restart a count."""
    facts = _as_stored(gap)
    if gap.status == Gap.Status.KNOWN_GAP:
        return facts
    starts = [n for n in (said.first_seen_iteration, gap.first_iteration) if n is not None]
    return replace(
        facts,
        status=facts.status if said.status == Gap.Status.KNOWN_GAP else said.status,
        question=said.question or facts.question,
        priority=said.priority or facts.priority,
        references=facts.references if said.references is None else said.references,
        why_open=facts.why_open if said.why_open is None else said.why_open,
        iteration=iteration if gap.phase_iteration is None else gap.phase_iteration,
        first_iteration=min(starts, default=None),
        attempts=tuple(_attempts(said, gap, iteration)),
    )


def _attempts(said: GapReport, gap: Gap, iteration: int) -> list[AttemptFacts]:
    """An answer that is news belongs to this iteration, unless the report names another."""
    known = [fold(attempt.answer) for attempt in gap.attempts.all()] if gap.pk else []
    attempts = [
        replace(attempt, iteration=iteration)
        if known and attempt.iteration is None and fold(attempt.answer) not in known
        else attempt
        for attempt in said.attempts
    ]
    known += [fold(attempt.answer) for attempt in attempts]
    if said.last_answer and fold(said.last_answer) not in known:
        shortfall = said.why_open or ""
        attempts.append(
            AttemptFacts(iteration=iteration, answer=said.last_answer, shortfall=shortfall)
        )
    return attempts


def _outlives_omission(gap: Gap) -> bool:
    """A loop drops what was accepted, and may not know yet that a reviewer has reopened it."""
    reopened = (
        gap.decided_status in (Gap.Status.PENDING, Gap.Status.ESCALATED) and not gap.is_closed
    )
    return not gap.gone_at and not gap.source_id and (gap.status == "known_gap" or reopened)


def _as_stored(gap: Gap) -> GapFacts:
    kept = {
        "id": gap.key,
        "phase": str(gap.phase),
        "question": gap.question,
        "priority": str(gap.priority),
        "status": str(gap.source_status),
        "references": gap.references,
        "why_open": gap.why_open,
        "iteration": gap.phase_iteration,
    }
    return msgspec.convert(kept, GapFacts)
