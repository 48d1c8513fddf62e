"""What a setting would do to today's work, before it is saved."""

from collections.abc import Callable
from copy import copy
from datetime import datetime

from django.db.models import Max, Q
from django.utils.text import Truncator

from stalework.models import Bead, Escalation, Project
from stalework.queries.agents.roster import Roster
from stalework.queries.goals import ladder_step
from stalework.queries.runs.staffing import judge_staffing
from stalework.rules.beads import judge_bead
from stalework.rules.causes import Cause
from stalework.rules.gaps import judge_gap
from stalework.rules.goals import judge_goal
from stalework.rules.policy import SETTINGS, Policy
from stalework.rules.run_states import ENDED
from stalework.rules.run_verdicts import judge_run
from stalework.rules.verdict import Level, Severity, counted

Figures = dict[tuple[str, str], int]
"""How many of each noun are in each state. The first is given when none differs."""


def _beads(project: Project, stored: Policy, now: datetime) -> Figures:
    beads = list(Bead.objects.in_progress(project).defer("description", "comments"))
    roster = Roster(project, (bead.assignee for bead in beads), now)
    plans = [roster.plan(bead) for bead in beads]
    stale = [bead for bead, p in zip(beads, plans, strict=True) if p.verdict.level is Level.STALE]
    idle = [judge_bead(bead.state(), project.policy.patrol, now).cause for bead in stale]
    return {
        ("bead", "stale"): len(stale),
        ("bead", "escalated"): sum(plan.verdict.escalate for plan in plans),
        ("bead", "abandoned"): idle.count(Cause.ABANDONED),
        ("bead", "due for a ping"): sum(plan.ping for plan in plans),
        ("bead", "reassigned automatically"): sum(plan.reassign for plan in plans),
    }


def _gaps(project: Project, stored: Policy, now: datetime) -> Figures:
    gaps = project.gaps.open().select_related("spec")
    levels = [judge_gap(gap.state(), project.policy.gaps, now).level for gap in gaps]
    return {
        ("gap", "stale"): levels.count(Level.STALE),
        ("gap", "at warning"): levels.count(Level.WARNING),
    }


def _goals(project: Project, stored: Policy, now: datetime) -> Figures:
    goals = project.goals.present().prefetch_related("iterations", "consultations", "reporter")
    levels = [judge_goal(goal.state(), project.policy.goals, now).level for goal in goals]
    steps = [ladder_step(goal, now).action for goal in goals]
    return {
        ("goal", "stuck"): levels.count(Level.STALE),
        ("goal", "due for a consultation"): steps.count("consult"),
        ("goal", "due for re-discovery"): steps.count("rediscover"),
    }


def _alerts(project: Project, stored: Policy, now: datetime) -> Figures:
    policy = project.policy.alerts
    reminded = project.escalations.open().filter(
        severity__lt=Severity.LOW, reminders__lt=policy.max_reminders
    )
    told = reminded.alias(told_at=Max("alerts__addressed_at"))
    acknowledged = project.escalations.filter(state=Escalation.State.ACKNOWLEDGED)
    lapsed = acknowledged.filter(due_at__lte=now + stored.alerts.lapse_after - policy.lapse_after)
    pushed = project.sources.repositories().filter(period=stored.alerts.sync_period)
    return {
        ("reminder", "due"): told.filter(told_at__lte=now - policy.remind_after).count(),
        ("acknowledgement", "over"): lapsed.count(),
        ("source", "late"): pushed.filter(synced_at__lt=now - policy.sync_period).count(),
    }


def _runs(project: Project, stored: Policy, now: datetime) -> Figures:
    policy, escalated, nudged = project.policy, 0, 0
    holders = {*Bead.objects.held_by_runs(project).values_list("run", flat=True)}
    runs = project.runs.known(now).filter(Q(pk__in=holders) | ~Q(state__in=ENDED))
    for run in runs.select_related("agent"):
        state = run.run_state(is_known=True)
        is_missed = state.is_lost and now > state.since + policy.agents.waiting_threshold
        escalated += is_missed or judge_run(state, policy, now, holds=run.pk in holders).escalate
        nudged += policy.agents.nudge and not (run.attended or run.has_ended)
    return {
        ("run", "escalated"): escalated,
        ("run", "open to nudging"): nudged,
        ("project", "short of agents"): int(judge_staffing(project, now).level is Level.STALE),
    }


_FIGURES: dict[str, Callable[[Project, Policy, datetime], Figures]] = {
    "patrol": _beads,
    "gaps": _gaps,
    "goals": _goals,
    "alerts": _alerts,
    "agents": _runs,
}
"""By block. Each is given a project with the settings to try, and the policy that is in force."""


def preview_setting(project: Project, *, key: str, typed: object, now: datetime) -> str:
    """What the value `typed` would do. Raises ValueError if it is not valid."""
    setting, tried = SETTINGS[key], copy(project)
    written = setting.written(Policy().overridden({} if typed == "" else {key: typed}))
    tried.file_settings = project.file_settings | {key: written}
    today, then = (_FIGURES[setting.block](each, project.policy, now) for each in (project, tried))
    old, new = (_in_words(setting.written(each.policy)) for each in (project, tried))
    main = next(iter(today))
    if setting.written(project.policy) == written:
        (noun, state), count = main, today[main]
        return f"At {old}, {counted(count, noun)} {'is' if count == 1 else 'are'} {state} today."
    differing = [figure for figure in today if today[figure] != then[figure]] or [main]
    # What follows from being stale goes without saying.
    told = [main] if main in differing else differing
    effects = "; ".join(_effect(*figure, today[figure], then[figure]) for figure in told)
    return f"At {new} instead of {old}, {effects}."


def _in_words(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    text = ", ".join(value) if isinstance(value, list) else str(value)
    return Truncator(text).chars(60) or "none"


def _effect(noun: str, state: str, today: int, then: int) -> str:
    if then > today:
        return f"{counted(then, noun)} would be {state}, up from today's {today}"
    if not today:
        return f"no {noun} would be {state}, as today"
    return f"{then} of today's {today} would be {state}"
