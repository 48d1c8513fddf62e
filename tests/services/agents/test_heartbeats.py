"""What agents report about themselves: questions, pauses and repeats."""

from datetime import timedelta

import pytest
from django.utils import timezone

from stalework.services.agents.heartbeats import REPORTS_KEPT
from stalework.services.agents.mailbox import reply_to_agent
from tests.support.work import bead

pytestmark = pytest.mark.usefixtures("reviewer")


def test_a_waiting_agent_escalates_at_once_and_gets_the_reply(world, reviewer):
    world.enter(bead(idle="2m"), bead("app-2", idle="2m"))
    world.beat(state="waiting", bead="app-1", note="May I migrate?")
    (escalation,) = world.escalations()
    assert (escalation.subject, "May I migrate?" in escalation.reason) == ("app-1", True)
    reply_to_agent(world.project.agents.get(), text="Yes", by=reviewer, now=timezone.now())
    assert [message.text for message in world.beat().messages] == ["Yes"]
    assert (world.escalations(), world.beat().messages) == ([], [])


def test_a_waiting_agent_without_a_bead_is_not_lost(world, mailoutbox):
    world.beat(state="waiting", note="May I migrate?")
    world.patrol()
    assert "May I migrate?" in mailoutbox[0].body
    world.beat()
    assert world.escalations() == []


def test_a_pause_lasts_twelve_hours_at_most(world):
    world.beat(state="paused", until=timezone.now() + timedelta(days=3))
    assert world.project.agents.get().paused_until == timezone.now() + timedelta(hours=12)


def test_a_second_question_after_a_reply_is_mailed_too(world, reviewer, mailoutbox):
    world.enter(bead(idle="2m"))
    world.beat(state="waiting", note="May I migrate?")
    world.patrol()
    reply_to_agent(world.project.agents.get(), text="Yes", by=reviewer, now=timezone.now())
    world.beat(state="waiting", note="May I drop the table?")
    world.patrol()
    assert (world.escalations()[0].state, len(mailoutbox)) == ("open", 2)


def test_a_question_from_a_run_beside_the_current_one_is_heard(world):
    world.enter(bead(idle="2m"))
    world.beat(run="1"), world.beat(run="2")
    world.beat(run="1", state="waiting", note="May I migrate?")
    assert "May I migrate?" in world.escalations()[0].reason
    world.beat(run="1")
    assert world.escalations() == []


def test_a_repeated_heartbeat_costs_two_queries(world, django_assert_num_queries):
    world.beat(run="1", branch="fix/login", unpushed=True)
    world.skip("1m")
    with django_assert_num_queries(2):
        world.beat(run="1", branch="fix/login", unpushed=True)
    assert world.project.agents.get().heartbeat_at == timezone.now()


def test_a_question_outlasts_a_heartbeat_that_does_not_repeat_it(world):
    world.enter(bead(idle="2m"), bead("app-2", idle="2m"))
    world.beat(state="waiting", bead="app-2", note="May I migrate?")
    world.beat(state="waiting")
    (escalation,) = world.escalations()
    assert (escalation.subject, "May I migrate?" in escalation.reason) == ("app-2", True)


def test_a_hooks_heartbeat_leaves_each_question_standing_until_its_reply(world, reviewer):
    world.enter(bead(idle="2m"))
    for question in ("May I migrate?", "May I drop the table?"):
        world.skip("1m")
        world.beat(state="waiting", note=question)
        world.beat(automatic=True, unpushed=True)
        assert question in world.escalations(state="open")[0].reason
        world.skip("1m")
        reply_to_agent(world.project.agents.get(), text="Yes", by=reviewer, now=timezone.now())
    assert [message.text for message in world.beat(automatic=True).messages] == ["Yes"]
    assert (world.escalations(), world.project.agents.get().unpushed) == ([], True)


@pytest.mark.parametrize(
    ("later", "report", "state"),
    [
        ("44m", {"run": "1"}, "paused"),
        ("45m", {"run": "1"}, "working"),
        ("1m", {"run": "2"}, "working"),
        ("1m", {"run": "1", "state": "exited"}, "exited"),
    ],
)
def test_a_hooks_heartbeat_leaves_a_pause_standing_while_it_and_its_run_last(
    world, later, report, state
):
    world.beat(run="1", state="paused", until=timezone.now() + timedelta(minutes=45))
    world.skip(later)
    world.beat(automatic=True, **report)
    agent = world.project.agents.get()
    assert (agent.state, agent.heartbeat_at) == (state, timezone.now())


def test_a_pause_without_an_end_lasts_an_hour(world):
    world.beat(state="paused")
    assert world.project.agents.get().paused_until == timezone.now() + timedelta(hours=1)


def test_a_new_question_is_heard_while_its_beads_source_is_on_hold(world):
    world.export(bead(idle="2m"))
    world.patrol()
    world.beat(state="waiting", note="May I migrate?")
    world.export()
    world.patrol()
    assert world.escalations(kind="agent") == []
    world.beat(state="waiting", note="May I drop the table?")
    assert "May I drop the table?" in world.escalations(kind="agent")[0].reason


def test_only_the_latest_reports_stay_and_ignored_ones_push_out_none_that_was_heeded(world):
    world.beat("Birch", note="Another's")
    world.beat(run="old")
    for number in range(REPORTS_KEPT + 2):
        world.beat(run="new", note=str(number))
    for _ in range(REPORTS_KEPT + 2):
        world.beat(run="old")

    amber, birch = (each.heartbeats for each in world.project.agents.order_by("name"))
    heeded = amber.filter(ignored=False).order_by("pk")
    assert [each.note for each in heeded] == [str(n) for n in range(2, REPORTS_KEPT + 2)]
    assert (amber.count(), birch.count()) == (2 * REPORTS_KEPT, 1)
