import pytest

from tests.support.api_client import api_client, bead_record


def beat(api, **report):
    return api.post("heartbeats/", {"agent": "PinkHill"} | report)


@pytest.fixture
def ping(api):
    api.post("beads/", [bead_record()])
    api.post("pings/", {"beads": ["app-1"]})
    return api.get("messages/", agent="PinkHill", state="queued").json()["results"][0]


def test_a_heartbeat_makes_its_agent_alive(agent_api):
    response = beat(agent_api, run="r1", bead="app-1", branch="fix/login", unpushed=True, note=None)
    assert response.json() == {"messages": [], "ignored": False}
    (agent,) = agent_api.get("agents/").json()["results"]
    assert agent["liveness"]["presence"] == "alive"
    assert (agent["bead"], agent["branch"], agent["unpushed"]) == ("app-1", "fix/login", True)


def test_a_heartbeat_that_does_not_mention_unpushed_work_leaves_it(agent_api):
    beat(agent_api, unpushed=True)
    beat(agent_api, state="exited")
    assert agent_api.get("agents/PinkHill/").json()["unpushed"] is True


@pytest.mark.parametrize("until", ["45m", "2026-03-02T13:45:00+01:00"])
def test_a_pause_ends_at_a_time_or_after_a_duration(agent_api, until):
    beat(agent_api, state="paused", until=until)
    assert agent_api.get("agents/PinkHill/").json()["paused_until"] == "2026-03-02T12:45:00Z"


@pytest.mark.parametrize(
    "bad", [{"state": "asleep"}, {"until": "soon"}, {"agent": " "}, {"run": "r" * 256}]
)
def test_a_bad_heartbeat_names_its_field(agent_api, bad):
    response = beat(agent_api, **bad)
    assert (response.status_code, list(response.json())) == (400, list(bad))


def test_a_repeated_heartbeat_takes_four_queries(agent_api, django_assert_max_num_queries):
    beat(agent_api)
    with django_assert_max_num_queries(4):
        assert beat(agent_api).status_code == 200


def test_a_message_is_delivered_once_and_looking_does_not_deliver_it(agent_api, ping):
    (message,) = beat(agent_api).json()["messages"]
    assert (message["id"], message["kind"], message["bead"]) == (ping["id"], "ping", "app-1")
    assert agent_api.post("messages/collect/", {"agent": "PinkHill"}).json() == {"messages": []}


def test_answering_a_ping_counts_as_activity(agent_api, ping):
    assert agent_api.get("beads/app-1/").json()["level"] == "stale"
    response = agent_api.post(f"messages/{ping['id']}/answer/", {"text": "In a long build"})
    assert (response.json()["state"], response.json()["answer"]) == ("answered", "In a long build")
    assert agent_api.get("beads/app-1/").json()["level"] == "ok"


def test_a_message_is_answered_only_by_its_own_agent_and_project(agent_api, ping, other_project):
    path = f"messages/{ping['id']}/answer/"
    assert agent_api.post(path, {"text": "Yes", "agent": "BlueLake"}).status_code == 400
    assert api_client(other_project).post(path, {"text": "Yes"}).status_code == 404


def test_a_reply_reaches_an_agent_that_waits(api, agent_api):
    beat(agent_api, state="waiting", note="May I drop the table?")
    assert api.post("messages/", {"agent": "PinkHill", "text": "No"}).status_code == 201
    assert [message["text"] for message in beat(agent_api).json()["messages"]] == ["No"]


@pytest.mark.parametrize("unknown", [{"agent": "Nobody"}, {"bead": "typo"}])
def test_a_reply_names_what_it_cannot_find(api, unknown):
    beat(api)
    response = api.post("messages/", {"agent": "PinkHill", "text": "No"} | unknown)
    assert (response.status_code, list(response.json())) == (400, list(unknown))


def test_only_a_reviewer_sets_the_switches(api, agent_api):
    beat(agent_api)
    assert agent_api.send("PATCH", "agents/PinkHill/", {"is_backup": True}).status_code == 403
    agent = api.send("PATCH", "agents/PinkHill/", {"is_backup": True}).json()
    assert (agent["is_backup"], agent["is_person"]) == (True, False)
