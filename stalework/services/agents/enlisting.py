"""Agents come to be known by being named."""

from collections.abc import Iterable

from stalework.models import Agent, Project


def find_agents(project: Project, names: Iterable[str]) -> dict[str, Agent]:
    """By name. Those not seen before are added, as unknown."""
    wanted = set(names) - {""}
    named = project.agents.filter(name__in=wanted)
    agents = {agent.name: agent for agent in named}
    if missing := wanted - agents.keys():
        added = [Agent(project=project, name=name) for name in sorted(missing)]
        Agent.objects.bulk_create(added, ignore_conflicts=True)
        agents = {agent.name: agent for agent in named.all()}
    return agents
