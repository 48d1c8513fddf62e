"""The witness patrol: recover abandoned work, and never take it from a live agent."""

from datetime import timedelta

import pytest
from django.utils import timezone

from stalework.models import Change, Message
from stalework.queries.beads.explanations import explain
from stalework.services.agents.mailbox import answer_message, reply_to_agent
from stalework.services.beads.decisions import ping, reassign
from stalework.services.changes.decisions import cancel_change
from tests.support.work import ago, bead, link, switch

pytestmark = pytest.mark.usefixtures("reviewer")


def test_a_live_agent_gets_one_ping_and_nobody_an_email(world, mailoutbox):
    world.enter(bead(idle="54m"))
    world.beat()
    world.skip("25s")
    world.patrol()
    world.live("5m", alive=["Amber"])
    assert (len(world.messages("ping")), mailoutbox, world.bead().cause) == (1, [], "alive")


def test_an_expired_lease_proves_nothing(world):
    world.enter(bead(idle="40m", lease_expires_at=ago("20m").isoformat()))
    world.patrol()
    world.live("2h")
    assert (world.bead().cause, world.bead().assignee) == ("unknown", "Amber")


def test_a_live_lease_outranks_an_exit(world):
    world.enter(bead(lease_expires_at=(timezone.now() + timedelta(minutes=5)).isoformat()))
    world.beat(state="exited")
    world.patrol()
    assert (world.bead().cause, world.bead().assignee) == ("alive", "Amber")


def test_a_dead_agents_bead_is_released_once(world, mailoutbox):
    world.enter(bead())
    world.beat(state="exited")
    world.patrol()
    world.live("15m")
    assert (world.bead().assignee, world.bead().status) == ("", "open")
    assert (Change.objects.count(), len(mailoutbox), world.escalations()) == (1, 1, [])
    assert "1 automatic reassignment" in mailoutbox[0].subject
    assert "Released from Amber by patrol" in mailoutbox[0].body
    assert "Stop work on app-1" in world.messages("notice")[0].text


def test_beads_go_to_the_least_loaded_live_backup(world):
    world.enter(bead("app-1"), bead("app-2"), bead("app-3"), bead("app-4", "1m", "Busy"))
    for name in ("Busy", "Free", "Absent"):
        switch(world, name, is_backup=True)
    world.beat("Busy"), world.beat("Free"), world.beat(state="exited")
    world.patrol()
    assert [world.bead(f"app-{n}").assignee for n in (1, 2, 3)] == ["Free", "Busy", "Free"]
    assert len(world.messages("handover")) == 3


def test_a_fresh_claim_by_an_unheard_agent_is_left_alone(world, mailoutbox):
    world.export(bead(idle="20s"))
    assert world.patrol().events == []
    assert (world.bead().level, Message.objects.count(), mailoutbox) == ("ok", 0, [])


def test_the_exit_of_an_earlier_run_is_ignored(world):
    world.enter(bead())
    world.beat(run="1"), world.beat(run="2")
    assert world.beat(run="1", state="exited").ignored
    world.live("30m")
    assert world.bead().assignee == "Amber"


def test_an_exit_from_before_the_last_activity_is_no_evidence(world):
    world.beat(state="exited")
    world.skip("1h")
    world.enter(bead())
    world.patrol()
    assert (world.bead().cause, world.bead().assignee) == ("unknown", "Amber")


def test_after_two_automatic_reassignments_a_person_decides(world):
    world.enter(bead(idle="1m"))
    for holder, backup in (("Amber", "Blue"), ("Blue", "Cyan"), ("Cyan", "Dune")):
        switch(world, backup, is_backup=True)
        world.skip("1m")
        world.beat(holder, state="exited")
        world.live("35m", alive=[backup])
    (escalation,) = world.escalations()
    assert world.bead().assignee == "Cyan"
    assert "reassigned automatically 2 times" in escalation.reason


def test_unpushed_work_waits_for_a_person_and_the_handover_names_the_branch(world, reviewer):
    world.enter(bead())
    world.beat(branch="fix/login", unpushed=True), world.beat(state="exited")
    world.patrol()
    assert "unpushed work on fix/login" in world.escalations()[0].reason
    reassign([world.bead()], assignee="Blue", by=reviewer, now=timezone.now())
    assert "fix/login" in world.messages("handover")[0].text
    assert world.escalations() == []


def test_a_person_gets_a_reminder_and_nothing_else(world, mailoutbox):
    switch(world, "Amber", is_person=True)
    switch(world, "Conductor", is_orchestrator=True)
    world.enter(bead(idle="2h"))
    world.patrol()
    assert (len(mailoutbox), Message.objects.count(), Change.objects.count()) == (1, 0, 0)


def test_paused_agents_keep_their_beads_and_are_each_pinged_at_their_time(world, mailoutbox):
    names = ["A", "B", "C", "D"]
    world.enter(*(bead(f"app-{name}", assignee=name) for name in names))
    for hours, name in enumerate(names, 1):
        world.beat(name, state="paused", until=timezone.now() + timedelta(hours=hours))
    world.live("55m")
    assert (world.messages("ping"), mailoutbox) == ([], [])
    for count in range(1, 5):
        world.live("5m" if count == 1 else "1h")
        assert [ping.agent.name for ping in world.messages("ping")] == names[:count]
    assert Change.objects.count() == 0


def test_our_own_ping_and_comment_do_not_put_off_the_escalation(world):
    ours = {"author": "stalework", "text": "Ping", "created_at": timezone.now().isoformat()}
    switch(world, "Conductor", is_orchestrator=True)
    world.export(bead(comments=[ours]))
    world.live("25m", alive=["Amber"])
    assert (len(world.messages("ping")), world.escalations()) == (1, [])
    world.live("15m", alive=["Amber"])
    assert (len(world.escalations()), len(world.messages("notice"))) == (1, 1)


def test_three_replies_in_a_row_count_and_the_fourth_does_not(world):
    world.enter(bead())
    for level in ("ok", "ok", "ok", "stale"):
        world.live("35m", alive=["Amber"])
        answer_message(world.messages("ping")[-1], text="On it", now=timezone.now())
        assert world.bead().level == level


@pytest.mark.parametrize(
    ("fields", "hold"),
    [
        ({"created_at": "2026-03-02T18:29:00Z"}, "a clock is wrong"),
        ({"issue_type": "epic"}, "it is an epic"),
        ({"dependencies": link("app-1", "app-2", "blocks")}, "blocked by app-2"),
    ],
)
def test_some_beads_are_held_for_a_person(world, fields, hold):
    world.enter(bead(**fields), bead("app-2", assignee="", status="open"))
    world.beat(state="exited")
    world.patrol()
    assert (world.bead().assignee, hold in world.escalations()[0].reason) == ("Amber", True)
    assert hold in explain(world.bead(), timezone.now()).safeguards


@pytest.mark.parametrize(("living", "held"), [(2, True), (3, False)])
def test_most_agents_dying_together_is_an_outage(world, living, held):
    world.enter(*(bead(f"app-{n}", assignee=f"Dead{n}") for n in range(3)))
    for n in range(3):
        world.beat(f"Dead{n}", state="exited")
    for n in range(living):
        world.beat(f"Live{n}")
    world.patrol()
    assert Change.objects.count() == (0 if held else 3)


@pytest.mark.parametrize(("opted_in", "assignee"), [(False, "Amber"), (True, "")])
def test_silence_is_death_only_by_choice(world, opted_in, assignee):
    world.configure(patrol__silent_is_dead=opted_in)
    world.enter(bead(idle="25m"))
    world.beat()
    world.live("25m")
    assert world.bead().assignee == assignee
    assert [each.cause for each in world.escalations()] == ([] if opted_in else ["silent"])


def test_agents_that_fall_silent_together_are_an_outage_however_their_pings_are_spread(world):
    world.configure(patrol__silent_is_dead=True)
    names = [f"agent-{n}" for n in range(5)]
    world.enter(*(bead(name, f"{29 - 7 * n}m", name) for n, name in enumerate(names)))
    for name in names:
        world.beat(name)
    world.live("65m")
    assert [world.bead(name).assignee for name in names] == names
    assert len(world.escalations()) == 5


def test_after_downtime_agents_get_time_to_report_and_then_one_message_goes(world, mailoutbox):
    world.configure(patrol__silent_is_dead=True, patrol__actions=["ping_agent"])
    world.enter(*(bead(f"app-{name}", "1m", name) for name in ("Amber", "Blue", "")))
    world.beat("Amber"), world.beat("Blue")
    world.patrol()
    world.skip("8h")
    world.patrol()
    assert (mailoutbox, [each.subject for each in world.escalations()]) == ([], ["app-"])
    world.enter(bead("app-Amber", "1s"))
    world.live("20m", alive=["Amber"])
    assert [each.subject for each in world.escalations()] == ["app-", "app-Blue"]
    assert len(mailoutbox) == 1


def test_patrols_run_seldom_still_mail(world, mailoutbox):
    world.enter(bead(idle="1m"))
    for _ in range(3):
        world.beat()
        world.patrol()
        world.skip("2h")
    world.patrol()
    assert mailoutbox


def test_a_repository_is_not_reassigned_without_write_back(world):
    world.export(bead())
    world.beat(state="exited")
    world.patrol()
    assert Change.objects.count() == 0
    assert "write-back is off" in world.escalations()[0].reason


def test_an_agent_that_comes_back_calls_off_a_pending_reassignment(world):
    world.export(bead())
    world.watch(write=True)
    world.beat(state="exited")
    world.patrol()
    assert (Change.objects.get().state, world.bead().pending_assignee) == ("pending", "")
    world.beat(run="2")
    assert (Change.objects.get().state, world.bead().pending_assignee) == ("cancelled", None)


def test_a_reassignment_that_a_person_cancelled_is_not_made_again(world, reviewer):
    world.export(bead())
    world.watch(write=True)
    world.beat(state="exited")
    world.patrol()
    cancel_change(Change.objects.get(), by=reviewer, now=timezone.now())
    world.live("10m")
    assert (Change.objects.count(), world.escalations()[0].cause) == (1, "held")


def test_each_bead_of_a_selection_gets_its_own_result(world, reviewer):
    world.enter(
        bead(), bead("app-2", status="closed"), bead("app-3"), bead("app-4", assignee="Blue")
    )
    beads = list(world.project.beads.order_by("key"))
    seen = {each.pk: each.version for each in beads}
    world.enter(bead("app-3", idle="1s"))
    results = reassign(beads, assignee="Blue", by=reviewer, now=timezone.now(), seen_versions=seen)
    assert [result.state for result in results] == ["applied", "refused", "refused", "refused"]


def test_a_reply_after_the_last_push_is_no_clock_fault(world):
    world.export(bead())
    world.patrol()
    world.project.sources.update(period=timedelta(days=1))
    world.skip("5m")
    answer_message(world.messages("ping")[0], text="On it", now=timezone.now())
    assert world.bead().level == "ok"


def test_the_last_dead_agents_bead_is_recovered_once_an_outage_is_over(world):
    world.enter(*(bead(f"app-{name}", assignee=name) for name in "ABC"))
    for name in "ABC":
        world.beat(name, state="exited")
    world.patrol()
    world.live("5m", alive=["A", "B"])
    assert [world.bead(f"app-{name}").assignee for name in "ABC"] == ["A", "B", ""]


def test_a_new_orchestrator_is_told_what_has_stalled_already(world):
    world.enter(bead(idle="2h", assignee=""))
    world.patrol()
    switch(world, "Conductor", is_orchestrator=True)
    world.patrol()
    assert "app-1" in world.messages("notice")[0].text


def test_a_ping_raises_nothing_about_a_bead_whose_source_is_on_hold(world, reviewer):
    world.export(bead())
    world.patrol()
    world.export()
    world.live("40m", every="20m")
    ping([world.bead()], by=reviewer, now=timezone.now())
    assert [each.kind for each in world.escalations()] == ["source"]
    world.export(bead(idle="71m"))
    world.patrol()
    assert [each.kind for each in world.escalations()] == ["bead"]


def test_an_earlier_runs_exit_is_ignored_even_after_the_current_one_exited(world):
    world.enter(bead())
    world.beat(run="1")
    world.beat(run="2"), world.beat(run="2", state="exited", unpushed=True)
    assert world.beat(run="1", state="exited", unpushed=False).ignored
    world.patrol()
    assert (world.bead().assignee, world.bead().cause) == ("Amber", "held")


@pytest.mark.parametrize(("alive", "assignee"), [(["Amber"], "Amber"), ([], "")])
def test_an_agent_that_restarted_while_stalework_was_down_gets_time_to_say_so(
    world, alive, assignee
):
    world.enter(bead(idle="1m"))
    world.beat(state="exited")
    world.patrol()
    world.skip("8h")
    world.patrol()
    assert world.bead().assignee == "Amber"
    world.live("15m", alive=alive)
    assert world.bead().assignee == assignee


def test_the_orchestrator_is_told_of_a_bead_that_has_waited_for_an_hour(world):
    switch(world, "Conductor", is_orchestrator=True)
    world.enter(bead(idle="2m"))
    world.beat(state="waiting", note="May I migrate?")
    world.live("55m")
    assert world.messages("notice") == []
    world.live("15m")
    assert ["May I migrate?" in each.text for each in world.messages("notice")] == [True]


def test_the_handover_has_the_last_note_and_the_replies_that_were_never_read(world, reviewer):
    world.enter(bead(), bead("app-2", "1m"))
    switch(world, "Blue", is_backup=True)
    world.beat(state="waiting", note="May I migrate?")
    amber = world.project.agents.get(name="Amber")
    for key, text in (("app-1", "Only on staging"), ("app-2", "Not this one")):
        reply_to_agent(amber, text=text, by=reviewer, now=timezone.now(), bead=world.bead(key))
    world.beat(state="exited"), world.beat("Blue")
    world.patrol()
    (note,) = (message.text for message in world.beat("Blue").messages)
    assert all(words in note for words in ("May I migrate?", "Only on staging"))
    assert "Not this one" not in note


def test_a_released_bead_names_the_branch_for_whoever_claims_it(world, reviewer):
    world.enter(bead())
    world.beat(state="exited", branch="fix/login", unpushed=True)
    (result,) = reassign([world.bead()], assignee="", by=reviewer, now=timezone.now())
    assert result.change.edit.comment.endswith("Amber reported unpushed work on fix/login.")


def test_nobody_is_pinged_about_a_finished_bead(world, reviewer):
    world.enter(bead(status="closed"))
    (result,) = ping([world.bead()], by=reviewer, now=timezone.now())
    assert (result.state, world.messages("ping")) == ("refused", [])
