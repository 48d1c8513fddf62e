"""What the patrol does about gaps."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import Exists, OuterRef, prefetch_related_objects

from stalework.models import Gap, KnownGap, Project, Spec
from stalework.queries.gaps.edits import gap_edit, spec_edit
from stalework.queries.gaps.loops import refinement
from stalework.repository.edits import FlagGaps, RefineQuestion
from stalework.rules.causes import Cause
from stalework.rules.gaps import OPEN_STATUSES
from stalework.rules.verdict import Level
from stalework.services import consultations
from stalework.services.changes.queue import queue_change
from stalework.services.escalations.ledger import reconcile
from stalework.services.escalations.review import each_due
from stalework.services.gaps.decisions import reopen
from stalework.services.gaps.verdicts import judge_gaps
from stalework.services.history import PATROL
from stalework.services.refusals import lock_project


def sweep_gaps(project: Project, now: datetime) -> int:
    reopen_due_reviews(project, now=now)
    return each_due(project, project.gaps.all(), _sweep, now)


def _sweep(project: Project, gaps: list[Gap], now: datetime) -> None:
    reconcile(judge_gaps(project, gaps, now=now), now=now)
    after_review(project, gaps, now=now)


def reopen_due_reviews(project: Project, *, now: datetime) -> None:
    """Reopen the known gaps whose review date has come, and put them before a reviewer."""
    # Given a join, SQLite would walk all of the project's gaps.
    accepted = project.gaps.present().filter(pk=OuterRef("gap"), status=Gap.Status.KNOWN_GAP)
    due = KnownGap.objects.standing().filter(Exists(accepted), review_on__lte=now.date())
    if not due.exists():
        return
    with transaction.atomic():
        lock_project(project.pk)
        for known in due:
            note = f"Its review date, {known.review_on}, has come."
            reopen([known.gap], note=note, escalate=True, by=PATROL, now=now)


def after_review(project: Project, gaps: Sequence[Gap], *, now: datetime) -> None:
    """Refine the questions at the warning level, and keep the index's lists current."""
    if not gaps:
        return
    warned = [gap for gap in gaps if gap.level == Level.WARNING and gap.status in OPEN_STATUSES]
    warned = [gap for gap in warned if gap.cause != Cause.SETTLED]
    over = [gap for gap in gaps if gap.has_ended]
    with transaction.atomic():
        lock_project(project.pk)
        consultations.cancel_obsolete(over, now=now)
        _ask_for_suggestions([gap for gap in warned if gap.warned_at is None], now)
        if project.write_back:
            _refine([gap for gap in warned if gap.refined_count != gap.stale_count], now)
            _flag({gap.spec_id for gap in gaps}, now)


def _ask_for_suggestions(gaps: list[Gap], now: datetime) -> None:
    for gap in gaps:
        gap.warned_at = now
        consultations.request_suggestions(gap, now=now)
    Gap.objects.bulk_update(gaps, ["warned_at"])


def _refine(gaps: list[Gap], now: datetime) -> None:
    prefetch_related_objects(gaps, "project", "spec__source", "attempts")
    for gap in gaps:
        refined = refinement(gap)
        if refined and gap.source_id and gap.spec.spec_path and gap.spec.takes(RefineQuestion):
            edit = gap_edit(
                RefineQuestion,
                gap,
                by=PATROL,
                now=now,
                attempt=refined.attempt,
                of=refined.of,
                previous_answer=refined.previous_answer,
                shortfall=refined.shortfall,
                suggestions=refined.suggestions,
            )
            queue_change(gap, edit, now=now, automatic=True)
        gap.refined_count = gap.stale_count
    Gap.objects.bulk_update(gaps, ["refined_count"])


def _flag(spec_ids: set[int], now: datetime) -> None:
    specs = Spec.objects.present().filter(pk__in=spec_ids, source__isnull=False)
    specs = specs.exclude(index_path="")
    stalled = (
        Gap.objects.present()
        .filter(spec__in=specs, source__isnull=False)
        .flagged()
        .exclude(phase=Gap.Phase.MARKER)
    )
    lists: dict[int, dict[str, list[str]]] = defaultdict(dict)
    for spec_id, level, key in sorted(stalled.values_list("spec", "level", "key")):
        lists[spec_id].setdefault(level, []).append(key)
    for spec in specs.select_related("source"):
        if spec.flagged != (flagged := lists[spec.pk]) and spec.takes(FlagGaps):
            spec.flagged = flagged
            spec.save(update_fields=["flagged"])
            named = {level: tuple(flagged.get(level, ())) for level in ("stale", "warning")}
            edit = spec_edit(FlagGaps, spec, by=PATROL, now=now, iteration=spec.iteration, **named)
            queue_change(spec, edit, now=now, automatic=True)
