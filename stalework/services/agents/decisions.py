"""The switches that people set on an agent."""

from datetime import datetime

from django.db import transaction

from stalework.models import Agent
from stalework.services import history
from stalework.services.agents.verdicts import reconsider_agent
from stalework.services.batches import assign
from stalework.services.refusals import lock_project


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
