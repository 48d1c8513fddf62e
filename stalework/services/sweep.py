"""Looks at what is due, so that its cost follows what changed and not how much there is."""

from datetime import datetime

from stalework.models import Project
from stalework.models.changes import FAILING
from stalework.services.agents.verdicts import sweep_waiting_agents
from stalework.services.changes.failures import reconsider_failures
from stalework.services.escalations.decisions import follow_up
from stalework.services.escalations.incidents import follow_incidents
from stalework.services.escalations.under_way import follow_carriers
from stalework.services.kinds import KINDS
from stalework.services.projects.counts import keep_tally, recount
from stalework.services.runs.commands import expire_commands
from stalework.services.runs.verdicts import sweep_runs
from stalework.services.sources.verdicts import sweep_sources


def sweep(project: Project, *, now: datetime) -> None:
    """Judge, escalate and act."""
    looked_at = sweep_sources(project, now)
    reconsider_failures(project, now)
    looked_at += sweep_runs(project, now)
    looked_at += sum(kind.sweep(project, now) for kind in KINDS)
    looked_at += sweep_waiting_agents(project, now)
    expire_commands(project, now=now)
    looked_at += follow_carriers(project, now=now)
    looked_at += follow_incidents(project, now)
    looked_at += follow_up(project, now=now)
    if looked_at or not project.counts or project.counts.get(FAILING):
        recount(project, now=now)
    else:
        keep_tally(project, now=now)


def sweep_files(project: Project, *, now: datetime) -> None:
    """What can be done without word from the tracker or of the agents."""
    looked_at = sweep_sources(project, now)
    looked_at += sum(kind.sweep(project, now) for kind in KINDS if kind.in_files)
    looked_at += follow_carriers(project, now=now)
    if looked_at:
        recount(project, now=now)


def judge_due(project: Project, *, now: datetime) -> None:
    """Only judge, so that pages are right after a sync. What the patrol must act on stays due."""
    if sum(kind.judge_due(project, now) for kind in KINDS):
        recount(project, now=now)
