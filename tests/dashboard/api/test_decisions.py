"""Decisions about one bead, and about several beads or goals."""

import pytest

from tests.support.api_client import bead_record
from tests.support.goals import stuck_goal


@pytest.fixture
def beads(api):
    api.post("beads/", [bead_record(key, idle="3h") for key in ("a/1", "b")])


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        ({"action": "close", "reason": "Done"}, {"status": "closed"}),
        ({"action": "defer", "until": "2026-04-01"}, {"defer_until": "2026-04-01T00:00:00Z"}),
        ({"action": "defer", "until": "2d"}, {"status": "deferred"}),
        ({"action": "ignore", "for_good": True}, {"ignored": True, "level": "ok"}),
    ],
)
def test_one_bead_is_decided_once_for_each_version(api, beads, body, shown):
    body = body | {"version": api.get("beads/a/1/").json()["version"]}
    assert api.post("beads/a/1/decisions/", body).json()["state"] == "applied"
    assert api.get("beads/a/1/").json().items() >= shown.items()
    assert api.post("beads/a/1/decisions/", body).status_code == 409


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"action": "close", "reason": " "}, "reason"),
        ({"action": "defer"}, "until"),
        ({"action": "defer", "until": "soon"}, "until"),
        ({"action": "defer", "until": "2020-01-01"}, "until"),
        ({"action": "defer", "until": "9000-01-01"}, "until"),
    ],
)
def test_a_bad_decision_names_its_field(api, beads, project, body, field):
    response = api.post("beads/b/decisions/", body)
    assert (response.status_code, list(response.json())) == (400, [field])
    assert not project.changes.exists()


def states(response):
    return {row["id"]: row["state"] for row in response.json()["results"]}


def test_several_beads_each_get_a_result(api, beads):
    ignored = api.post(
        "bead-decisions/", {"action": "ignore", "agent": "PinkHill", "versions": {"b": 9}}
    )
    assert states(ignored) == {"a/1": "applied", "b": "refused"}
    watched = api.post("bead-decisions/", {"action": "watch", "beads": ["a/1", "b"]})
    assert states(watched) == {"a/1": "applied", "b": "refused"}
    assert api.post("bead-decisions/", {"action": "ignore"}).status_code == 400


def test_several_goals_each_get_a_result(api, project):
    stuck_goal(project), stuck_goal(project, key="G2")
    body = {"action": "defer", "goals": ["G1", "G2"], "versions": {"G2": 99}}
    assert list(api.post("goal-decisions/", body).json()) == ["note"]
    response = api.post("goal-decisions/", body | {"note": "Later"})
    assert states(response) == {"G1": "applied", "G2": "refused"}
    assert project.goals.get(deferred_at__isnull=False).key == "G1"
