"""What follows from an agent's state: for its beads, and for its own question."""

from dataclasses import replace
from datetime import datetime

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from stalework.models import Agent, Bead, Escalation, Project
from stalework.rules.causes import Cause
from stalework.rules.liveness import Signs, assess
from stalework.rules.recovery import judge_question
from stalework.rules.verdict import Severity, Verdict
from stalework.services import history
from stalework.services.beads.handover import withdraw_unfounded
from stalework.services.beads.verdicts import review_beads
from stalework.services.escalations.ledger import Finding, reconcile
from stalework.services.goals.verdicts import review_blocked
from stalework.services.projects.counts import recount
from stalework.services.refusals import lock_project
from stalework.services.schedule import request_patrol


def reconsider_agent(agent: Agent, now: datetime) -> None:
    project = agent.project
    withdraw_unfounded(project, now=now)
    held = Bead.objects.in_progress(project) | project.beads.present().filter(status="open")
    held = held.filter(assignee=agent.name)
    held.update(due_at=now)
    review_beads(list(held.exclude(source__in=project.sources.on_hold())), now=now)
    review_blocked(agent, now)
    if review_waiting(project, [agent], now=now):
        recount(project, now=now)
        request_patrol(project.pk, now=now)
    history.touch(project.pk)


@transaction.atomic
def sweep_waiting_agents(project: Project, now: datetime) -> bool:
    """The bead that carried an agent's question may have closed, or arrived."""
    escalated = Escalation.objects.unresolved().filter(agent=OuterRef("pk"))
    lock_project(project.pk)
    agents = list(
        project.agents.filter(Q(state="waiting") | ~Q(left_question="") | Exists(escalated))
    )
    return review_waiting(project, agents, now=now)


def review_waiting(project: Project, agents: list[Agent], *, now: datetime) -> bool:
    """Escalate an agent that waits on a person and has no bead to carry its question."""
    findings = []
    for agent in agents:
        holder, verdict = agent.holder(), Verdict()
        liveness = assess(holder, Signs(), project.policy.patrol, now)
        if agent.question and not agent.is_person and not _is_carried(project, agent):
            verdict = judge_question(holder, liveness, since=agent.state_since)
            if agent.left_question and agent.replies().exists():
                verdict = replace(verdict, escalate=False)  # The reply waits for its next run.
        findings.append(Finding(agent, verdict, Severity.HIGH))
    ledger = reconcile(findings, now=now, resolution="It no longer waits, or a bead carries it")
    return bool(ledger.opened or ledger.changed)


def _is_carried(project: Project, agent: Agent) -> bool:
    asked = project.escalations.unresolved().filter(
        cause=Cause.WAITING, question_number=agent.question_number
    )
    return asked.filter(
        bead__in=Bead.objects.in_progress(project).filter(assignee=agent.name)
    ).exists()
