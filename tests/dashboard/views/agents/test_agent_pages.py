from datetime import timedelta

from django.utils import timezone

from stalework.queries.beads.explanations import agent_liveness
from stalework.services.agents.mailbox import answer_message, collect_messages
from stalework.services.beads.decisions import ping
from tests.support.bead_pages import add_beads, report


def test_a_reply_from_the_bead_reaches_the_waiting_agent(client, panel, project):
    (bead,) = add_beads(project, "app-1")
    agent = report(project, "PinkHill", state="waiting", note="May I migrate?")
    assert "Send reply" in panel(bead)
    sent = client.post(f"/agents/{agent.pk}/reply/", {"bead": bead.pk, "text": "Go ahead"})
    assert sent.url == f"/beads/{bead.pk}/"
    assert [m.text for m in collect_messages(agent, now=timezone.now())] == ["Go ahead"]


def test_an_empty_reply_is_refused(client, panel, project):
    agent = report(project, "PinkHill")
    refused = client.post(f"/agents/{agent.pk}/reply/", {"text": " "})
    assert (refused.status_code, agent.messages.count()) == (422, 0)
    assert "Write a message first" in refused.text


def test_a_reply_cannot_name_another_projects_bead(client, panel, project, other_project):
    (theirs,) = add_beads(other_project, "theirs")
    address = f"/agents/{report(project, 'PinkHill').pk}/reply/"
    assert client.post(address, {"bead": theirs.pk, "text": "Hello"}).status_code == 404


def test_the_mailbox_follows_a_message_to_its_answer(panel, project):
    now = timezone.now()
    ping(add_beads(project, "app-1"), by="lead", now=now)
    agent = project.agents.get()
    assert ">Queued<" in panel(agent)
    (message,) = collect_messages(agent, now=now)
    assert ">Delivered<" in panel(agent)
    answer_message(message, text="Nearly there", now=now)
    assert ">Answered<" in panel(agent)
    assert "Nearly there" in panel(agent)


def test_the_list_of_agents_agrees_with_each_ones_panel(client, panel, project):
    now = timezone.now()
    add_beads(project, "a-1", "a-2", assignee="Alive")
    add_beads(project, "a-3", assignee="Alive", status="closed")
    add_beads(project, "b-1", assignee="Broken")
    add_beads(project, "d-1", assignee="Dead")
    add_beads(project, "l-1", assignee="Leased", lease_expires_at=now + timedelta(minutes=5))
    report(project, "Alive")
    report(project, "Dead", state="exited")
    project.agents.filter(name="Broken").update(probe="error", probe_error="It hung", probed_at=now)
    page = client.get("/agents/?sort=beads")
    standings = page.context["rows"]
    assert [(agent.name, agent.held, life.presence) for agent, life, _ in standings] == [
        ("Alive", 2, "alive"),
        ("Broken", 1, "unknown"),
        ("Dead", 1, "dead"),
        ("Leased", 1, "alive"),
    ]
    assert all(life == agent_liveness(agent, now) for agent, life, _ in standings)
    assert "Probe error: It hung" in page.text


def test_a_switch_leaves_the_others_as_they_are(client, panel, project):
    agent = report(project, "PinkHill")
    address = f"/agents/{agent.pk}/switches/"
    for position in ({"backup": "on"}, {"person": "on"}, {"person": "off"}, {"backup": "on"}):
        client.post(address, position)
    agent.refresh_from_db()
    assert (agent.is_person, agent.is_backup, agent.is_orchestrator) == (False, True, False)
    assert client.post(address, {"backup": "maybe"}).status_code == 400
