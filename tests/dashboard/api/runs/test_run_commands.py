from datetime import timedelta

import pytest
from django.utils import timezone

from stalework.services.runs.verdicts import review_due_runs
from tests.support.api_client import bead_record
from tests.support.laptops import decide, shown


def ask(laptop, request, text="rm x"):
    laptop.tell("asked_permission", tool="Bash", text=text, request=request)


def offered(laptop, *names):
    [command] = laptop.post().json()["commands"]
    return tuple(command[name] for name in names)


def test_only_an_ended_run_is_resumed_and_only_once(api, laptop):
    assert decide(api, "resume").status_code == 409
    laptop.tell("died")
    assert [decide(api, "resume", text="Use Redis").status_code for _ in range(2)] == [200, 409]
    assert offered(laptop, "action", "run", "text") == ("resume", "s1", "Use Redis")


def test_a_denial_carries_its_reason(project, api, laptop):
    ask(laptop, "r1")
    decide(api, "deny", text="Keep it")
    number, *command = offered(laptop, "id", "action", "request", "text")
    assert command == ["deny", "r1", "Keep it"]
    laptop.tell("obeyed", command=number)
    assert shown(api, "state") == ("working",)
    assert project.events.get(action="deny requested").text == "rm x\nKeep it"


@pytest.mark.parametrize("action", ["approve", "resume"])
def test_a_command_that_fails_brings_its_escalation_back(project, api, laptop, clock, action):
    api.post("beads/", [bead_record(idle="1s", assignee="Ash")])
    laptop.tell("tool_ended", tool="Bash", claimed=["app-1"])
    ask(laptop, "r1") if action == "approve" else laptop.tell("died")
    clock.shift(timedelta(minutes=3))
    laptop.post()
    review_due_runs(project, now=timezone.now())
    decide(api, action)
    assert project.escalations.get().under_way

    laptop.tell("obeyed", command=offered(laptop, "id")[0], error="It is too late")
    back = project.escalations.get()
    assert (back.state, bool(back.under_way)) == ("open", False)
    assert back.came_back == f"The command to {action} was not carried out: It is too late"


@pytest.mark.parametrize(
    ("earlier", "status"), [("undecided", 409), ("decided", 200), ("old", 200), ("terminal's", 200)]
)
def test_an_approval_with_no_number_is_refused_if_it_may_mean_another_request(
    api, laptop, clock, earlier, status
):
    ask(laptop, "" if earlier == "terminal's" else "r1", "ls")
    if earlier == "decided":
        decide(api, "approve")
    if earlier == "old":
        clock.shift(timedelta(minutes=16))
    ask(laptop, "r2")
    assert decide(api, "approve").status_code == status


def test_the_command_that_allows_more_keeps_what_is_allowed(api, laptop):
    laptop.post(allow=["approve"])
    assert "connect --allow stop --allow approve`" in decide(api, "stop").json()["detail"]


@pytest.mark.parametrize("order", [("start", "resume"), ("resume", "start")])
def test_a_bead_is_not_given_both_a_fresh_agent_and_its_old_one(api, laptop, clock, order):
    api.post("beads/", [bead_record(idle="1s", assignee="Ash")])
    laptop.tell("tool_ended", tool="Bash", claimed=["app-1"])
    clock.shift(timedelta(seconds=5))
    laptop.tell("died")
    paths = {"start": "beads/app-1/decisions/", "resume": "runs/s1/decisions/"}
    assert [api.post(paths[each], {"action": each}).status_code for each in order] == [200, 409]
