from urllib.parse import quote

import pytest

from stalework.models import Bead, Message
from tests.support.api_client import api_client, bead_record, ids


@pytest.fixture
def beads(api):
    records = [
        bead_record("fresh", idle="30m"),
        bead_record("stale", idle="45m"),
        bead_record("oldest", idle="2d3h", assignee="BlueLake"),
        bead_record("loose", idle="2h", assignee=""),
        bead_record("done", idle="5h", status="closed"),
    ]
    assert api.post("beads/", records).json() == {"received": 5, "changed": 5}


def states(response):
    return {row["id"]: row["state"] for row in response.json()["results"]}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, ["oldest", "done", "loose", "stale", "fresh"]),
        ({"stale": "30m"}, ["oldest", "loose", "stale"]),
        ({"stale": "30m", "assignee": "PinkHill"}, ["stale"]),
        ({"stale": "30m", "assignee": ""}, ["loose"]),
        ({"stale": "1h", "status": "Closed"}, ["done"]),
        ({"stale": "", "status": "in-progress"}, ["oldest", "loose", "stale", "fresh"]),
    ],
)
def test_the_query_is_strict_and_longest_idle_first(api, beads, query, expected):
    assert ids(api.get("beads/", **query)) == expected


def test_a_bead_has_the_fields_of_the_list_command(api, beads):
    expected = {
        "id": "oldest",
        "title": "Work on oldest",
        "status": "in_progress",
        "assignee": "BlueLake",
        "updated_at": "2026-02-28T09:00:00Z",
        "stale_duration": "2d3h",
        "pending_assignee": None,
    }
    assert api.get("beads/oldest/").json().items() >= expected.items()


@pytest.mark.parametrize("query", [{"stale": "30"}, {"limit": "0"}, {"offset": "x"}])
def test_a_bad_query_names_its_field(api, query):
    response = api.get("beads/", **query)
    assert (response.status_code, list(response.json())) == (400, list(query))


def test_following_next_gives_every_bead_once_and_counts_nothing(
    api, beads, django_assert_max_num_queries
):
    seen, address = [], api.root + "beads/?limit=2"
    with django_assert_max_num_queries(6) as queries:
        while address:
            page = api.client.get(address)
            seen, address = seen + ids(page), page.json()["next"]
    assert seen == ["oldest", "done", "loose", "stale", "fresh"]
    assert not any("COUNT(" in query["sql"] for query in queries)


@pytest.mark.parametrize("key", ["my-workflow:3-zyci.3.2", "team/app-1", "задача 1?#"])
def test_any_id_can_be_fetched(api, key):
    api.post("beads/", [bead_record(key)])
    assert api.get(f"beads/{quote(key, safe='')}/").json()["id"] == key


@pytest.mark.parametrize(
    ("bad", "named"),
    [({"updated_at": "soon"}, "updated_at"), ({"priority": 9}, "priority"), ({"id": ""}, "id")],
)
def test_one_bad_bead_stores_none(api, bad, named):
    response = api.post("beads/", [bead_record("good"), bead_record("bad") | bad])
    assert (response.status_code, list(response.json()["1"])) == (400, [named])
    assert not Bead.objects.exists()


@pytest.mark.parametrize("body", [{"id": "a"}, ["a"], [None], None])
def test_only_a_list_of_objects_is_taken(api, body):
    assert api.post("beads/", body).status_code == 400


def test_posting_a_bead_again_updates_it(api, beads):
    api.post("beads/", [bead_record("stale", idle="1m")])
    assert api.get("beads/stale/").json()["stale_duration"] == "1m"


def test_each_named_bead_gets_its_own_result(api, beads):
    response = api.post("reassignments/", {"beads": ["stale", "done"], "assignee": "GreenFox"})
    assert states(response) == {"stale": "applied", "done": "refused"}
    assert api.get("beads/stale/").json()["assignee"] == "GreenFox"
    assert api.get("changes/").json()["results"][0]["by"] == "token reviewer"


def test_an_empty_assignee_releases_all_of_an_agents_active_beads(api, beads):
    response = api.post("reassignments/", {"agent": "PinkHill", "assignee": ""})
    assert states(response) == {"stale": "applied", "fresh": "applied"}
    assert sorted(ids(api.get("beads/", status="open", assignee=""))) == ["fresh", "stale"]


def test_a_filter_reassigns_what_the_query_lists(api, beads):
    response = api.post("reassignments/", {"filter": {"stale": "1h"}, "assignee": "GreenFox"})
    assert list(states(response)) == ["oldest", "loose"]


def test_a_filter_by_status_leaves_out_what_is_not_work(api):
    api.post("beads/", [bead_record(), bead_record("app-2", issue_type="agent")])
    body = {"filter": {"status": "in_progress"}, "assignee": ""}
    assert ids(api.post("reassignments/", body)) == ["app-1"]


def test_a_bead_decided_since_it_was_seen_is_refused(api, beads):
    seen = {"stale": api.get("beads/stale/").json()["version"]}
    api.post("reassignments/", {"beads": ["stale"], "assignee": "GreenFox"})
    late = api.post("reassignments/", {"beads": ["stale"], "assignee": "", "versions": seen})
    assert states(late) == {"stale": "refused"}


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"beads": ["stale"]}, "assignee"),
        ({"assignee": "X"}, "beads"),
        ({"beads": ["stale", "typo"], "assignee": "X"}, "beads"),
        ({"beads": ["stale"], "agent": "PinkHill", "assignee": "X"}, "beads"),
        ({"filter": {}, "assignee": "X"}, "filter"),
        ({"filter": {"stael": "1h", "assignee": "PinkHill"}, "assignee": "X"}, "filter"),
        ({"beads": ["stale"], "assignee": "X\nY"}, "assignee"),
    ],
)
def test_an_unclear_reassignment_changes_nothing(api, beads, body, named):
    response = api.post("reassignments/", body)
    assert (response.status_code, list(response.json())) == (400, [named])
    assert ids(api.get("changes/")) == []


def test_another_projects_bead_cannot_be_reassigned(beads, other_project):
    body = {"beads": ["stale"], "assignee": ""}
    assert api_client(other_project).post("reassignments/", body).status_code == 400


def test_a_ping_needs_a_holder(api, beads):
    response = api.post("pings/", {"beads": ["stale", "loose"], "text": "Still there?"})
    assert states(response) == {"stale": "queued", "loose": "refused"}
    assert "Still there?" in Message.objects.get(agent__name="PinkHill").text
