"""A reply belongs to the question that was on the screen, and a question outlasts its asker."""

import pytest
from django.utils import timezone

from stalework.models import Message
from stalework.services.agents.mailbox import reply_to_agent
from tests.support.api_client import api_client
from tests.support.work import bead, script

RENAME, DROP = "May I rename the helper?", "May I drop the production table?"


@pytest.fixture
def amber(world, panel):
    world.beat(state="waiting", note=RENAME, run="1")
    return world.project.agents.get()


def say(agent, text="Yes"):
    reply_to_agent(agent, text=text, by="lead", now=timezone.now())


def field(number):
    return f'name="question_number" value="{number}"'


@pytest.mark.parametrize("from_bead", [False, True])
def test_a_reply_to_a_question_that_has_changed_is_refused(client, world, panel, amber, from_bead):
    world.enter(bead(idle="1m"))
    assert field(1) in panel(world.bead() if from_bead else amber)
    world.beat(state="waiting", note=DROP, run="1")
    address, about = f"/agents/{amber.pk}/reply/", {"bead": world.bead().pk} if from_bead else {}
    refused = client.post(address, {"text": "Yes, do", "question_number": 1} | about)
    assert (refused.status_code, Message.objects.count()) == (422, 0)
    assert all(words in refused.text for words in (DROP, "Yes, do</textarea>", field(2)))
    client.post(address, {"text": "No", "question_number": 2} | about)
    (reply,) = world.beat(state="waiting", run="1").messages
    assert (reply.question, reply.wording) == (DROP, "No")


def test_a_reply_to_a_question_that_was_taken_back_keeps_its_text(client, world, amber):
    world.enter(bead(idle="1m"))
    world.beat(run="1")
    typed = {"text": "Yes, do", "question_number": 1, "bead": world.bead().pk}
    refused = client.post(f"/agents/{amber.pk}/reply/", typed)
    assert "no longer waits" in refused.text
    assert "Yes, do</textarea>" in refused.text


def test_the_api_carries_the_question_both_ways(world, amber):
    api = api_client(world.project)
    seen = api.get("agents/Amber/").json()
    assert (seen["question"], seen["question_number"]) == (RENAME, 1)
    reply = {"agent": "Amber", "text": "Yes"}
    refused = api.post("messages/", reply | {"question_number": 0})
    assert (refused.status_code, RENAME in refused.text) == (409, True)
    sent = api.post("messages/", reply | {"question_number": 1}).json()
    assert (sent["text"], sent["question"]) == ("Yes", RENAME)


def test_an_unread_reply_does_not_answer_the_next_question(world, panel, amber):
    say(amber)
    asked = {"agent": "Amber", "run": "1", "state": "waiting", "note": DROP}
    (reply,) = api_client(world.project).post("heartbeats/", asked).json()["messages"]
    assert RENAME in reply["text"]
    assert "does not answer your latest question" in reply["text"]
    world.beat(run="1", automatic=True)
    (row,) = world.escalations(state="open")
    assert DROP in row.reason
    assert "collected the reply" not in panel(amber)


def test_the_ping_command_quotes_the_question(world, amber, settings, tmp_path):
    code = f"import sys; open({str(tmp_path / 'out')!r}, 'w').write(sys.stdin.read())"
    settings.STALEWORK_PING_COMMAND = script(code)
    say(amber)
    world.patrol()
    assert f'You asked "{RENAME}". The reply: Yes' in (tmp_path / "out").read_text()


def test_a_reply_from_the_agents_panel_shows_on_its_bead(world, panel, amber):
    world.enter(bead(idle="1m"))
    world.patrol()
    assert "Waiting on you" in panel(world.bead())
    say(amber, "Go ahead")
    assert "Waiting on you" not in panel(world.bead())
    world.beat(run="1")
    assert "Go ahead" in panel(world.bead())


@pytest.mark.parametrize("beads", [0, 1])
def test_a_question_outlasts_an_exit_and_its_reply_waits_for_the_next_run(world, panel, beads):
    world.enter(*[bead(idle="1m")][:beads])
    world.beat(state="waiting", note=RENAME, run="1")
    (asked,) = world.escalations()
    world.beat(state="exited", note="Out of tokens", run="1")
    assert world.escalations() == [asked]
    world.live("40m")
    (row,) = world.escalations(state="open")
    agent = world.project.agents.get()
    assert RENAME in row.reason
    assert "Send reply" in panel(agent)
    say(agent)
    heard = [(m.question, m.wording) for m in world.beat(run="2").messages if m.kind == "reply"]
    assert (heard, world.escalations()) == ([(RENAME, "Yes")], [])


def test_a_next_run_that_repeats_the_question_gets_its_answer(world, amber):
    world.beat(state="exited", run="1")
    say(amber)
    (reply,) = world.beat(state="waiting", note=RENAME, run="2").messages
    assert reply.wording == "Yes"


def test_an_exit_after_the_reply_was_read_leaves_no_question(world, amber):
    say(amber)
    world.beat(state="waiting", run="1")
    world.beat(state="exited", run="1")
    assert world.escalations() == []


def test_an_agent_can_be_deleted_unless_it_holds_work_or_waits(client, world, amber):
    world.enter(bead(assignee="Blue"))
    api = api_client(world.project)
    assert "holds app-1" in api.send("DELETE", "agents/Blue/", None).text
    assert "waits for a reply" in client.post(f"/agents/{amber.pk}/delete/", follow=True).text
    world.beat(state="exited", run="1")
    assert client.post(f"/agents/{amber.pk}/delete/").url == "/agents/"
    assert [agent.name for agent in world.project.agents.all()] == ["Blue"]
    assert world.escalations(kind="agent") == []
