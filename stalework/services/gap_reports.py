"""What a loop tells Stalework about its iteration and its gaps, when it does not use files."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import msgspec
from django.db import transaction
from msgspec.structs import replace

from stalework.models import Gap, Project, Spec
from stalework.repository.snapshot import AttemptFacts, GapFacts, SpecFacts
from stalework.repository.specs.cells import Priority
from stalework.repository.specs.inline import fold
from stalework.services.ingest.specs import store_specs
from stalework.services.refusals import lock_project
from stalework.services.review import review

USUAL_MAX_ITERATIONS = 10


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
    stored = {gap.key: gap for gap in spec.gaps.prefetch_related("attempts")}
    gaps, notices = [], []
    for said in report.gaps or ():
        gap = stored.pop(said.id, None) or Gap(key=said.id)
        gaps.append(_believed(said, gap, report.iteration))
        if said.status == Gap.Status.KNOWN_GAP != gap.status:
            notices.append(f"{said.id} is not a known gap: only a reviewer can accept one.")
    gaps += [_as_stored(gap) for gap in stored.values() if _outlives_omission(gap)]
    facts = SpecFacts(
        id=key,
        title=report.title or "",
        loop_status=report.loop_status or "clarifying",
        termination_reason=report.termination_reason or "",
        iteration=report.iteration,
        max_iterations=report.max_iterations or spec.max_iterations or USUAL_MAX_ITERATIONS,
        gaps=tuple(gaps),
    )
    # A report that was overtaken does not know the gaps that were found since.
    prune = report.gaps is not None and report.iteration >= (spec.iteration or 0)
    (spec,) = store_specs(project, [facts], now=now, prune=prune)
    review(list(spec.gaps.filter(due_at__lte=now)), now=now)
    return spec, notices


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
