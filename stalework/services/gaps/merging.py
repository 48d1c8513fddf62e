"""One gap's facts, laid under what reviewers decided about it."""

from collections.abc import Sequence
from datetime import datetime

from stalework.models import Attempt, Change, Gap, KnownGap
from stalework.repository.questions import is_same
from stalework.repository.snapshot import AcceptanceFacts, AttemptFacts, GapFacts
from stalework.repository.times import same_time
from stalework.rules.gaps import CLOSED_STATUSES, OPEN_STATUSES, standing_status
from stalework.rules.verdict import earliest, latest
from stalework.services import history
from stalework.services.batches import assign
from stalework.services.changes.queue import PROGRESS
from stalework.services.sources.intake import Intake

REVERTED = "The files showed it, and now have the gap open again. An older copy may have come back."


def store_gap(gap: Gap, facts: GapFacts, intake: Intake) -> None:
    is_new, now = gap.pk is None, intake.now
    if not is_new and _came_back(gap, facts):
        assign(gap, decided_status="", decided_over="", status=facts.status)
        history.record(gap, "came back", "Its source has opened it anew", now=now)
    if not is_new and gap.question and facts.question and not is_same(gap.question, facts.question):
        gap.version += 1
        history.record(gap, "reworded", f"It was: {gap.question}", now=now)
    # A gap that only its old block tells of has not been asked again.
    gap.from_earlier_run = gap.from_earlier_run and facts.phase == "marker"
    if _closed_again(gap, facts):
        gap.decided_over = ""
    if (shown_as := _closed_as(gap)) and intake.source and not intake.pushed:
        _follow_reversion(gap, facts, shown_as, now)
    _take_counting(gap, facts, None if is_new else gap.first_seen_at, now)
    assign(
        gap,
        source=intake.source or gap.source,
        gone_at=None,
        due_at=now,
        phase=facts.phase,
        question=facts.question or gap.question,
        priority=facts.priority,
        references=facts.references,
        why_open=facts.why_open,
        path=facts.path or gap.path,
        line=facts.line or gap.line,
        source_status=facts.status,
        phase_iteration=facts.iteration if facts.phase in ("plan", "tasks") else None,
    )
    if intake.source:
        assign(gap, worktree=facts.worktree, evidence=facts.evidence)
    attempts = [] if is_new else list(gap.attempts.all())
    accepted = (
        None if is_new else next((a for a in gap.acceptances.all() if not a.reopened_at), None)
    )
    gap.save()
    _take_attempts(gap, attempts, facts.attempts)
    _take_acceptance(gap, accepted, facts.acceptance or AcceptanceFacts(), now)


def _came_back(gap: Gap, facts: GapFacts) -> bool:
    """Whether it is open for a new reason, and not just in a file older than the decision."""
    if not gap.decided_status or facts.status not in OPEN_STATUSES:
        return False
    was_confirmed = gap.decided_status == gap.source_status == Gap.Status.RESOLVED
    return was_confirmed and (facts.iteration or 0) > (gap.decided_iteration or 0)


def _closed_again(gap: Gap, facts: GapFacts) -> bool:
    """Whether a source that had taken up a reopening has since closed the gap by itself."""
    was_confirmed = {gap.decided_status, gap.source_status} <= OPEN_STATUSES
    if not was_confirmed or facts.status != gap.decided_over:
        return False
    theirs, ours = facts.restarted_at, gap.restarted_at
    shows_reopening = bool(theirs and ours and (theirs > ours or same_time(theirs, ours)))
    return shows_reopening or (facts.iteration or 0) > (gap.decided_iteration or 0)


def _closed_as(gap: Gap) -> str:
    """The status by which the files show a decision that closes it. An answer closes a marker."""
    if gap.phase == Gap.Phase.MARKER and gap.decided_status == Gap.Status.CLARIFYING:
        return Gap.Status.RESOLVED
    return gap.decided_status if gap.decided_status in CLOSED_STATUSES else ""


def _follow_reversion(gap: Gap, facts: GapFacts, shown_as: str, now: datetime) -> None:
    """The decision stands, but its change is applied only while the files show it.

    It is not written again unasked, since the checkout may be on another branch for a while.
    """
    if (change := gap.change_set.decisions().order_by("pk").last()) is None:
        return
    was_shown = change.state == Change.State.APPLIED and gap.source_status == shown_as
    if was_shown and facts.status in OPEN_STATUSES:
        assign(change, state=Change.State.REFUSED, reason=REVERTED, reverted=True, written_at=None)
    elif change.reverted and facts.status == shown_as:
        assign(change, state=Change.State.APPLIED, reason="", reverted=False)
    else:
        return
    change.settled_at = now
    change.save(update_fields=PROGRESS)
    history.record(gap, f"change {change.state}", change.reason or str(change), now=now)


def _take_counting(gap: Gap, facts: GapFacts, seen_at: datetime | None, now: datetime) -> None:
    """The first sighting only moves back. A start that the source moved on is a restart."""
    counted_from = max(gap.first_iteration or 0, gap.restart_iteration or 0)
    restarts = [facts.restart_iteration, gap.restart_iteration]
    if gap.first_iteration is None:
        known = (facts.first_iteration, facts.iteration, gap.spec.iteration)
        gap.first_iteration = next((n for n in known if n is not None), None)
    elif facts.first_iteration is not None:
        if facts.first_iteration > gap.first_iteration:
            restarts.append(facts.first_iteration)
        gap.first_iteration = min(gap.first_iteration, facts.first_iteration)
    gap.restart_iteration = max((n for n in restarts if n is not None), default=None)
    restarted_at = latest(gap.restarted_at, facts.restarted_at)
    restarted = (gap.restart_iteration or 0) > counted_from or restarted_at != gap.restarted_at
    if restarted or gap.source_status in CLOSED_STATUSES:
        gap.status = facts.status
    gap.restarted_at = restarted_at
    gap.first_seen_at = earliest(seen_at, facts.first_seen_at) or now


def _take_attempts(gap: Gap, stored: list[Attempt], reported: Sequence[AttemptFacts]) -> None:
    for facts in reported:
        same = next((attempt for attempt in stored if _is_same(attempt, facts)), None)
        if same is None:
            stored.append(
                gap.attempts.create(
                    iteration=facts.iteration,
                    answer=facts.answer,
                    shortfall=facts.shortfall,
                    at=facts.at,
                )
            )
        elif facts.shortfall and assign(same, shortfall=facts.shortfall):
            same.save(update_fields=["shortfall"])


def _is_same(attempt: Attempt, facts: AttemptFacts) -> bool:
    """A reviewer's answer reads back from the file on one line."""
    iterations = {attempt.iteration, facts.iteration}
    same_turn = len(iterations) == 1 or None in iterations
    return same_turn and attempt.answer.split() == facts.answer.split()


def _take_acceptance(
    gap: Gap, accepted: KnownGap | None, facts: AcceptanceFacts, now: datetime
) -> None:
    status = standing_status(
        source=gap.source_status, decided=gap.decided_status, decided_over=gap.decided_over
    )
    if status == Gap.Status.KNOWN_GAP and not accepted:
        gap.acceptances.create(
            reason=facts.reason,
            decision=facts.decision,
            iteration=facts.iteration,
            at=facts.at or now,
        )
    elif status != Gap.Status.KNOWN_GAP and accepted:
        accepted.reopened_at = now
        accepted.save(update_fields=["reopened_at"])
