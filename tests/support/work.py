"""A project whose repository is on disk, patrolled on the moved clock."""

import shlex
import sys
from datetime import timedelta

from django.utils import timezone

from stalework.alerts.outbox import deliver
from stalework.models import Message
from stalework.repository.beads import bead_from_mapping
from stalework.rules.durations import parse_duration
from stalework.services.agents.decisions import set_switches
from stalework.services.agents.enlisting import find_agents
from stalework.services.agents.heartbeats import record_heartbeat
from stalework.services.beads.ingest import store_beads
from stalework.services.patrol import patrol
from stalework.services.projects.settings import save_settings, set_path
from tests.support.bd import record, write_export


def ago(duration):
    return timezone.now() - parse_duration(duration)


def bead(id="app-1", idle="31m", assignee="Amber", **fields):
    times = {"updated_at": ago(idle).isoformat(), "created_at": ago("30d").isoformat()}
    return record(id, assignee=assignee, **times | fields)


def link(id, to, type):
    return [{"issue_id": id, "depends_on_id": to, "type": type}]


def switch(world, name, **switches):
    set_switches(
        find_agents(world.project, [name])[name], by="test", now=timezone.now(), **switches
    )


def script(code):
    return shlex.join([sys.executable, "-c", code])


class World:
    def __init__(self, project, clock, root):
        self.project, self.clock, self.root = project, clock, root

    def watch(self, *, write=False):
        set_path(self.project, path=str(self.root), write=write, by="test", now=timezone.now())

    def export(self, *records):
        """Beads that the repository owns."""
        if not self.project.path:
            self.watch()
        return write_export(self.root, *records)

    def enter(self, *records):
        """Beads that have no source, so that changes to them apply at once."""
        store_beads(self.project, [bead_from_mapping(r) for r in records], now=timezone.now())

    def configure(self, **overrides):
        written = {key.replace("__", "."): value for key, value in overrides.items()}
        save_settings(self.project, written, by="test", now=timezone.now())

    def beat(self, agent="Amber", **report):
        return record_heartbeat(self.project, agent=agent, now=timezone.now(), **report)

    def patrol(self, **options):
        report = patrol(self.project, now=timezone.now(), **options)
        deliver(now=timezone.now())
        return report

    def skip(self, duration):
        """Time passes with no patrol."""
        self.clock.shift(parse_duration(duration))

    def live(self, duration, *, every="5m", alive=()):
        """Time passes under patrol, with heartbeats from the agents named."""
        step, left = parse_duration(every), parse_duration(duration)
        while left > timedelta(0):
            self.clock.shift(min(step, left))
            left -= step
            for name in alive:
                self.beat(name)
            self.patrol()

    def bead(self, key="app-1"):
        return self.project.beads.get(key=key)

    def escalations(self, **filters):
        return list(self.project.escalations.filter(resolved_at=None, **filters).order_by("pk"))

    def messages(self, kind):
        return list(Message.objects.filter(agent__project=self.project, kind=kind).order_by("pk"))
