from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from stalework.models import Escalation, Event, Membership
from stalework.models.history import HistoryIsFinalError
from stalework.services.escalations import decisions
from stalework.services.refusals import ConflictError, RefusedError
from tests.support.work import bead, link

pytestmark = pytest.mark.usefixtures("reviewer")


@pytest.fixture
def stalled(world):
    world.export(bead(idle="2h"))
    world.patrol()
    return world.escalations()


def test_twelve_patrols_send_one_email(world, stalled, mailoutbox):
    world.live("1h")
    assert (len(mailoutbox), Escalation.objects.count()) == (1, 1)


def test_it_resolves_by_itself_and_a_recurrence_is_a_new_one(world, stalled):
    world.export(bead(idle="1s"))
    world.patrol()
    assert (world.escalations(), world.project.counts["inbox"]) == ([], 0)
    world.live("65m")
    assert (len(world.escalations()), Escalation.objects.count()) == (1, 2)


def test_two_reminders_follow_and_the_second_goes_to_admins_too(world, project_admin, mailoutbox):
    Membership.objects.filter(user=project_admin).update(alerts=False)
    world.export(bead(idle="2h"))
    world.live("20h", every="1h")
    assert [mail.to[0].split("@")[0] for mail in mailoutbox].count("reviewer") == 3
    assert [mail.to for mail in mailoutbox].count([project_admin.email]) == 1


def test_an_acknowledgement_lapses_after_a_day_and_is_mailed(world, stalled, reviewer, mailoutbox):
    decisions.acknowledge(stalled, by=reviewer, now=timezone.now())
    world.live("23h", every="1h")
    assert (world.escalations()[0].state, len(mailoutbox)) == ("acknowledged", 1)
    world.live("1h", every="1h")
    assert (world.escalations()[0].state, len(mailoutbox)) == ("open", 2)


def test_a_snooze_ends(world, stalled, reviewer, mailoutbox):
    decisions.snooze(stalled, duration=timedelta(hours=2), by=reviewer, now=timezone.now())
    world.live("2h", every="1h")
    assert (world.escalations()[0].state, len(mailoutbox)) == ("open", 2)


def test_only_a_reviewer_of_the_project_can_be_assigned(world, stalled, reviewer, outsider):
    with pytest.raises(RefusedError, match="not a reviewer"):
        decisions.assign(stalled, to=outsider, by=reviewer, now=timezone.now())
    decisions.assign(stalled, to=reviewer, by=reviewer, now=timezone.now())
    assert world.escalations()[0].assigned_to == reviewer


def test_acknowledging_what_has_resolved_says_so(world, stalled, reviewer):
    world.export(bead(status="closed"))
    world.patrol()
    with pytest.raises(ConflictError, match="resolved"):
        decisions.acknowledge(stalled, by=reviewer, now=timezone.now())


def test_the_order_is_severity_then_work_held_up_then_age(world):
    world.export(
        bead("old", "9h"),
        bead("young", "2h"),
        bead("blocker", "2h"),
        bead("urgent", "2h", priority=0),
        bead("waiter", status="open", dependencies=link("waiter", "blocker", "blocks")),
    )
    world.patrol()
    ranked = Escalation.objects.order_by(*Escalation.RANK)
    assert [each.subject for each in ranked] == ["urgent", "blocker", "old", "young"]


def test_the_history_cannot_be_edited(stalled):
    event = Event.objects.last()
    for edit in (event.save, event.delete, Event.objects.all().delete):
        with pytest.raises(HistoryIsFinalError):
            edit()
    with pytest.raises(HistoryIsFinalError):
        Event.objects.update(text="")


def test_a_quiet_patrol_reads_no_bead(world):
    world.enter(*(bead(f"app-{n}", "2h", "") for n in range(30)))
    world.patrol()
    with CaptureQueriesContext(connection) as queries:
        world.patrol()
    assert not [query for query in queries if '"stalework_bead"."title"' in query["sql"]]


def test_a_snooze_outlasts_a_pause_and_ends_only_after_it(world, stalled, reviewer, mailoutbox):
    decisions.snooze(stalled, duration=timedelta(hours=1), by=reviewer, now=timezone.now())
    world.beat(state="paused", until=timezone.now() + timedelta(minutes=90))
    world.live("80m", every="10m")
    assert (world.escalations()[0].state, len(mailoutbox)) == ("snoozed", 1)
    world.live("10m", every="10m")
    assert (Escalation.objects.get().state, len(mailoutbox)) == ("open", 2)


def test_one_changed_bead_costs_no_query_for_each_of_the_others(
    world, django_assert_max_num_queries
):
    world.enter(*(bead(f"app-{n}", "1m") for n in range(100)))
    with django_assert_max_num_queries(60):
        world.enter(bead(idle="1s"))
