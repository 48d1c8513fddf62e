"""Which of a project's agents and runs have stopped, when, and what they said of it."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from django.db.models import Count, Max, Q

from stalework.models import Agent, Bead, Project, Run
from stalework.rules.incidents import Stop
from stalework.rules.liveness import Presence, Signs, assess
from stalework.rules.run_states import State


def find_stops(project: Project, now: datetime) -> list[Stop]:
    """Those with work in hand. Nothing is known of when an agent that never reported stopped."""
    return [*_of_agents(project, now), *_of_runs(project, now)]


def count_agents(project: Project, stops: Sequence[Stop], now: datetime) -> int:
    """Those that stopped, and all that are known to be at work."""
    heard = project.agents.filter(
        Q(heartbeat_at__gte=now - project.policy.patrol.heartbeat_window) | Q(probe="alive"),
        is_person=False,
    ).exclude(state__in=("exited", "paused"))
    runs = project.runs.live().known(now).exclude(state=State.PAUSED)
    return len(stops) + (heard.count() + runs.count() if stops else 0)


def _of_agents(project: Project, now: datetime) -> Iterator[Stop]:
    reporting = Q(heartbeat_at__isnull=False) | Q(probe="dead")
    presences = {
        agent: assess(agent.holder(), Signs(), project.policy.patrol, now).presence
        for agent in project.agents.filter(reporting, is_person=False)
    }
    idle = (Presence.DEAD, Presence.PAUSED, Presence.UNKNOWN)
    stopped = {agent.name: agent for agent, presence in presences.items() if presence in idle}
    held = Bead.objects.in_progress(project).filter(run=None, assignee__in=stopped)
    for name, beads, updated_at in held.values_list("assignee").annotate(
        Count("pk"), Max("updated_at")
    ):
        agent = stopped[name]
        how, at = _how_it_stopped(agent)
        has_said = agent.state in ("paused", "exited")
        # An exit carries the last note over, which may be about the work and not the stop.
        why = (
            agent.note if has_said and not (agent.bead_key and agent.bead_key in agent.note) else ""
        )
        at = at or updated_at
        if how == "fell silent":  # It may have worked on without heartbeats.
            at = max(at, updated_at)
        yield Stop(name=name, at=at, how=how, why=why, beads=beads)


def _how_it_stopped(agent: Agent) -> tuple[str, datetime | None]:
    if agent.state in ("paused", "exited"):
        return agent.state, agent.state_since
    if agent.probe == "dead":
        return "died", agent.heartbeat_at or agent.probe_since
    return "fell silent", agent.heartbeat_at


def _of_runs(project: Project, now: datetime) -> Iterator[Stop]:
    holding = Q(pk__in=Bead.objects.held_by_runs(project).values("run"))
    runs = project.runs.filter(holding | Q(state=State.PAUSED)).select_related("agent", "machine")
    for run in runs.annotate(beads=Count("held_beads")):
        if found := _how_it_ended(run, now):
            (how, at, why), beads = found, vars(run)["beads"]
            yield Stop(name=run.agent.name, run=run.pk, at=at, how=how, why=why, beads=beads)


def _how_it_ended(run: Run, now: datetime) -> tuple[str, datetime, str] | None:
    if not run.is_known(now):
        at = run.machine.heard_at or run.active_at
        return "fell silent", at, f"the machine {run.machine.name} is out of touch"
    ways: dict[str, str] = {State.PAUSED: "paused", State.EXITED: "exited", State.DEAD: "died"}
    if run.state not in ways:
        return None
    why = ": ".join(filter(None, (run.error.replace("_", " "), run.error_line)))
    return ways[run.state], run.state_since, why
