"""What the runs of a project add to the evidence about its beads."""

from collections import defaultdict
from datetime import datetime
from functools import cached_property

from stalework.models import Agent, Bead, Claim, Project, Run
from stalework.rules.causes import Cause
from stalework.rules.verdict import Level, Verdict


class RunEvidence:
    """It reads nothing until it is asked about a bead that a run holds, or a dead holder."""

    def __init__(self, project: Project, now: datetime) -> None:
        self.project, self.now = project, now
        self._latest: dict[int, Run | None] = {}

    def holder(self, bead: Bead) -> Run | None:
        return self._holders.get(bead.run_id) if bead.run_id else None

    def latest_of(self, agent: Agent) -> Run | None:
        """One of its runs that has not ended, or else the last that did."""
        if agent.pk not in self._latest:
            runs = agent.hooked_runs.select_related("agent", "machine").order_by("state_since")
            self._latest[agent.pk] = runs.live().last() or runs.last()
        return self._latest[agent.pk]

    def escalated(self, run: Run) -> Verdict | None:
        """What its own escalation says."""
        return self._escalated.get(run.pk)

    def other_claimants(self, bead: Bead) -> list[str]:
        return [
            f"{other.label} has claimed it too, and has not ended"
            for other in self._live_claimants.get(bead.key, ())
            if other.pk != bead.run_id
        ]

    def safeguards(self, bead: Bead) -> list[str]:
        """Why a bead whose holder has ended may still be in use."""
        found = self.other_claimants(bead)
        machine = run.machine if (run := self.holder(bead)) else None
        if machine and not (machine.has_left or machine.is_in_touch(self.now)):
            found.append("its machine is out of touch, so it may have been resumed")
        return found

    def census(self) -> tuple[list[datetime], int]:
        """When each run that ended with a bead did so, and how many runs there are to compare."""
        deaths = [run.state_since for run in self._holders.values() if run.has_ended]
        return deaths, len(deaths) + self.project.runs.live().known(self.now).count()

    @cached_property
    def _holders(self) -> dict[int, Run]:
        held = Bead.objects.held_by_runs(self.project).values("run")
        return Run.objects.filter(pk__in=held).select_related("agent", "machine").in_bulk()

    @cached_property
    def _escalated(self) -> dict[int, Verdict]:
        rows = self.project.escalations.unresolved().filter(kind=Run.kind)
        return {
            run: Verdict(Level.STALE, reason, Cause(cause), since=since)
            for run, reason, cause, since in rows.values_list(
                "run", "reason", "cause", "stalled_since"
            )
        }

    @cached_property
    def _live_claimants(self) -> dict[str, list[Run]]:
        claims = Claim.objects.standing().filter(run__in=self.project.runs.live())
        found = defaultdict(list)
        for claim in claims.select_related("run__agent"):
            found[claim.bead_key].append(claim.run)
        return found
