"""Many agents over a day, through the real services and with default settings."""

import random
from dataclasses import dataclass
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from stalework.models import Change, Escalation
from stalework.models.agents import Shift
from stalework.services.agents.decisions import set_switches
from tests.support.work import bead

STEP = timedelta(minutes=5)
STEPS = 24 * 12
OUTAGES = [*range(40, 52), 100, 102, 104, *range(200, 203)]
"""The steps in which the site is down while patrols go on."""
HABITS = ["steady", "slow", "pausing", "building", "crashing", "vanishing", "restarting", "lossy"]


@dataclass
class Worker:
    name: str
    habit: str
    fails_at: int
    outages: list
    run: int = 1
    quiet_until: int = 0
    died_at: object = None

    def beat(self, world, step, **report):
        if step not in self.outages:
            world.beat(self.name, through_site=bool(self.outages), **report)

    def act(self, world, step, dice):
        """Live for one step, and say whether the bead was updated."""
        if self.died_at or step < self.quiet_until:
            return False
        if step >= self.fails_at and step not in self.outages:
            self.fails_at += dice.randrange(60, 140)
            if self.mishap(world, step, dice):
                return False
        if not step or self.habit != "lossy" or dice.random() < 0.4:
            self.beat(world, step, run=str(self.run))
        return dice.random() < (0.04 if self.habit == "slow" else 0.25)

    def mishap(self, world, step, dice):
        if self.habit == "restarting" and step + 1 in self.outages:
            self.beat(world, step, run=str(self.run), state="exited")
            self.run += 1
            return True
        if self.habit == "restarting":
            reports = [(self.run, "exited"), (self.run + 1, "working")]
            for run, state in dice.sample(reports, 2):
                self.beat(world, step, run=str(run), state=state)
            self.run += 1
            # A long build follows, or the next heartbeat would hide an exit that was believed.
            self.quiet_until = step + dice.randrange(8, 16)
        elif self.habit in ("crashing", "vanishing"):
            self.died_at = timezone.now()
            if self.habit == "crashing":
                self.beat(world, step, run=str(self.run), state="exited")
        elif self.habit in ("pausing", "building"):
            self.quiet_until = step + dice.randrange(6, 40)
            if self.habit == "pausing":
                until = timezone.now() + (self.quiet_until - step) * STEP
                self.beat(world, step, run=str(self.run), state="paused", until=until)
        return self.died_at or self.quiet_until > step


def once_heard(moment, began_at, outages):
    """The first patrol from `moment` on before which the site was up for more than a window."""
    step = (moment - began_at) // STEP
    while any(earlier in outages for earlier in range(step - 2, step + 1)):
        step += 1
    return began_at + step * STEP


# In one transaction, PostgreSQL would walk every old version of a row at each update.
@pytest.mark.django_db(transaction=connection.vendor == "postgresql")
@pytest.mark.simulation
@pytest.mark.parametrize(("count", "outages"), [(200, []), (40, OUTAGES)], ids=["local", "outages"])
def test_no_live_agent_loses_a_bead_and_no_dead_agents_bead_is_forgotten(world, count, outages):
    dice = random.Random(2026)
    workers = [
        Worker(f"agent-{n}", HABITS[n % len(HABITS)], dice.randrange(2, STEPS - 20), outages)
        for n in range(count)
    ]
    world.enter(*(bead(worker.name, "1s", worker.name) for worker in workers))
    for agent in world.project.agents.filter(name__in=["agent-0", "agent-8"]):
        set_switches(agent, is_backup=True, by="test", now=timezone.now())
    began_at = timezone.now()
    for step in range(STEPS):
        if step == 0 or (step - 1 in outages and step not in outages):
            shift = Shift(since=timezone.now() - timedelta(seconds=1))
        if step not in outages:
            shift.until = timezone.now()
            shift.save()
        updated = [worker for worker in workers if worker.act(world, step, dice)]
        world.enter(*(bead(worker.name, "1s", worker.name) for worker in updated))
        world.patrol()
        world.clock.shift(STEP)

    died_at = {worker.name: worker.died_at for worker in workers if worker.died_at}
    taken = {change.payload["seen_assignee"]: change.at for change in Change.objects.all()}
    assert all(name in died_at and died_at[name] <= at for name, at in taken.items())
    assert (len(died_at), len(taken)) == (count // 4, count // 8)
    for name, at in died_at.items():
        if name in taken:
            assert taken[name] <= once_heard(at + timedelta(minutes=30) + STEP, began_at, outages)
        else:
            standing = Escalation.objects.get(subject=name, resolved_at=None)
            assert standing.opened_at <= at + timedelta(hours=1) + STEP
