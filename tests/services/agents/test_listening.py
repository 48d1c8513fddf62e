"""Time in which an agent could not have reported is never evidence against it."""

from datetime import timedelta

import pytest
from django.utils import timezone

from stalework.models import Change
from stalework.models.agents import Shift
from stalework.rules.listening import LAPSE
from stalework.services.agents.listening import note_listening
from stalework.services.beads.decisions import reassign
from stalework.services.schedule import due_projects
from tests.support.work import bead, switch

pytestmark = pytest.mark.usefixtures("reviewer")


class Site:
    """The worker patrols every minute, whether or not the site is up."""

    def __init__(self, world):
        self.world = world
        self.start()

    def start(self):
        self.shift = Shift(since=timezone.now(), until=timezone.now())

    def beat(self, **report):
        self.world.beat(through_site=True, **report)

    def up(self, minutes):
        for _ in range(minutes):
            for _ in range(timedelta(minutes=1) // LAPSE + 1):
                self.world.clock.shift(LAPSE - timedelta(seconds=3))
                self.shift = note_listening(self.shift, now=timezone.now())
            self.world.patrol()

    def down(self, minutes):
        self.world.live(f"{minutes}m", every="1m")
        self.start()


@pytest.fixture
def site(world):
    world.configure(patrol__silent_is_dead=True)
    world.enter(bead(idle="15m"))
    return Site(world)


@pytest.mark.parametrize("state", ["exited", "working"])
@pytest.mark.parametrize(("returns", "assignee"), [(True, "Amber"), (False, "")])
def test_a_bead_is_kept_until_the_site_has_listened_for_a_window(
    world, site, state, returns, assignee
):
    site.beat(state=state)
    site.up(12)
    site.down(25)
    site.up(9)
    assert Change.objects.count() == 0
    if returns:
        site.beat(run="2")
    site.up(3)
    assert world.bead().assignee == assignee


@pytest.mark.parametrize("state", ["exited", "working"])
def test_a_site_that_keeps_failing_takes_nothing_and_people_are_told(world, site, state):
    site.beat(state=state)
    for _ in range(7):
        site.up(6)
        site.down(1)
    assert Change.objects.count() == 0
    assert "The site has been down" in world.escalations()[0].reason


@pytest.mark.parametrize(("state", "was_down"), [("working", False), ("exited", True)])
def test_a_deadline_that_passes_between_the_sites_stamps_wakes_another_patrol(
    world, site, state, was_down
):
    site.beat(state=state)
    if was_down:
        site.down(17)
    site.up(9 if was_down else 18)
    world.skip("1s")
    world.patrol()
    due_at = world.bead().due_at
    site.shift.until = due_at - timedelta(seconds=1)
    site.shift.save()
    world.clock.shift(due_at - timezone.now() + timedelta(seconds=1))
    world.patrol()
    assert world.bead().assignee == "Amber"

    world.skip("4s")
    note_listening(site.shift, now=timezone.now())
    assert due_projects(timezone.now())
    world.patrol()
    assert world.bead().assignee == ""


def test_an_exit_counts_at_once_while_the_site_stays_up(world, site):
    site.up(16)
    site.beat(state="exited")
    world.patrol()
    assert world.bead().assignee == ""


def test_a_site_that_went_down_a_moment_ago_does_not_vouch_for_an_exit(world, site):
    site.beat(state="exited")
    site.up(14)
    world.enter(bead(idle="29m55s"))
    world.skip("10s")
    world.patrol()
    assert world.bead().assignee == "Amber"


def test_a_suspended_site_begins_a_new_shift(world, site):
    site.beat(state="exited")
    site.up(1)
    world.live("20m")
    site.up(5)
    assert world.bead().assignee == "Amber"


@pytest.mark.parametrize("state", ["exited", "working"])
@pytest.mark.parametrize("every", ["5m", "15m", "2h"])
def test_agents_on_the_local_database_are_recovered_by_cron_alone(world, site, state, every):
    site.beat()
    site.up(1)
    world.beat(state=state)
    for _ in range(7):
        world.live(every, every=every)
    assert world.bead().assignee == ""


def test_one_mail_names_every_automatic_reassignment_and_no_other(world, reviewer, mailoutbox):
    world.enter(bead(priority=4), bead("app-2"), bead("app-3", "1m"))
    switch(world, "Blue", is_backup=True)
    world.beat("Blue"), world.beat(state="exited")
    reassign([world.bead("app-3")], assignee="Blue", by=reviewer, now=timezone.now())
    world.patrol()
    (mail,) = mailoutbox
    assert "2 automatic reassignments" in mail.subject
    assert mail.body.count("Reassigned to Blue from Amber") == 2
    assert (world.escalations(), "app-3" in mail.body) == ([], False)


def test_reassigning_drops_the_old_holders_queued_ping(world, reviewer):
    world.enter(bead(), bead("app-2"))
    world.patrol()
    reassign([world.bead()], assignee="Blue", by=reviewer, now=timezone.now())
    got = [(message.kind, message.bead.key) for message in world.beat().messages]
    assert got == [("ping", "app-2"), ("notice", "app-1")]
