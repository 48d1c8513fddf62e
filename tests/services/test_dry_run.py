"""A rehearsed patrol says what it would do, and does none of it."""

import pytest
from django.utils import timezone

from stalework.models import Event
from stalework.services.beads.decisions import reassign
from stalework.services.patrol import Report
from tests.support.work import bead, script, switch

pytestmark = pytest.mark.usefixtures("reviewer")


def test_a_dry_run_reports_and_changes_nothing(world, mailoutbox):
    world.enter(bead(), bead("app-2", "2h", "Blue"))
    world.beat(state="exited")
    events = Event.objects.count()
    done = {(event.subject, event.action) for event in world.patrol(dry_run=True).events}
    assert done >= {("app-1", "released"), ("app-2", "escalated"), ("app-2", "pinged")}
    assert (Event.objects.count(), world.escalations(), mailoutbox) == (events, [], [])
    assert (world.bead().assignee, world.project.patrolled_at) == ("Amber", None)


def test_a_dry_run_probes_only_those_that_a_patrol_would(world, settings):
    settings.STALEWORK_PROBE_COMMAND = script("print('dead')")
    switch(world, "Pat", is_person=True)
    world.export(bead(), bead("app-2", assignee="Pat"))
    rehearsed, done = (
        [(event.subject, event.action) for event in world.patrol(dry_run=dry_run).events]
        for dry_run in (True, False)
    )
    assert (rehearsed, ("Amber", "probed") in done) == (done, True)


def test_a_dry_run_names_the_changes_that_it_would_write(world, reviewer):
    world.export(bead())
    world.watch(write=True)
    world.patrol()
    reassign([world.bead()], assignee="Blue", by=reviewer, now=timezone.now())
    (event,) = world.patrol(dry_run=True).events
    assert (event.subject, event.action) == ("app-1", "written")


def test_a_real_patrols_report_holds_its_events_as_a_list(world):
    world.enter(bead(idle="2h"))
    before = Event.objects.count()
    report = world.patrol()
    assert isinstance(report.events, list)
    assert "escalated" in [event.action for event in report.events]
    assert report == Report(events=list(Event.objects.order_by("pk")[before:]))
