"""Runs whose state is set as an exchange would leave it, for the rules that follow from it."""

from datetime import timedelta

from django.utils import timezone

from stalework.models import Machine
from stalework.rules.durations import parse_duration
from stalework.services.agents.enlisting import find_agents
from stalework.services.runs.verdicts import review_due_runs, review_runs
from tests.support.work import bead

FAILURE = "ImportError: no module named cart"


class Hooked:
    def __init__(self, world, key="one", agent="Amber", *, is_local=True, **fields):
        self.world, project, now = world, world.project, timezone.now()
        machine = Machine.objects.create(
            project=project, name=key, folder="/shop", is_local=is_local, heard_at=now
        )
        self.run = project.runs.create(
            machine=machine,
            key=key,
            session=key,
            program="codex",
            agent=find_agents(project, [agent])[agent],
            **{"state": "working"} | fields,
        )

    def touch(self, **fields):
        Machine.objects.filter(pk=self.run.machine_id).update(heard_at=timezone.now(), **fields)

    def report(self, **fields):
        self.touch()
        self.world.project.runs.filter(pk=self.run.pk).update(**fields)
        self.run = self.world.project.runs.get(pk=self.run.pk)
        self.world.project.refresh_from_db()
        review_runs(self.world.project, [self.run], now=timezone.now())
        self.run.refresh_from_db()
        return self

    def become(self, state, waits_for="", question="", **fields):
        fields |= {"waits_for": waits_for, "question": question, "state_since": timezone.now()}
        return self.report(state=state, **fields)

    def work(self):
        if self.run.state != "working":
            self.become("working", loop_since=None)
        return self.report(worked_at=timezone.now())

    def claim(self, key="app-1"):
        self.run.claims.create(bead_key=key, at=timezone.now())
        return self.work()

    def loop(self):
        facts = {"loop_line": "pytest", "loop_failure": FAILURE, "loop_count": 5}
        return self.become("looping", loops=self.run.loops + 1, loop_since=timezone.now(), **facts)

    def repeat(self, times):
        for _ in range(times):
            self.world.skip("1s")
            self.run.steps.create(kind="tool", at=timezone.now(), line="pytest", failure=FAILURE)
            self.report(loop_count=self.run.loop_count + 1)

    def collect(self):
        queued = self.run.messages.queued()
        mail = list(queued)
        queued.update(state="delivered", delivered_at=timezone.now())
        return mail


def holding(world, key="one", id="app-1", assignee="Amber", **fields):
    hooked = Hooked(world, key, **fields).claim(id)
    world.enter(bead(id, "1s", assignee))
    return hooked


def wait(world, duration, *in_touch):
    """Time passes with no patrol, and the dispatcher looks at what is due."""
    world.skip(duration)
    for each in in_touch:
        each.touch()
    review_due_runs(world.project, now=timezone.now())


def live(world, duration, *in_touch, working=()):
    step = timedelta(minutes=5)
    for _ in range(parse_duration(duration) // step):
        wait(world, "5m", *in_touch)
        for each in working:
            each.work()
        world.patrol()
