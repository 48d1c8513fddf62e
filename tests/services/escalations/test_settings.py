"""A setting applies to what is already open."""

from datetime import timedelta

import pytest
from django.utils import timezone

from stalework.services.escalations import decisions
from tests.support.under_way import inbox, signed
from tests.support.work import bead, switch

pytestmark = pytest.mark.usefixtures("reviewer")


@pytest.fixture
def stalled(world):
    world.export(bead(idle="3h"))
    world.patrol()
    return world.escalations()


def test_raising_the_threshold_takes_beads_out_of_the_inbox(world):
    switch(world, "Pat", is_person=True)
    world.export(bead("a", "3h"), bead("b", "3h", ""), bead("c", "3h", "Pat"), bead("d", "9h"))
    world.patrol()
    assert inbox(world) == ["a", "b", "c", "d"]
    world.configure(patrol__escalation_threshold="8h")
    world.patrol()
    assert inbox(world) == ["d"]


@pytest.mark.parametrize(("remind_after", "mails"), [("1h", 3), ("9h", 1)])
def test_remind_after(world, stalled, mailoutbox, remind_after, mails):
    world.configure(alerts__remind_after=remind_after)
    world.live("5h", every="1h")
    assert len(mailoutbox) == mails


def test_max_reminders_stops_them_and_starts_them_again(world, stalled, mailoutbox):
    world.configure(alerts__max_reminders=0)
    world.live("9h", every="3h")
    assert len(mailoutbox) == 1
    world.configure(alerts__max_reminders=1)
    world.live("9h", every="3h")
    assert len(mailoutbox) == 2


def test_lapse_after_moves_an_acknowledgement_but_no_snooze(world, reviewer):
    world.export(bead("seen", "3h"), bead("later", "3h"))
    world.patrol()
    decisions.acknowledge(world.escalations(subject="seen"), **signed(reviewer))
    later = world.escalations(subject="later")
    decisions.snooze(later, duration=timedelta(days=1), **signed(reviewer))
    world.configure(alerts__lapse_after="1h")
    assert world.escalations(subject="seen")[0].due_at == timezone.now() + timedelta(hours=1)
    world.live("1h", every="1h")
    assert inbox(world) == ["seen"]


def test_reopening_a_low_escalation_starts_no_reminders(world, reviewer):
    world.export(bead(idle="3h", priority=4))
    world.patrol()
    decisions.acknowledge(world.escalations(), **signed(reviewer))
    decisions.reopen(world.escalations(), **signed(reviewer))
    assert world.escalations()[0].due_at is None
    world.live("9h", every="3h")
    assert world.escalations()[0].reminders == 0
