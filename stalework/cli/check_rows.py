"""What `stalework check` says of each item. A row is also the item's JSON."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from stalework.repository import verdicts
from stalework.repository.snapshot import Kind, Snapshot
from stalework.rules.durations import format_duration
from stalework.rules.policy import Policy
from stalework.rules.verdict import DORMANT_AFTER, Level, Verdict
from stalework.rules.work import Work

Row = dict[str, Any]


def find_rows(
    snapshot: Snapshot, policy: Policy, now: datetime, *, everything: bool
) -> dict[str, list[Row]]:
    found = {
        "gaps": _gaps(snapshot, policy, now),
        "goals": _goals(snapshot, policy, now),
        "beads": _beads(snapshot, policy, now, everything),
    }
    return {
        kind: [row for row in rows if everything or row["level"] != Level.OK]
        for kind, rows in found.items()
    }


def _gaps(snapshot: Snapshot, policy: Policy, now: datetime) -> Iterator[Row]:
    formats = _formats(snapshot, "specs")
    for spec, gap, count, verdict in verdicts.gap_verdicts(snapshot, policy, now):
        is_new = formats[spec.id] != "specs" or bool(gap.worktree)
        since = verdict.since or spec.last_activity_at or spec.committed_at
        yield _row(gap.id, verdict, dormant=is_new and _is_long_ago(since, now)) | {
            "spec": spec.id,
            "stale_count": count,
            "title": gap.question,
            "status": gap.status,
            "format": formats[spec.id],
            **_proposal(verdict),
        }


def _goals(snapshot: Snapshot, policy: Policy, now: datetime) -> Iterator[Row]:
    formats = _formats(snapshot, "goals")
    for goal, pattern, verdict in verdicts.goal_verdicts(snapshot, policy, now):
        yield _row(goal.id, verdict, dormant=verdicts.is_dormant(goal, now)) | {
            "iteration": goal.iteration,
            "pattern": pattern or None,
            "title": goal.summary,
            "status": goal.status,
            "format": formats[goal.id],
            "value": verdicts.best_value(goal),
        }


def _beads(snapshot: Snapshot, policy: Policy, now: datetime, everything: bool) -> Iterator[Row]:
    """Longest idle first, and then those that cannot stall."""
    judged = sorted(verdicts.bead_verdicts(snapshot, policy, now), key=lambda each: each[1])
    if everything:
        seen = {bead.id for bead, _, _ in judged}
        others = (b for b in snapshot.items("beads") if b.is_work and b.id not in seen)
        judged += [(b, verdicts.bead_state(b).last_activity, Verdict()) for b in others]
    evidence = verdicts.bead_evidence(snapshot)
    for bead, active_at, verdict in judged:
        found = evidence[bead.id]
        is_new = not verdicts.bead_state(bead).is_in_progress(policy.patrol)
        yield _row(bead.id, verdict, dormant=is_new and _is_long_ago(verdict.since, now)) | {
            "stale_duration": format_duration(now - active_at),
            "assignee": bead.assignee,
            "title": bead.title,
            "status": bead.status,
            "work": found.work or Work.NONE,
            "work_known": found.work is not None,
            "commits": [commit.hash for commit in found.commits],
            "evidence": found.whereabouts(bead.started_at).words,
            **_proposal(verdict),
        }


def _row(key: str, verdict: Verdict, *, dormant: bool) -> Row:
    """`dormant` spares the exit status, so it is only for what 0.1.0 did not count as stale."""
    return {
        "id": key,
        "level": verdict.level.value,
        "escalate": verdict.escalate,
        "cause": verdict.cause or None,
        "reason": verdict.reason,
        "dormant": dormant and verdict.level is Level.STALE,
    }


def _proposal(verdict: Verdict) -> Row:
    proposal = verdict.proposal
    return {
        "suggestion": proposal and proposal.suggestion,
        "suggestion_reason": proposal and proposal.reason,
    }


def _is_long_ago(moment: datetime | None, now: datetime) -> bool:
    """Also if nothing says when it was, as in a shallow clone."""
    return moment is None or now - moment > DORMANT_AFTER


def _formats(snapshot: Snapshot, kind: Kind) -> dict[str, str]:
    """By id. Of two items with one id, the first is the one that is judged."""
    parts = (part for part in reversed(snapshot.parts) if part.kind == kind)
    return {item.id: part.format for part in parts for item in part.reading.items}
