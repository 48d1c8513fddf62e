import re
from datetime import timedelta
from html import unescape

import pytest
from django.utils import timezone

from stalework.models import Message, Run, Token
from stalework.repository.read import read_repository
from stalework.services.agents.mailbox import reply_to_agent
from stalework.services.people.tokens import revoke_token
from stalework.services.pruning import prune
from stalework.services.runs.commands import expire_commands
from stalework.services.runs.timeline import STEPS_KEPT
from stalework.services.sources.sync import receive_snapshot
from tests.support.api_client import bead_record
from tests.support.laptops import Laptop, decide, shown

FAILURE = {"tool": "Bash", "line": "pytest", "output_hash": "o", "failed": True, "failure": "E 1"}


@pytest.mark.parametrize(
    ("kind", "facts", "state"),
    [
        ("tool_began", {"tool": "Bash"}, ("working", "")),
        ("asked_permission", {"tool": "Bash", "text": "rm x"}, ("waiting", "permission")),
        ("asked_question", {"text": "Which?"}, ("waiting", "answer")),
        ("turn_ended", {"message": "Which?", "asks": True}, ("waiting", "answer")),
        ("turn_ended", {}, ("ready", "")),
        ("paused", {"error": "rate_limit"}, ("paused", "")),
        ("exited", {}, ("exited", "")),
        ("died", {}, ("dead", "")),
    ],
)
def test_an_event_gives_its_state(api, laptop, kind, facts, state):
    laptop.tell(kind, **facts)
    assert shown(api, "state", "waits_for") == state
    assert [run["id"] for run in api.get("runs/", state=state[0]).json()["results"]] == ["s1"]


def test_a_loop_is_counted_once_and_ends_at_a_persons_prompt(api, laptop):
    events = [laptop.event("tool_ended", **FAILURE) for _ in range(STEPS_KEPT + 5)]
    assert laptop.post(*events).json() == laptop.post(*events).json()
    assert shown(api, "state", "loops") == ("looping", 1)
    assert Run.objects.get().steps.count() == STEPS_KEPT
    laptop.tell("prompted", by_person=True)
    laptop.tell("tool_ended", **FAILURE)
    assert shown(api, "state", "attended") == ("working", True)


def test_subagents_that_fail_alike_are_not_a_loop(api, laptop):
    laptop.post(*(laptop.event("tool_ended", **FAILURE, subagent=str(n)) for n in range(8)))
    assert shown(api, "state", "loops") == ("working", 0)


def test_a_cleared_session_is_the_same_run(api, laptop):
    laptop.begin("s2", continues="s1")
    assert shown(api, "id", "session", run="s2") == ("s1", "s2")


def test_nothing_is_known_in_silence_or_a_backlog(api, laptop, clock):
    clock.shift(timedelta(minutes=1))
    assert shown(api, "state", "is_known") == ("working", False)
    laptop.post(laptop.event("died"), has_more=True)
    assert shown(api, "is_known") == (False,)
    laptop.tell("started", resumed=True)
    assert shown(api, "state", "is_known") == ("ready", True)


def test_times_are_corrected_by_the_machines_clock(laptop):
    died = laptop.event("died", at="2001-01-01T00:00:00Z")
    laptop.post(died, at="2001-01-01T00:00:10Z")
    assert Run.objects.get().state_since == timezone.now() - timedelta(seconds=10)


def test_a_report_with_no_news_writes_nothing(project, laptop, django_assert_max_num_queries):
    with django_assert_max_num_queries(9) as queries:
        laptop.post()
    assert all(each["sql"].startswith("SELECT") for each in queries)


@pytest.mark.parametrize("fault", [{"at": "2026-01-01T00:00:00"}, {"run": "\0"}, {"kind": "x"}])
def test_a_bad_event_is_refused(laptop, fault):
    assert laptop.post(laptop.event("died") | fault).status_code == 400


def test_a_reply_is_queued_then_delivered_then_acted_on(api, laptop):
    laptop.tell("turn_ended", message="Which?", asks=True)
    assert decide(api, "reply", text="Blue", question_number=0).status_code == 409
    assert decide(api, "reply", text="Blue", question_number=1).status_code == 200
    [mail] = laptop.post().json()["mail"]
    assert (mail["text"], Message.objects.get().state) == (
        "Reply from token reviewer: Blue",
        "queued",
    )
    assert laptop.tell("delivered", message=mail["id"])["mail"] == []
    assert Message.objects.get().acted_at is None
    laptop.tell("tool_began", tool="Bash")
    assert Message.objects.get().acted_at == timezone.now()


def test_a_reply_that_cannot_wake_a_run_gives_the_command_to_attach(api, laptop):
    laptop.begin(can_wake=False, attach="gemini -r s1").tell("turn_ended")
    assert decide(api, "reply", text="Go on").json()["messages"][0]["error"].endswith("-r s1")


def test_a_machine_gets_nothing_of_anothers(project, api, agent_api, laptop):
    twin = Laptop(agent_api).begin()
    twin.tell("died")
    decide(api, "reply", text="For the run")
    ping = project.agents.get().messages.create(kind="ping", text="For the name")
    assert twin.post().json()["mail"] == twin.api.get("messages/").json()["results"] == []
    for path in ("messages/collect/", "heartbeats/"):
        assert twin.api.post(path, {"agent": "Ash"}).json()["messages"] == []
    assert twin.api.post(f"messages/{ping.pk}/answer/", {"text": "Yes"}).status_code == 404
    assert shown(twin.api, "state", "messages") == ("working", [])
    assert decide(laptop.api, "stop").status_code == 403
    assert len(laptop.post().json()["mail"]) == 2


def test_a_machines_token_goes_with_the_one_traded_for_it(laptop):
    revoke_token(Token.objects.get(name="agent"), by="tests", now=timezone.now())
    assert laptop.post().status_code == 401


def test_a_machine_gives_its_token_back(laptop):
    assert laptop.api.send("DELETE", "machines/own/", None).status_code == 204
    assert laptop.post().status_code == 401


def test_only_the_request_that_was_seen_is_approved(project, api, laptop):
    laptop.tell("asked_permission", tool="Bash", text="ls", request="r1")
    laptop.tell("asked_permission", tool="Bash", text="rm x", request="r2")
    assert decide(api, "approve", question_number=1).status_code == 409
    assert decide(api, "approve", question_number=2).status_code == 200
    assert decide(api, "deny").status_code == 409
    [command] = laptop.post().json()["commands"]
    assert command["request"] == "r2"
    assert laptop.tell("obeyed", command=command["id"])["commands"] == []
    assert shown(api, "state") == ("working",)
    assert project.events.get(action="approve requested").text == "rm x"


def test_a_command_has_to_be_allowed_and_expires(project, api, laptop, clock):
    laptop.post(allow=[])
    assert "--allow stop" in decide(api, "stop").json()["detail"]
    laptop.post()
    decide(api, "stop")
    clock.shift(timedelta(minutes=3))
    expire_commands(project, now=timezone.now())
    assert laptop.post().json()["commands"] == []
    assert project.events.filter(action="stop expired").count() == 1


def test_an_agent_is_started_once_and_never_beside_a_live_holder(api, laptop):
    api.post("beads/", [bead_record(idle="1s", assignee="Ash")])
    assert laptop.tell("tool_ended", tool="Bash", claimed=["app-1"])["beads"] == {"s1": ["app-1"]}
    start = ("beads/app-1/decisions/", {"action": "start"})
    assert api.post(*start).status_code == 409
    Run.objects.get().claims.update(at=timezone.now() - timedelta(seconds=1))
    laptop.tell("died")
    assert [api.post(*start).status_code for _ in range(2)] == [200, 409]
    [command] = laptop.post().json()["commands"]
    assert (command["bead"], command["program"]) == ("app-1", "codex")
    assert "Work on app-1" in command["text"]


def test_old_runs_are_pruned(laptop):
    laptop.tell("exited")
    prune(now=timezone.now() + timedelta(days=8))
    assert not Run.objects.get().steps.exists()
    prune(now=timezone.now() + timedelta(days=31))
    assert not Run.objects.exists()


def test_a_tool_call_refreshes_only_the_pages_that_show_it(client, viewer, laptop):
    client.force_login(viewer)
    pulses = [
        unescape(re.search(r'data-pulse="(.*?)"', client.get(page).text)[1])
        for page in ("/", "/agents/")
    ]
    assert [client.get(pulse).status_code for pulse in pulses] == [204, 204]
    laptop.tell("tool_began", tool="Bash")
    assert [client.get(pulse).status_code for pulse in pulses] == [204, 200]
    laptop.tell("died")
    assert client.get(pulses[0]).status_code == 200


def test_a_watcher_that_leaves_in_good_order_is_not_missed_that_night(laptop, world):
    world.project.refresh_from_db()
    snapshot = read_repository(world.root)
    receive_snapshot(world.project, snapshot, now=timezone.now(), watch=True, write=False)
    laptop.post(laptop.event("exited"), leaving=True)

    world.live("12h", every="4h")
    assert world.escalations() == []
    world.live("16h", every="8h")
    assert [each.cause for each in world.escalations()] == ["late"]


def test_a_machine_does_not_push_over_beads_that_the_api_feeds(laptop, api):
    assert laptop.post().json()["sync"]
    assert api.post("beads/", [bead_record()]).status_code == 200
    assert not laptop.post().json()["sync"]


def test_a_reply_goes_ahead_of_the_run_that_is_resumed_for_it(api, laptop):
    laptop.tell("exited")
    api.post("runs/s1/decisions/", {"action": "reply", "text": "Use SQLite."})
    assert laptop.post().json()["mail"] == []

    api.post("runs/s1/decisions/", {"action": "resume"})
    told = laptop.post().json()
    assert "Use SQLite." in told["mail"][0]["text"]
    assert laptop.tell("obeyed", command=told["commands"][0]["id"])["mail"] == told["mail"]


def test_a_subagents_call_beside_a_prompt_does_not_answer_it(api, laptop):
    laptop.tell("asked_permission", tool="Bash", text="rm x", request="r1")
    laptop.tell("tool_ended", tool="Bash", subagent="helper", is_aside=True)
    assert shown(api, "state", "question") == ("waiting", "rm x")


def test_a_run_and_a_heartbeat_under_one_name_each_get_their_own_reply(project, api, laptop):
    laptop.tell("turn_ended", message="Which colour?", asks=True)
    api.post("heartbeats/", {"agent": "Ash", "state": "waiting", "note": "Which port?"})
    decide(api, "reply", text="Blue")
    agent = project.agents.get()
    assert (agent.question_number, agent.replies().count()) == (1, 0)

    reply_to_agent(agent, text="8080", by="lead", now=timezone.now())
    assert [each["text"][-4:] for each in laptop.post().json()["mail"]] == ["Blue"]
    assert [each.text for each in agent.replies()] == ["8080"]


def test_a_run_that_its_watcher_has_lost_is_unknown_until_it_is_heard(api, laptop):
    laptop.post(followed=[], has_more=True)
    laptop.post(followed=["s1"])
    assert shown(api, "state", "is_known") == ("working", True)
    laptop.post(followed=[])
    assert shown(api, "state", "is_known") == ("working", False)
    laptop.post(laptop.event("turn_ended"), followed=["s1"])
    assert shown(api, "state", "is_known") == ("ready", True)
