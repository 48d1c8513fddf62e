"""Heartbeats, and the switches that people set on an agent."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import transaction

from stalework.models import Agent, Message, Project
from stalework.queries.roster import active_beads
from stalework.queries.sources import held_sources
from stalework.rules.liveness import HEARTBEAT_STATES, Presence, Signs, assess
from stalework.rules.runs import Run, hear
from stalework.rules.verdict import Level, Severity, Verdict
from stalework.services import history
from stalework.services.batches import assign
from stalework.services.changes import withdraw_unfounded
from stalework.services.counts import recount
from stalework.services.mailbox import collect_messages, find_agents
from stalework.services.raising import Finding, reconcile
from stalework.services.refusals import RefusedError, lock_project
from stalework.services.review import review
from stalework.services.schedule import request_patrol


@dataclass(frozen=True)
class Beat:
    messages: list[Message]
    ignored: bool = False
    """It was the exit of a run that is not the agent's current one."""


def record_heartbeat(
    project: Project,
    *,
    agent: str,
    run: str = "",
    state: str = "working",
    bead: str = "",
    until: datetime | None = None,
    note: str = "",
    branch: str | None = None,
    unpushed: bool | None = None,
    now: datetime,
) -> Beat:
    """Take a report, and hand over the agent's messages. `branch` and `unpushed` carry over."""
    if state not in HEARTBEAT_STATES:
        raise RefusedError(f"The state is one of {', '.join(HEARTBEAT_STATES)}.", field="state")
    if not agent.strip():
        raise RefusedError("An agent needs a name.", field="agent")
    policy = project.policy.patrol
    until = min(until, now + policy.max_pause) if until and state == "paused" else None
    report: dict[str, Any] = {"state": state, "bead_key": bead, "note": note, "paused_until": until}
    report |= {k: v for k, v in {"branch": branch, "unpushed": unpushed}.items() if v is not None}

    # Most heartbeats repeat the last one, and cost a single narrow update.
    repeats = Agent.objects.filter(
        project=project, name=agent, heartbeat_at__gte=now - policy.heartbeat_window, **report
    )
    for key, runs in repeats.values_list("pk", "runs"):
        if state != "exited" and runs[-1][0] == run:
            Agent.objects.filter(pk=key).update(heartbeat_at=now)
            return Beat(collect_messages(Agent(pk=key, project=project), now=now))
    return _record_news(project, agent, run, report, now)


@transaction.atomic
def _record_news(
    project: Project, name: str, run: str, report: dict[str, Any], now: datetime
) -> Beat:
    lock_project(project.pk)
    agent = find_agents(project, [name])[name]
    before = _standing(agent, now)
    exited = report["state"] == "exited"
    runs, is_current = hear([Run(*each) for each in agent.runs], run, exited=exited)
    agent.runs = [list(each) for each in runs]
    if is_current:
        if agent.state != report["state"]:
            agent.state_since = now
        assign(agent, heartbeat_at=now, **report)
    elif not exited:
        agent.heartbeat_at = now
        agent.unpushed = agent.unpushed or report.get("unpushed", False)
    agent.save()
    agent.heartbeats.create(
        at=now,
        run=run,
        state=report["state"],
        bead_key=report["bead_key"],
        note=report["note"],
        ignored=not is_current,
    )
    if _standing(agent, now) != before:
        _reconsider(agent, now)
    # A run that is leaving would read nothing, so its messages wait for the next.
    return Beat([] if exited else collect_messages(agent, now=now), exited and not is_current)


def _standing(agent: Agent, now: datetime) -> tuple[object, ...]:
    """All that the verdicts on its beads take from an agent."""
    liveness = assess(agent.holder(), Signs(), agent.project.policy.patrol, now)
    exited_at = agent.heartbeat_at if agent.state == "exited" else None
    asks_about = agent.bead_key if agent.state == "waiting" else ""
    return liveness.evidence, agent.paused_until, exited_at, asks_about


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
    _reconsider(agent, now)


def _reconsider(agent: Agent, now: datetime) -> None:
    project = agent.project
    withdraw_unfounded(project, now=now)
    held = active_beads(project).filter(assignee=agent.name)
    held.update(due_at=now)
    review(list(held.exclude(source__in=held_sources(project))), now=now)
    if review_waiting(project, [agent], now=now):
        recount(project, now=now)
        request_patrol(project.pk, now=now)
    history.touch(project.pk)


def review_waiting(project: Project, agents: list[Agent], *, now: datetime) -> bool:
    """Escalate an agent that waits on a person and has no bead to carry its question."""
    findings = []
    for agent in agents:
        liveness = assess(agent.holder(), Signs(), project.policy.patrol, now)
        verdict = Verdict()
        carried = active_beads(project).filter(assignee=agent.name, cause=Presence.WAITING)
        if liveness.presence is Presence.WAITING and not carried.exists():
            verdict = Verdict(
                Level.STALE, liveness.evidence, Presence.WAITING, True, agent.state_since
            )
        findings.append(Finding(agent, verdict, Severity.HIGH))
    ledger = reconcile(findings, now=now, resolution="It no longer waits, or a bead carries it")
    return bool(ledger.opened or ledger.changed)
