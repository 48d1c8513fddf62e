"""What a report costs, and what stays of it."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from stalework.models import Alert, Bead, Claim, Escalation, Event, Run, Step
from stalework.services.pruning import prune
from stalework.services.runs.timeline import STEPS_KEPT
from stalework.services.runs.verdicts import review_due_runs
from tests.support.api_client import bead_record
from tests.support.laptops import decide, shown

FAILURE = {"tool": "Bash", "line": "pytest", "output_hash": "o", "failed": True, "failure": "E 1"}


@pytest.fixture
def holder(api, laptop):
    api.post("beads/", [bead_record(idle="1s", assignee="Ash")])
    laptop.tell("tool_ended", tool="Bash", claimed=["app-1"])
    return laptop


def calls(laptop, count, **facts):
    kinds = ("tool_began", "tool_ended") * count
    return [laptop.event(kind, tool="Bash", **facts) for kind in kinds]


def test_tool_calls_take_the_same_few_queries_however_many_come(holder, clock):
    counts = []
    for count in (1, 20):
        clock.shift(timedelta(seconds=2))
        with CaptureQueriesContext(connection) as queries:
            assert holder.post(*calls(holder, count)).json()["beads"] == {"s1": ["app-1"]}
        counts.append(len(queries))
        assert Bead.objects.get().run_worked_at == timezone.now()
    assert counts[0] == counts[1] <= 16


def test_a_tool_call_clears_the_stale_bead_of_a_run_that_was_in_touch(holder, world):
    world.skip("31m")
    holder.post()
    world.patrol()
    assert Bead.objects.get().level == "stale"
    holder.post(*calls(holder, 1))
    assert Bead.objects.get().level == "ok"


def test_a_turn_that_ends_with_a_bead_is_a_wait(api, holder):
    holder.tell("turn_ended")
    assert shown(api, "state", "waits_for") == ("waiting", "idle")
    holder.tell("prompted")
    assert shown(api, "state", "waits_for") == ("working", "")


def test_a_loop_is_found_across_reports_and_ends_once_its_subagent_is_gone(api, laptop):
    for _ in range(5):
        assert shown(api, "loops") == (0,)
        laptop.post(laptop.event("tool_ended", **FAILURE, subagent="tester"), *calls(laptop, 1))
    laptop.post(*calls(laptop, 6))
    assert shown(api, "state", "loops") == ("looping", 1)
    laptop.post(*calls(laptop, 1))
    assert shown(api, "state") == ("working",)


def test_each_run_keeps_its_own_latest_steps(laptop):
    laptop.begin("s2")
    for number in range(3):
        laptop.post(*calls(laptop, STEPS_KEPT // 2, line=str(number)))
    assert {*Step.objects.filter(run__key="s1").values_list("line", flat=True)} == {"1", "2"}
    assert Step.objects.count() == STEPS_KEPT + 1


def test_decisions_and_alerts_outlive_their_run(project, api, laptop, clock):
    laptop.tell("asked_question", text="Which port?")
    clock.shift(timedelta(minutes=3))
    laptop.post()
    review_due_runs(project, now=timezone.now())
    decide(api, "reply", text="8080")
    decide(api, "stop")
    laptop.tell("exited")
    kept = [set(model.objects.all()) for model in (Alert, Escalation, Event)]

    prune(now=timezone.now() + timedelta(days=31))

    assert not Run.objects.exists()
    assert all(kept)
    assert [set(model.objects.all()) for model in (Alert, Escalation, Event)] == kept
    assert project.events.get(action="replied").text == "8080"


def test_a_lost_run_and_an_ended_claim_go_though_their_machine_reports_on(holder, clock):
    holder.begin("s2").tell("tool_ended", tool="Bash", let_go=["app-1"])
    clock.shift(timedelta(days=31))
    holder.post(*calls(holder, 1), followed=["s1"])

    prune(now=timezone.now())

    assert [run.key for run in Run.objects.all()] == ["s1"]
    assert not Claim.objects.exists()
