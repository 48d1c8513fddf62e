"""The rules applied to a snapshot, with no memory of earlier ones."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from stalework.repository.snapshot import BeadFacts, GapFacts, GoalFacts, Snapshot, SpecFacts
from stalework.rules.beads import WIP, BeadState, judge_bead
from stalework.rules.gaps import GapState, judge_gap
from stalework.rules.goals import GoalState, judge_goal
from stalework.rules.measures import Measure, read_measure, shortfall
from stalework.rules.policy import Policy
from stalework.rules.relations import Node, relate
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
    """Each bead that is in progress or has a deferral, with its last activity."""
    beads, statuses = snapshot.items("beads"), policy.patrol.active
    active = [
        bead
        for bead in beads
        if bead.is_work and (bead.status in statuses or bead.category == WIP or bead.defer_until)
    ]
    nodes = (Node.of(b.id, b.status, b.updated_at, b.commented_at, b.parents, ()) for b in beads)
    relations = relate(nodes, (bead.id for bead in active), now)
    for bead in active:
        below = relations[bead.id].descendant_activity_at
        state = replace(bead_state(bead), descendant_activity_at=below)
        yield bead, state.last_activity, judge_bead(state, policy.patrol, now)


def bead_state(bead: BeadFacts) -> BeadState:
    """What the bead says of itself. A replay judges each committed version by this."""
    return BeadState(
        status=bead.status,
        category=bead.category,
        is_work=bead.is_work,
        defer_until=bead.defer_until,
        created_at=bead.created_at,
        updated_at=bead.updated_at,
        commented_at=bead.commented_at,
    )
