"""A project's agents at one moment: the evidence that the recovery rules weigh."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cached_property

from django.db.models import Count, Max, Min

from stalework.models import Agent, Bead, Project, Run
from stalework.models.agents import Shift
from stalework.queries.runs.evidence import RunEvidence
from stalework.queries.sources import judge_sources
from stalework.rules.absence import find_absence
from stalework.rules.bead_proposals import conclude
from stalework.rules.beads import BeadState
from stalework.rules.listening import LAPSE, Listening
from stalework.rules.liveness import THERE, Holder, Liveness, Presence, Signs, assess, is_outage
from stalework.rules.recovery import Plan, Situation, counts_as_dead, plan_recovery
from stalework.rules.run_verdicts import RunState, assess_run, plan_holding
from stalework.rules.set_aside import Ignoring, end_deferral, heed_ignoring
from stalework.rules.unattended import Absence

ON_THE_PROJECT = timedelta(days=1)
"""An agent without beads counts toward "half of the project's" for this long after a heartbeat."""


def signs_of(bead: Bead, facts: BeadState, project: Project, listening: Listening | None) -> Signs:
    last_activity, pinged_at = facts.last_activity, bead.pinged_at
    answered_at = max(last_activity, bead.ping_answered_at or last_activity)
    return Signs(
        last_activity=last_activity,
        lease_expires_at=bead.lease_expires_at,
        lease_renewed_at=bead.heartbeat_at,
        unanswered_ping_at=pinged_at if pinged_at and pinged_at > answered_at else None,
        watching_since=project.watching_since,
        handed_over_at=facts.handed_over_at,
        listening=listening,
    )


def listening_at(now: datetime, heartbeat_window: timedelta) -> Listening:
    # A long patrol's `now` lags behind the site's, but one far ahead is from a wrong clock.
    lately = (now - LAPSE, now + heartbeat_window)
    shifts = Shift.objects.filter(until__range=lately)
    return Listening(
        **shifts.aggregate(since=Min("since", default=now), until=Max("until", default=now))
    )


class Roster:
    def __init__(self, project: Project, names: Iterable[str], now: datetime) -> None:
        self.project, self.policy, self.now = project, project.policy.patrol, now
        self.agents = {agent.name: agent for agent in project.agents.filter(name__in=set(names))}
        self._holders = {name: agent.holder() for name, agent in self.agents.items()}
        self.sources = project.sources.in_bulk()
        judged = judge_sources(self.sources.values(), now=now)
        self._current = {health.source for health in judged if health.is_current}
        self._named_beads: dict[str, bool] = {}
        self.runs = RunEvidence(project, now)

    def holder(self, bead: Bead) -> Holder:
        """A run holds the bead that it claimed, whatever the assignee says."""
        if run := self.runs.holder(bead):
            return self._state_of(run).holder()
        return self._holders.get(bead.assignee) or Holder(name=bead.assignee)

    def liveness(self, bead: Bead) -> Liveness:
        return self._liveness(bead, bead.state(), self.holder(bead))

    def _liveness(self, bead: Bead, facts: BeadState, holder: Holder) -> Liveness:
        signs = signs_of(bead, facts, self.project, self._site_for(bead))
        if run := self.runs.holder(bead):
            return assess_run(self._state_of(run), signs, self.policy, self.now)
        return assess(holder, signs, self.policy, self.now)

    def situation(self, bead: Bead, liveness: Liveness) -> Situation:
        source = self.sources.get(bead.source_id)
        is_dead = counts_as_dead(liveness.presence, self.policy)
        site = self._site_for(bead)
        return Situation(
            known_until=source.read_at if source and source.period else None,
            source_current=not source or source in self._current,
            can_write=self.can_write(bead),
            outage=is_dead and self._died_in_outage(bead),
            in_use=tuple(self._why_in_use(bead)) if is_dead or bead.run_id else (),
            absence=self._absence(bead.assignee) if bead.status == "open" else None,
            find_backup=lambda: self._backup_for(bead),
            grace_until=self.project.grace_until,
            heard_until=site.until if site and site.is_up else None,
            waits_here=self._waits_at(bead),
            pinged_at=bead.pinged_at,
            notified_at=bead.notified_at,
            change_pending=bead.pending_assignee is not None,
            change_failed_at=bead.change_failed_at,
            write_failure="" if bead.pending_assignee is None else self._failures.get(bead.pk, ""),
        )

    def can_write(self, bead: Bead) -> bool:
        return not bead.source_id or self.project.write_back

    def plan(self, bead: Bead) -> Plan:
        facts, holder = bead.state(), self.holder(bead)
        liveness = self._liveness(bead, facts, holder)
        situation = self.situation(bead, liveness)
        plan = self._plan(bead, facts, holder, liveness, situation)
        plan = conclude(plan, facts, holder, liveness, situation, self.policy, self.now)
        if bead.wake_at and bead.is_deferred_here:
            plan = end_deferral(plan, situation)
            # Only a mark from after its end can be about a deferral that was not woken.
            if plan.wake or not bead.ignored_at or bead.ignored_at < bead.wake_at:
                return plan
        if bead.ignored_at and not (bead.is_finished or bead.gone_at):
            ignoring = Ignoring(bead.ignored_by, bead.ignored_cause, bead.ignored_activity)
            return heed_ignoring(plan, facts, ignoring, self.now)
        return plan

    def _plan(
        self, bead: Bead, facts: BeadState, holder: Holder, liveness: Liveness, situation: Situation
    ) -> Plan:
        if run := self.runs.holder(bead):
            state, policy = self._state_of(run), self.project.policy
            escalated = self.runs.escalated(run)
            return plan_holding(
                facts, state, liveness, situation, policy, self.now, escalated=escalated
            )
        return plan_recovery(facts, holder, liveness, situation, self.policy, self.now)

    def sign_of_life(self, bead: Bead) -> Liveness | None:
        """Whatever shows that someone is still there for the bead."""
        if (liveness := self.liveness(bead)).presence in THERE:
            return liveness
        others = [*self.runs.other_claimants(bead), *self._other_reports(bead)]
        return Liveness(Presence.ALIVE, others[0]) if others else None

    def live_backups(self) -> dict[str, int]:
        """How many beads each holds, or is about to."""
        backups = self.project.agents.filter(is_backup=True)
        hooked = {*self.project.runs.able_to_take(self.now).values_list("agent", flat=True)}
        load = {
            agent.name: 0
            for agent in backups
            if agent.pk in hooked
            or assess(agent.holder(), Signs(), self.policy, self.now).presence is Presence.ALIVE
        }
        for column in ("assignee", "pending_assignee"):
            beads = Bead.objects.in_progress(self.project).filter(**{f"{column}__in": list(load)})
            for name, count in beads.values_list(column).annotate(Count("pk")):
                load[name] += count
        return load

    def _backup_for(self, bead: Bead) -> str:
        """Beads are spread over the backups, and each keeps its own from patrol to patrol."""
        others = [name for name in self._backups if name != bead.assignee]
        return others[bead.pk % len(others)] if others else ""

    @cached_property
    def _backups(self) -> list[str]:
        return sorted(self.live_backups())

    def _absence(self, name: str) -> Absence | None:
        if not (agent := self.agents.get(name)) or agent.is_person:
            return None
        signs = Signs(listening=self._listening if agent.through_site else None)
        own = assess(agent.holder(), signs, self.policy, self.now)
        run = self.runs.latest_of(agent)
        state = self._state_of(run) if run else None
        return find_absence(agent.holder(), own, state, self.policy, self.now)

    def _state_of(self, run: Run) -> RunState:
        return run.run_state(is_known=run.is_known(self.now))

    def _why_in_use(self, bead: Bead) -> list[str]:
        """A run's end says nothing of what else reports on its bead."""
        return [*self.runs.safeguards(bead), *self._other_reports(bead)]

    def _other_reports(self, bead: Bead) -> list[str]:
        if not bead.run_id:
            return []
        agent = self.agents.get(bead.assignee)
        names_it = agent and agent.bead_key == bead.key and not agent.is_person
        holder = agent.holder() if agent and names_it else Holder(name="Its assignee")
        other = assess(holder, Signs(lease_expires_at=bead.lease_expires_at), self.policy, self.now)
        return [other.evidence] if other.presence in THERE else []

    def _site_for(self, bead: Bead) -> Listening | None:
        """Nothing for a holder that writes to the database itself, which it always can."""
        if run := self.runs.holder(bead):
            # A watcher that is in touch would have told of a resume.
            is_heard = run.machine.is_local or run.machine.is_in_touch(self.now)
            return None if is_heard else self._listening
        agent = self.agents.get(bead.assignee)
        return self._listening if agent and agent.through_site else None

    @cached_property
    def _listening(self) -> Listening:
        return listening_at(self.now, self.policy.heartbeat_window)

    def _waits_at(self, bead: Bead) -> bool:
        """An agent that names none of its own beads waits at all of them."""
        agent = self.agents.get(bead.assignee)
        if not agent or not agent.question or agent.is_person or bead.run_id:
            return False
        if agent.name not in self._named_beads:
            named = Bead.objects.in_progress(self.project).filter(
                assignee=agent.name, key=agent.bead_key
            )
            self._named_beads[agent.name] = named.exists()
        return bead.key == agent.bead_key or not self._named_beads[agent.name]

    def _died_in_outage(self, bead: Bead) -> bool:
        deaths, population = self._census
        run = self.runs.holder(bead)
        died_at = run.state_since if run else self._died_at(self.agents[bead.assignee])
        return is_outage(died_at, deaths, population, self.policy)

    def _died_at(self, agent: Agent) -> datetime:
        by_probe = agent.probe == "dead" and agent.state != "exited"
        return (agent.probe_since if by_probe else agent.heartbeat_at) or self.now

    @cached_property
    def _census(self) -> tuple[list[datetime], int]:
        """When each dead holder died, and how many agents the project has.

        One that exited with nothing in hand has finished, and counts as neither.
        """
        holders = Bead.objects.in_progress(self.project).filter(run=None).values_list("assignee")
        last_pings = dict(holders.annotate(Max("pinged_at")))
        deaths, population = self.runs.census()
        for agent in self.project.agents.filter(is_person=False):
            signs = Signs(unanswered_ping_at=last_pings.get(agent.name))
            presence = assess(agent.holder(), signs, self.policy, self.now).presence
            # Agents that fell quiet together are pinged apart, each as its bead goes stale.
            is_quiet = presence is Presence.UNKNOWN and agent.heartbeat_at is not None
            is_dead = counts_as_dead(Presence.SILENT if is_quiet else presence, self.policy)
            heard_at = agent.probed_at if agent.probe == "alive" else agent.heartbeat_at
            if agent.name in last_pings:
                population += 1
                deaths += [self._died_at(agent)] if is_dead else []
            elif heard_at and not is_dead and self.now - heard_at <= ON_THE_PROJECT:
                population += 1
        return deaths, population

    @cached_property
    def _failures(self) -> dict[int | None, str]:
        """Those of the patrol's own reassignments. A person's come back as what they carried."""
        failing = self.project.changes.failing().filter(automatic=True)
        return dict(failing.values_list("bead", "reason"))
