"""Whether there is work to take, and anyone at it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from django.db.models import Exists, Max, OuterRef, Q, QuerySet, Subquery

from stalework.models import Agent, Bead, Project, Run
from stalework.rows import batches
from stalework.rules.causes import Cause
from stalework.rules.run_states import AT_WORK, ENDED, State
from stalework.rules.verdict import Level, Verdict, counted

MOST_COUNTED = 100
AT_ONCE = 500
MOST_STANDSTILLS = 10


def count_ready(project: Project, now: datetime) -> int:
    """Open beads that nothing blocks or defers, nor their parents. It stops past `MOST_COUNTED`."""
    unfinished = project.beads.present().unfinished()
    keys, ready = _candidates(unfinished).values_list("key", flat=True).iterator(AT_ONCE), 0
    for batch in map(set, batches(keys, AT_ONCE)):
        ready += len(batch - _held_back(unfinished, batch, now))
        if ready > MOST_COUNTED:
            break
    return ready


def _candidates(unfinished: QuerySet[Bead]) -> QuerySet[Bead]:
    return unfinished.filter(status="open", is_work=True).exclude(issue_type="epic")


def _held_back(unfinished: QuerySet[Bead], keys: set[str], now: datetime) -> set[str]:
    family: dict[str, Bead] = {}
    rows = unfinished.only("key", "project", "status", "defer_until", "parents", "blockers")
    wanted = keys
    while wanted:
        found = {bead.key: bead for bead in rows.filter(key__in=wanted)}
        family |= found
        wanted = {parent for bead in found.values() for parent in bead.parents} - family.keys()
    named = {blocker for bead in family.values() for blocker in bead.blockers}
    blocking = set(unfinished.filter(key__in=named).values_list("key", flat=True))
    held = {
        key
        for key, bead in family.items()
        if blocking.intersection(bead.blockers)
        or bead.status == "deferred"
        or (bead.defer_until and bead.defer_until > now)
    }
    while more := {k for k, bead in family.items() if held.intersection(bead.parents)} - held:
        held |= more
    return held


@dataclass(frozen=True)
class Shortage:
    project: Project
    ready: int
    at_work: int = 0

    @property
    def text(self) -> str:
        beads = f"over {MOST_COUNTED} ready beads"
        beads = beads if self.ready > MOST_COUNTED else counted(self.ready, "ready bead")
        agents = f"only {counted(self.at_work, 'agent')}" if self.at_work else "no agent"
        return f"{self.project} has {beads}, and {agents} at work"


def find_standstills(projects: Sequence[Project], now: datetime) -> list[Shortage]:
    """The first few that have ready beads, and nobody known to be at work."""
    own = {"project": OuterRef("pk")}
    beats = Agent.objects.filter(
        state="working", is_person=False, heartbeat_at__isnull=False, **own
    )
    unworked = Project.objects.filter(
        Exists(_candidates(Bead.objects.present().unfinished().filter(**own))),
        ~Exists(Run.objects.known(now).filter(state__in=AT_WORK, **own)),
        pk__in=[project.pk for project in projects],
    )
    last_beat = Subquery(beats.order_by("-heartbeat_at").values("heartbeat_at")[:1])
    heard = dict(unworked.values_list("pk", last_beat))
    found = (
        Shortage(project, ready)
        for project in projects
        if project.pk in heard
        and not (
            heard[project.pk] and heard[project.pk] >= now - project.policy.patrol.heartbeat_window
        )
        and (ready := count_ready(project, now))
    )
    return list(islice(found, MOST_STANDSTILLS))


def judge_staffing(project: Project, now: datetime) -> Verdict:
    """A run that is held up has a row of its own, and one that just ended may be followed."""
    policy = project.policy
    if not (expected := policy.agents.expected):
        return Verdict()
    busy = project.runs.live().exclude(state=State.READY)
    busy = busy.filter(machine__heard_at__gte=now - policy.patrol.escalate_after)
    at_work = busy.count() + _beating(project, now, besides=busy.values("agent"))
    if at_work >= expected or not (ready := count_ready(project, now)):
        return Verdict()
    stopped = project.runs.filter(state__in=(*ENDED, State.READY))
    since = stopped.aggregate(at=Max("state_since"))["at"]
    reason = f"{Shortage(project, ready, at_work).text}, where it expects {expected}"
    verdict = Verdict(Level.STALE, reason, Cause.TOO_FEW_AGENTS, True, since)
    if since and now <= (deadline := since + policy.agents.waiting_threshold):
        return Verdict(Level.STALE, reason, verdict.cause, False, since, deadline)
    return verdict


def _beating(project: Project, now: datetime, besides: object) -> int:
    fresh = Q(state="working", heartbeat_at__gte=now - project.policy.patrol.heartbeat_window)
    return project.agents.filter(fresh, is_person=False).exclude(pk__in=besides).count()
