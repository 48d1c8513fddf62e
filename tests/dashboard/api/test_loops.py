"""What a loop is told to do, and the route through which `stalework loop` reports."""

from datetime import timedelta

import pytest
from django.utils.timezone import now

from stalework.models import Goal
from stalework.models.agents import Shift
from stalework.services.agents.listening import note_listening
from tests.support.api_client import api_client
from tests.support.goals import attempt, configure, stuck_goal, work

pytestmark = pytest.mark.usefixtures("clock")


@pytest.fixture
def api(project):
    return api_client(project)


def report(api, phase="ready", runner="laptop", **body):
    return api.put("loops/G1/", {"runner": runner, "phase": phase, **body})


def action(api):
    return api.get("goals/G1/").json()["action"]


def done(second, value=9, result="partial"):
    return {"at": f"2026-03-02T11:00:{second:02}Z", "result": result, "value": value}


def test_an_attempt_says_whether_to_go_on_wait_or_stop(api):
    results = ["failed"] * 4 + ["achieved"]
    answers = [api.post("goals/G1/attempts/", {"result": each}).json() for each in results]
    assert [each["action"] for each in answers] == ["continue"] * 3 + ["wait", "stop"]


@pytest.mark.parametrize(
    ("method", "path", "body", "more"),
    [
        ("post", "consultations/{}/answer/", {"approach": "Page", "confidence": "high"}, 3),
        ("put", "goals/G1/guidance/", {"approach": "Page"}, 3),
        ("post", "consultations/{}/decisions/", {"action": "cancel"}, 1),
        ("post", "goals/G1/decisions/", {"action": "continue"}, 4),
    ],
)
def test_each_way_of_answering_lets_the_loop_go_on_for_a_time(
    api, project, method, path, body, more
):
    stuck_goal(project)
    work(project)
    assert action(api) == "wait"
    getattr(api, method)(path.format(project.consultations.get().pk), body)
    for _ in range(more):
        assert report(api).json()["action"] == "continue"
        attempt(project)
    assert action(api) == "wait"


def test_a_repeated_report_adds_nothing(api):
    report(api, iterations=[done(1)])
    assert report(api, iterations=[done(1), done(2)]).json()["iteration"] == 2


def test_guidance_is_not_read_by_an_agent_that_is_already_at_work(api):
    report(api)
    api.put("goals/G1/guidance/", {"approach": "Page"})
    report(api, "working")
    report(api, iterations=[done(1)])
    assert Goal.objects.get().guidance_read_iteration == 1


def test_a_second_loop_is_refused_until_the_first_ends_or_falls_silent(api, clock):
    report(api)
    assert report(api, runner="ci").status_code == 409
    report(api, "ended")
    assert report(api, runner="ci").status_code == 200
    clock.shift(timedelta(minutes=1))
    assert report(api).status_code == 200


def test_an_iteration_that_crossed_a_stop_raises_nothing(api, project):
    assert report(api).status_code == 200
    api.post("goals/G1/decisions/", {"action": "stop"})
    answer = report(api, iterations=[done(1)]).json()
    assert (answer["action"], answer["action_reason"]) == (
        "stop",
        "token reviewer stopped the loop",
    )
    assert not project.escalations.exists()


def test_only_a_loop_that_runs_can_be_stopped(api, client, reviewer):
    report(api)
    client.force_login(reviewer)
    page = f"/goals/{Goal.objects.get().pk}/"
    assert "?action=stop" in client.get(page).text
    report(api, "ended")
    assert "?action=stop" not in client.get(page).text
    assert "Stop the loop" not in client.get(f"{page}?action=stop").text
    assert api.post("goals/G1/decisions/", {"action": "stop"}).status_code == 400


def test_a_reopened_goal_starts_at_the_foot_of_the_ladder(api, project):
    configure(project, stuck_threshold=2)
    report(api, target=0, iterations=[done(1), done(2), done(3), done(4, 0, "achieved")])
    report(api, status="in_progress", current=7)
    assert report(api, iterations=[done(5, 7)]).json()["action"] == "continue"


@pytest.mark.parametrize(("last", "causes"), [("ended", []), ("working", ["quiet"])])
def test_only_a_loop_that_vanished_is_quiet(api, project, clock, last, causes):
    report(api, iterations=[done(1)])
    clock.shift(timedelta(hours=3))
    report(api, "working")
    work(project)
    assert not project.escalations.exists()
    assert Goal.objects.get().running_at == now()
    report(api, last)
    clock.shift(timedelta(days=1))
    work(project)
    assert [each.cause for each in project.escalations.all()] == causes


@pytest.mark.parametrize(("up_for", "cause"), [(10, "unknown"), (90, "quiet")])
def test_a_loop_may_have_ended_while_the_site_was_down(api, project, clock, up_for, cause):
    report(api, iterations=[done(1)])
    last = Shift.objects.create(since=now(), until=now() + timedelta(seconds=up_for))
    clock.shift(timedelta(days=2))
    note_listening(last, now=now())
    work(project)
    assert (Goal.objects.get().cause, project.escalations.exists()) == (cause, cause == "quiet")
    assert not report(api, "working").json()["cause"]
