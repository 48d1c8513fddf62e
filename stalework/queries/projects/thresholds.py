"""What a threshold would do to today's work, before it is saved."""

from collections.abc import Sequence
from dataclasses import fields
from datetime import datetime

from stalework.models import Bead, Project
from stalework.rules.beads import BeadState, judge_bead
from stalework.rules.gaps import judge_gap
from stalework.rules.goals import judge_goal
from stalework.rules.policy import SETTINGS, Policy
from stalework.rules.verdict import Level, Verdict, counted


def _count_beads(project: Project, policies: Sequence[Policy], now: datetime) -> list[int]:
    """By idle time alone, which for a pushed source is known only up to its last sync."""
    known_until = dict(project.sources.pushed().values_list("pk", "read_at"))
    names = [field.name for field in fields(BeadState)]
    beads = [
        (BeadState(**dict(zip(names, row, strict=True))), known_until.get(source) or now)
        for source, *row in Bead.objects.in_progress(project).values_list("source", *names)
    ]
    return [_stale([judge_bead(bead, each.patrol, at) for bead, at in beads]) for each in policies]


def _count_gaps(project: Project, policies: Sequence[Policy], now: datetime) -> list[int]:
    gaps = project.gaps.open().select_related("spec")
    states = [gap.state() for gap in gaps]
    return [_stale([judge_gap(state, each.gaps, now) for state in states]) for each in policies]


def _count_goals(project: Project, policies: Sequence[Policy], now: datetime) -> list[int]:
    goals = project.goals.present()
    states = [goal.state() for goal in goals.prefetch_related("iterations")]
    return [_stale([judge_goal(state, each.goals, now) for state in states]) for each in policies]


def _stale(verdicts: Sequence[Verdict]) -> int:
    return sum(verdict.level is Level.STALE for verdict in verdicts)


PREVIEWS = {
    "patrol.stale_threshold": ("bead", "stale", _count_beads),
    "gaps.stale_threshold": ("gap", "stale", _count_gaps),
    "goals.stuck_threshold": ("goal", "stuck", _count_goals),
}
"""For each key: what it judges, the word for the verdict, and how many get it under a policy."""


def preview_threshold(project: Project, *, key: str, typed: str, now: datetime) -> str:
    """One sentence on the effect of the value `typed`. Raises ValueError if it is not valid."""
    setting, (noun, stale, count) = SETTINGS[key], PREVIEWS[key]
    proposed = project.policy.overridden({key: typed.strip() or setting.written(Policy())})
    old, new = setting.written(project.policy), setting.written(proposed)
    today, then = count(project, [project.policy, proposed], now)
    if old == new:
        return f"At {old}, {counted(today, noun)} {'is' if today == 1 else 'are'} {stale} today."
    change = f"At {new} instead of {old}"
    if then > today:
        return f"{change}, {counted(then, noun)} would be {stale}, up from today's {today}."
    if not today:
        return f"{change}, no {noun} would be {stale}, as today."
    return f"{change}, {then} of today's {today} would be {stale}."
