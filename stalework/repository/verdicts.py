"""The rules applied to a snapshot, with no memory of earlier ones."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from functools import partial

from stalework.repository.snapshot import (
    BeadFacts,
    Comment,
    GapFacts,
    GoalFacts,
    Snapshot,
    SpecFacts,
)
from stalework.repository.work.evidence import Evidence, signed
from stalework.rules.bead_proposals import conclude
from stalework.rules.beads import DONE, FINISHED_STATUSES, WIP, BeadState, judge_bead
from stalework.rules.gaps import GapState, judge_gap
from stalework.rules.goals import GoalState, judge_goal
from stalework.rules.liveness import Holder, Signs, assess
from stalework.rules.measures import Measure, read_measure, shortfall
from stalework.rules.policy import PatrolPolicy, Policy
from stalework.rules.recovery import Plan, Situation
from stalework.rules.relations import Node, relate
from stalework.rules.unattended import HUMAN
from stalework.rules.verdict import DORMANT_AFTER, Verdict, latest


def gap_verdicts(
    snapshot: Snapshot, policy: Policy, now: datetime
) -> Iterator[tuple[SpecFacts, GapFacts, int, Verdict]]:
    """Each gap, with its spec and its stale count."""
    for spec in snapshot.items("specs"):
        for gap in spec.gaps:
            state = GapState.in_phase(
                gap.phase,
                status=gap.status,
                priority=gap.priority,
                iteration=gap.iteration,
                spec_iteration=spec.iteration,
                max_iterations=spec.max_iterations,
                first_iteration=gap.first_iteration,
                first_seen_at=gap.first_seen_at,
                loop_activity_at=spec.last_activity_at,
                restart_iteration=gap.restart_iteration,
                restarted_at=gap.restarted_at,
                evidence=gap.evidence,
            )
            yield spec, gap, state.stale_count, judge_gap(state, policy.gaps, now)


def goal_verdicts(
    snapshot: Snapshot, policy: Policy, now: datetime
) -> Iterator[tuple[GoalFacts, str, Verdict]]:
    """Each goal, with its pattern."""
    for goal in snapshot.items("goals"):
        state = GoalState.after(
            goal.iterations,
            status=goal.status,
            iteration=goal.iteration,
            target=goal.target,
            direction=goal.direction,
            current=goal.current,
            unmet=goal.unmet,
            blockers=goal.blockers,
            checkpoint=goal.checkpoint,
            last_iteration_at=goal.last_iteration_at,
            running_at=goal.running_at,
            gauge=goal.gauge,
            progress_iteration=goal.progress_iteration,
        )
        yield goal, state.pattern, judge_goal(state, policy.goals, now)


def best_value(goal: GoalFacts) -> Measure | None:
    """The best value so far. Of a list, how many items are still open."""
    if goal.gauge:
        return goal.current
    state = GoalState.after(goal.iterations, target=goal.target, direction=goal.direction)
    values = [each for each in (*state.values, read_measure(goal.current)) if each is not None]
    short = {value: shortfall(value, None, state.better) for value in values}
    ranked = [value for value in values if short[value] is not None]
    return min(ranked, key=lambda value: short[value] or 0, default=values[-1] if values else None)


def is_dormant(goal: GoalFacts, now: datetime) -> bool:
    """A loop's own file that is not known to have changed lately. It must not fail a `check`."""
    changed_at = latest(goal.last_iteration_at, goal.running_at)
    return bool(goal.gauge) and (changed_at is None or now - changed_at > DORMANT_AFTER)


def bead_verdicts(
    snapshot: Snapshot, policy: Policy, now: datetime
) -> Iterator[tuple[BeadFacts, datetime, Verdict]]:
    """Each bead that can stall, with its last activity."""
    beads, patrol, evidence = snapshot.items("beads"), policy.patrol, bead_evidence(snapshot)
    watched = [bead for bead in beads if can_stall(bead, patrol)]
    commits = {id_: each.committed_at(now) for id_, each in evidence.items()}
    nodes = (
        Node.of(
            b.id,
            "closed" if b.category == DONE else b.status,
            b.updated_at,
            b.commented_at,
            b.parents,
            b.blockers,
            commits.get(b.id),
        )
        for b in beads
    )
    relations = relate(nodes, (bead.id for bead in watched), now)
    for bead in watched:
        related = relations[bead.id]
        state = replace(
            bead_state(bead),
            descendant_activity_at=related.descendant_activity_at,
            blocked_by=related.blocked_by,
            unblocked_at=related.unblocked_at,
            has_open_children=related.has_open_children,
            committed_at=commits.get(bead.id),
            whereabouts=evidence[bead.id].whereabouts(bead.started_at),
            last_words=partial(
                last_words, bead.comments, bead.commented_at, bead.notes, bead.description
            ),
        )
        holder, plan = Holder(name=bead.assignee), Plan(judge_bead(state, patrol, now))
        lease = Signs(lease_expires_at=bead.lease_expires_at, lease_renewed_at=bead.heartbeat_at)
        liveness = assess(holder, lease, patrol, now)
        plan = conclude(plan, state, holder, liveness, Situation(), patrol, now)
        yield bead, state.last_activity, plan.verdict


def bead_evidence(snapshot: Snapshot) -> Mapping[str, Evidence]:
    """By id. Of a bead that was not looked for, `work` is None and there are no `commits`."""
    found: dict[str, Evidence] = defaultdict(Evidence)
    if survey := snapshot.work:
        found |= {each.bead: Evidence([signed(each, survey)]) for each in survey.sightings or ()}
    return found


def can_stall(bead: BeadFacts, policy: PatrolPolicy) -> bool:
    """As far as the bead itself shows. An open one can also have lost its assignee."""
    if bead.status in policy.active or bead.category == WIP or bead.defer_until:
        return bead.is_work
    if not bead.is_work or bead.status in FINISHED_STATUSES:
        return False
    return bead.status == "blocked" or HUMAN in map(str.lower, bead.labels)


def last_words(
    comments: Iterable[Comment], commented_at: datetime | None, notes: str, description: str
) -> str:
    """What its agent wrote last. Stalework's own comments leave `commented_at` as it was."""
    theirs = (comment.text for comment in comments if comment.at == commented_at)
    return next(theirs, "") or notes.strip().rpartition("\n\n")[2] or description


def bead_state(bead: BeadFacts) -> BeadState:
    """What the bead says of itself. A replay judges each committed version by this."""
    return BeadState(
        status=bead.status,
        category=bead.category,
        is_work=bead.is_work,
        issue_type=bead.issue_type,
        labels=bead.labels,
        defer_until=bead.defer_until,
        created_at=bead.created_at,
        updated_at=bead.updated_at,
        commented_at=bead.commented_at,
    )
