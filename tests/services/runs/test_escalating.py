"""When a run needs a person."""

import pytest
from django.utils import timezone

from stalework import tasks
from stalework.alerts.outbox import deliver
from stalework.queries.projects.thresholds import preview_setting
from stalework.services.patrol import patrol
from tests.support.api_client import api_client
from tests.support.hooked import Hooked, holding, live, wait
from tests.support.work import bead, link


def causes(world):
    return [(each.kind, each.cause) for each in world.escalations()]


def test_a_request_for_permission_is_mailed_without_a_patrol_and_clears(
    world, reviewer, mailoutbox
):
    one = holding(world).become("waiting", "permission", "rm -rf build")
    wait(world, "2m", one)
    assert not causes(world)
    world.skip("1s")
    assert tasks.review_runs in [job.task for job in tasks.due_jobs(timezone.now())]
    wait(world, "1s", one)
    deliver(now=timezone.now())
    [escalation], [mail] = world.escalations(), mailoutbox
    assert escalation.reason.endswith("is waiting for permission: rm -rf build")
    assert escalation.reason == world.bead().reason
    assert escalation.reason in " ".join(mail.body.split())
    assert tasks.review_runs not in [job.task for job in tasks.due_jobs(timezone.now())]
    live(world, "2h", one)
    assert causes(world) == [("run", "permission")]
    one.become("working")
    assert (causes(world), world.bead().level) == ([], "ok")


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        (("waiting", "permission", "rm -rf build"), ("run", "permission")),
        (("dead",), ("bead", "dead")),
    ],
)
def test_a_patrol_that_began_earlier_does_not_resolve_what_escalated_meanwhile(world, state, cause):
    one = holding(world).become(*state)
    wait(world, "110s", one)
    began = timezone.now()
    wait(world, "20s", one)
    patrol(world.project, now=began)
    assert causes(world) == [cause]


@pytest.mark.parametrize(
    ("state", "fields", "quiet", "cause"),
    [
        (("waiting", "answer", "Which?"), {"attended": True}, "1h", ("run", "waiting")),
        (("waiting", "idle"), {}, "1h", ("bead", "alive")),
        (("paused",), {"error": "rate_limit"}, "12h", ("run", "stays_paused")),
        (("paused",), {"error": "billing_error"}, "1h", ("run", "stays_paused")),
    ],
)
def test_the_patient_cases(world, state, fields, quiet, cause):
    one = holding(world).become(*state, **fields)
    wait(world, quiet, one)
    world.patrol()
    assert not causes(world)
    live(world, "5m", one)
    assert causes(world) == [cause]


@pytest.mark.parametrize("state", ["ready", "dead", "exited"])
def test_a_run_with_nothing_in_hand_raises_nothing(world, state):
    live(world, "2h", Hooked(world).become(state))
    assert not causes(world)


@pytest.mark.parametrize(("attended", "pings"), [(False, 1), (True, 0)])
def test_an_idle_run_is_pinged_once_unless_it_is_attended(world, attended, pings):
    one = holding(world, attended=attended).become("waiting", "idle")
    live(world, "35m", one)
    one.work().become("waiting", "idle")
    live(world, "65m", one)
    assert (len(world.messages("ping")), causes(world)) == (pings, [("bead", "alive")])


def test_losing_touch_neither_raises_nor_clears(world):
    one = holding(world).become("waiting", "answer", "Which?")
    live(world, "10m")
    assert not causes(world)
    one.report()
    live(world, "2h")
    [escalation] = world.escalations()
    assert "out of touch" in escalation.reason


def test_a_waiting_heartbeat_still_escalates_at_once(world):
    holding(world)
    world.beat(state="waiting", note="Which?", bead="app-1")
    assert [cause for _, cause in causes(world)] == ["waiting"]


def test_the_preview_counts_runs(world):
    one = Hooked(world).become("waiting", "answer", "Which?")
    wait(world, "1m", one)
    key, now = "agents.waiting_threshold", timezone.now()
    assert "1 run would be escalated" in preview_setting(
        world.project, key=key, typed="30s", now=now
    )


def test_the_inbox_is_not_clear_while_ready_beads_have_nobody(world, client, viewer):
    client.force_login(viewer)
    world.enter(
        bead("app-1", status="open", defer_until="2030-01-01T00:00:00Z"),
        bead("app-2", status="open", dependencies=link("app-2", "app-1", "blocks")),
        bead("app-3", status="open", dependencies=link("app-3", "app-2", "parent-child")),
    )
    world.patrol()
    assert "All clear" in client.get("/").text
    world.enter(bead("app-4", status="open"))
    world.patrol()
    page = client.get("/").text
    assert "shop has 1 ready bead, and no agent at work" in page
    assert "All clear" not in page
    Hooked(world).work()
    assert "All clear" in client.get("/").text


def test_too_few_agents_escalate_and_clear(world, client, reviewer, mailoutbox):
    world.configure(agents__expected=1)
    world.enter(bead(status="open"))
    one = Hooked(world).become("exited")
    assert not causes(world)
    wait(world, "121s", one)
    deliver(now=timezone.now())
    [escalation], [mail] = world.escalations(), mailoutbox
    assert "no agent at work, where it expects 1" in mail.body
    client.force_login(reviewer)
    for page in ("/", f"/escalations/{escalation.pk}/staffing/"):
        assert "where it expects 1" in client.get(page).text
    Hooked(world, "two").work()
    assert not causes(world)


def test_a_run_that_died_before_its_claim_was_confirmed_escalates_in_time(world):
    world.export(bead(idle="1d", status="open"))
    world.patrol()
    one = Hooked(world).claim().become("dead")
    world.export(bead(idle="1s"))
    world.patrol()
    wait(world, "2s", one)
    wait(world, "2m", one)
    assert causes(world) == [("bead", "dead")]


def test_the_api_shows_each_kind(world):
    world.configure(agents__expected=2)
    world.enter(bead("app-3", status="open"))
    one = holding(world).become("waiting", "permission", "rm -rf build")
    two = holding(world, "two", "app-2").become("dead")
    wait(world, "3m", one, two)
    rows = api_client(world.project).get("escalations/").json()["results"]
    assert {(row["kind"], row["cause"], row["run"]) for row in rows} == {
        ("run", "permission", "one"),
        ("bead", "dead", "two"),
        ("project", "too_few_agents", None),
    }


def test_the_question_at_the_end_of_a_long_message_is_what_people_see(world, client, superuser):
    message = "I changed many things. " * 40 + "\n\nWhich port?\n\n- 80\n- 8080"
    one = holding(world, assignee="").become("waiting", "answer", message)
    wait(world, "3m", one)
    assert world.escalations()[0].reason.endswith("an answer: Which port? - 80 - 8080")
    client.force_login(superuser)
    for page in ("/", "/agents/"):
        assert ">Which port?" in client.get(page).text
    assert "Nobody" not in client.get(f"/beads/{world.bead().pk}/").text.partition("Holder")[2]
