"""What people decide about an agent: its switches, and to forget it."""

from datetime import datetime

from django.db import transaction
from django.db.models import Q

from stalework.models import Agent
from stalework.rules.verdict import Severity, Verdict
from stalework.services import history
from stalework.services.agents.verdicts import reconsider_agent
from stalework.services.batches import assign
from stalework.services.escalations.ledger import Finding, reconcile
from stalework.services.projects.counts import recount
from stalework.services.refusals import RefusedError, lock_project


@transaction.atomic
def set_switches(
    agent: Agent,
    *,
    by: object,
    now: datetime,
    is_person: bool | None = None,
    is_backup: bool | None = None,
    is_orchestrator: bool | None = None,
) -> None:
    lock_project(agent.project_id)
    agent.refresh_from_db()
    switches = {"person": is_person, "backup": is_backup, "orchestrator": is_orchestrator}
    for name, on in switches.items():
        if on is not None and assign(agent, **{f"is_{name}": on}):
            text = f"{name.capitalize()} {'on' if on else 'off'}"
            history.record(agent, "switched", text, by=by, now=now)
    agent.save(update_fields=[f"is_{name}" for name in switches])
    if is_orchestrator:
        agent.project.beads.stale().filter(notified_at=None).update(due_at=now)
    reconsider_agent(agent, now)


@transaction.atomic
def delete_agent(agent: Agent, *, by: object, now: datetime) -> None:
    """Its mailbox goes with it, and its history stays. A heartbeat would add it again."""
    lock_project(agent.project_id)
    agent.refresh_from_db()
    project = agent.project
    theirs = Q(assignee=agent.name) | Q(pending_assignee=agent.name)
    if bead := project.beads.present().unfinished().filter(theirs).first():
        raise RefusedError(f"{agent} holds {bead.key}. Reassign or release its beads first.")
    if agent.hooked_runs.live().known(now).exists():
        raise RefusedError(f"{agent} has a run that has not ended. Stop it first.")
    if agent.state == "waiting" and not agent.replies().exists():
        raise RefusedError(f"{agent} waits for a reply. Answer it first.")
    settled = [Finding(agent, Verdict(), Severity.HIGH)]
    reconcile(settled, now=now, by=by, resolution=f"Deleted by {by}")
    history.record(agent, "deleted", by=by, now=now)
    agent.delete()
    recount(project, now=now)
