"""Who holds beads and whether they are still there, for many agents or beads at once."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, partial

from django.db.models import F, Func, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from stalework.models import Agent, Bead, Project, Run
from stalework.queries.agents.roster import Roster, listening_at, signs_of
from stalework.rules.liveness import Liveness, Presence, Signs, assess
from stalework.rules.verdict import counted

MOST_OFFERED = 200
_THERE = {
    Presence.ALIVE: "is alive",
    Presence.PAUSED: "has only paused",
    Presence.WAITING: "is alive and waits for a reply",
}


@dataclass
class Holding:
    """The beads of a selection that share a holder, and the evidence about it."""

    project: Project
    name: str
    agent: Agent | None
    liveness: Liveness
    beads: list[Bead] = field(default_factory=list)
    run: Run | None = None

    @property
    def is_there(self) -> bool:
        return self.liveness.presence in _THERE

    @property
    def warning(self) -> str:
        return (
            f"{self.name or 'A run that claimed it'} {_THERE[self.liveness.presence]}. "
            f"This takes {counted(len(self.beads), 'bead')} from it, and its work may be lost."
        )

    @property
    def why_kept(self) -> str:
        return f"It was left with its holder. {self.liveness.evidence}"

    @property
    def unpushed(self) -> str:
        if not ((worker := self.run or self.agent) and worker.unpushed):
            return ""
        branch = worker.branch or "a branch it did not name"
        return f"{self.name} reported unpushed work on {branch}."


@dataclass(frozen=True)
class Offer:
    name: str
    presence: Presence
    is_backup: bool

    def rank(self) -> tuple[bool, bool, bool, str]:
        is_dead = self.presence is Presence.DEAD
        return self.presence is not Presence.ALIVE, is_dead, not self.is_backup, self.name


def holdings(beads: Sequence[Bead], now: datetime) -> list[Holding]:
    """Live holders first. A lease belongs to one bead, so a holder can appear twice."""
    by_project = defaultdict(list)
    for bead in beads:
        by_project[bead.project].append(bead)
    found: dict[object, Holding] = {}
    for project, theirs in by_project.items():
        roster = Roster(project, (bead.assignee for bead in theirs), now)
        for bead in theirs:
            liveness = roster.sign_of_life(bead) or roster.liveness(bead)
            name = roster.holder(bead).name
            run = roster.runs.holder(bead)
            holding = Holding(project, name, roster.agents.get(name), liveness, run=run)
            found.setdefault((project.pk, name, liveness.presence), holding).beads.append(bead)
    return sorted(found.values(), key=lambda each: (not each.is_there, -len(each.beads), each.name))


def possible_holders(projects: Collection[Project], now: datetime) -> list[Offer]:
    """Live agents first, backups before others; the dead come last."""
    able = Run.objects.filter(project__in=projects).able_to_take(now)
    hooked = set(able.values_list("agent", flat=True))
    agents = Agent.objects.filter(project__in=projects).prefetch_related("project")
    last_heard = agents.order_by(F("heartbeat_at").desc(nulls_last=True), "name")[:MOST_OFFERED]
    offers: dict[str, Offer] = {}
    for agent in (*last_heard, *agents.filter(Q(pk__in=hooked) | Q(is_backup=True))):
        own = assess(agent.holder(), Signs(), agent.project.policy.patrol, now).presence
        offer = Offer(agent.name, Presence.ALIVE if agent.pk in hooked else own, agent.is_backup)
        offers[agent.name] = min(offer, offers.get(agent.name, offer), key=Offer.rank)
    return sorted(offers.values(), key=Offer.rank)


def with_beads_held(agents: QuerySet[Agent], projects: Sequence[Project]) -> QuerySet[Agent]:
    """Adds `held`, the number of beads in progress, and `freshest`, the id of the latest."""
    beads = Bead.objects.in_progress(*projects).filter(
        project=OuterRef("project"), assignee=OuterRef("name")
    )
    # Given a GROUP BY, or a bare column to order by, SQLite passes over the holder's index and
    # walks all work in progress for each agent.
    count = beads.values(count=Func("pk", function="COUNT"))
    latest_first = Coalesce("updated_at", "created_at").desc()
    freshest = beads.filter(run=None).order_by(latest_first).values("pk")[:1]
    return agents.annotate(held=Coalesce(Subquery(count), 0), freshest=Subquery(freshest))


def liveness_of(agents: Sequence[Agent], now: datetime) -> list[Liveness]:
    """`agent_liveness` for a page of agents that came through `with_beads_held`."""
    freshest = {agent: vars(agent)["freshest"] for agent in agents}
    beads = Bead.objects.in_bulk([pk for pk in freshest.values() if pk])
    listening = cache(partial(listening_at, now))
    found = []
    for agent in agents:
        policy, bead = agent.project.policy.patrol, beads.get(freshest[agent])
        liveness = assess(agent.holder(), Signs(), policy, now)
        if bead and liveness.presence in (Presence.UNKNOWN, Presence.DEAD):
            site = listening(policy.heartbeat_window) if agent.through_site else None
            signs = signs_of(bead, bead.state(), agent.project, site)
            liveness = assess(agent.holder(), signs, policy, now)
        found.append(liveness)
    return found
