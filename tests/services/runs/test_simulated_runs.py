"""Hooked runs under shared names, through kills, sleeps, outages and resumes."""

import random
from dataclasses import dataclass, field
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from stalework.connect import wire
from stalework.models import Change, Escalation, Machine
from stalework.models.agents import Shift
from stalework.services.runs.exchange import exchange
from stalework.services.runs.verdicts import review_due_runs
from tests.support.work import bead

STEP = timedelta(minutes=10)
STEPS = 40
OUTAGES = [*range(12, 19), 26, 28]
"""The steps in which the site is down while patrols go on."""
HABITS = ["steady", "killed", "resumed", "exiting", "building"]


@dataclass
class Laptop:
    machine: Machine
    asleep: range
    sessions: list = field(default_factory=list)
    spool: list = field(default_factory=list)
    number: int = 0

    def note(self, kind, run, **facts):
        self.number += 1
        self.spool.append(kind(number=self.number, run=run, at=timezone.now(), **facts))

    def report(self):
        alive = [each.key for each in self.sessions if not each.ended_at]
        report = wire.Report(at=timezone.now(), events=self.spool, followed=alive)
        exchange(Machine.objects.get(pk=self.machine.pk), report, now=timezone.now())
        self.spool = []


@dataclass
class Session:
    key: str
    habit: str
    laptop: Laptop
    fails_at: int
    quiet_until: int = 0
    ended_at: object = None

    def start(self, name):
        self.laptop.sessions.append(self)
        self.laptop.note(wire.Located, self.key, program="codex", agent=name, folder="/shop")
        self.laptop.note(wire.ToolEnded, self.key, tool="Bash", claimed=(self.key,))

    def act(self, step, dice):
        if step < self.quiet_until or (self.ended_at and self.habit != "resumed"):
            return
        if self.ended_at:
            self.ended_at = None
            self.laptop.note(wire.Started, self.key, resumed=True)
        if step < self.fails_at or self.habit == "steady":
            self.laptop.note(wire.ToolEnded, self.key, tool="Bash", output_hash=str(step))
            return
        self.fails_at = step + dice.randrange(8, 25)
        if self.habit == "building":
            self.quiet_until = step + dice.randrange(4, 9)
        else:
            self.quiet_until, self.ended_at = step + dice.randrange(1, 4), timezone.now()
            self.laptop.note(wire.Exited if self.habit == "exiting" else wire.Died, self.key)


@pytest.mark.django_db(transaction=connection.vendor == "postgresql")
@pytest.mark.simulation
def test_no_live_run_loses_a_bead_and_no_dead_runs_bead_is_forgotten(world):
    dice = random.Random(2026)
    laptops = [
        Laptop(Machine.objects.create(project=world.project, name=str(n), folder="/shop"), asleep)
        for n, asleep in enumerate([range(0), range(3, 11), range(20, 31)])
    ]
    sessions = [
        Session(f"app-{n}", HABITS[n % 5], laptops[n % 3], dice.randrange(2, STEPS - 12))
        for n in range(10)
    ]
    for n, session in enumerate(sessions):
        session.start(name := ["Ada", "Grace"][n % 2])
        world.enter(bead(session.key, "1s", dice.choice([name, ""])))
    by_key, taken = {each.key: each for each in sessions}, set()
    for step in range(STEPS):
        if step == 0 or (step - 1 in OUTAGES and step not in OUTAGES):
            shift = Shift(since=timezone.now() - timedelta(seconds=1))
        awake = [laptop for laptop in laptops if step not in laptop.asleep]
        for session in (each for laptop in awake for each in laptop.sessions):
            session.act(step, dice)
        if step not in OUTAGES:
            shift.until = timezone.now()
            shift.save()
            for laptop in awake:
                laptop.report()
        review_due_runs(world.project, now=timezone.now())
        world.patrol()
        for key in {change.payload["bead"] for change in Change.objects.all()} - taken:
            assert by_key[key].ended_at, f"{key} was taken from a live run at step {step}"
            taken.add(key)
        escalated = {each.subject for each in world.escalations()}
        for each in sessions:
            is_overdue = each.ended_at and timezone.now() - each.ended_at > timedelta(hours=1)
            assert not is_overdue or each.key in taken | escalated, f"{each.key} at step {step}"
        world.clock.shift(STEP)

    lost = {each.key for each in sessions if each.habit in ("killed", "exiting")}
    assert len(lost) == 4
    assert lost <= taken
    steady = [each.key for each in sessions if each.habit == "steady"]
    assert not Escalation.objects.filter(subject__in=steady).exclude(cause="unknown").exists()
