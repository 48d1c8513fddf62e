import pytest

from stalework.models import Gap
from tests.support.api_client import api_client, ids
from tests.support.shop import ACCEPT, ACCEPTANCE


@pytest.fixture
def change(api, push):
    api.post("sync/", push)
    api.post(ACCEPT, ACCEPTANCE)
    changes = api.get("changes/", state="pending").json()["results"]
    return next(change for change in changes if change["action"] == "accept")


def report(api, change, result, reason=""):
    outcome = {"change": change["id"], "result": result, "reason": reason}
    return api.post("sync/outcomes/", {"checkout": {}, "outcomes": [outcome]})


def state(api, change):
    return api.get(f"changes/{change['id']}/").json()["state"]


def test_a_written_change_is_offered_until_it_is_read_back(api, agent_api, push, change):
    assert report(agent_api, change, "written").status_code == 204
    orders = agent_api.post("sync/", push).json()["orders"]
    assert change["id"] in [order["change"] for order in orders]
    report(agent_api, change, "present")
    assert state(api, change) == "applied"


def test_another_project_cannot_settle_or_cancel_a_change(api, change, other_project):
    stranger = api_client(other_project)
    report(stranger, change, "present")
    assert stranger.post(f"changes/{change['id']}/cancel/").status_code == 404
    assert state(api, change) == "pending"


def test_cancelling_a_change_takes_back_its_decision(api, change):
    assert api.post(f"changes/{change['id']}/cancel/").json()["state"] == "cancelled"
    assert "G-001" in ids(api.get("gaps/", level="stale"))
    assert api.post(f"changes/{change['id']}/cancel/").status_code == 409


def test_a_refused_change_keeps_its_reason_and_can_be_retried(api, change):
    report(api, change, "refused", "The gap is not in the index.")
    (refused,) = api.get("changes/", state="refused").json()["results"]
    assert refused["reason"] == "The gap is not in the index."
    assert api.post(f"changes/{change['id']}/retry/").json()["state"] == "pending"


def test_a_change_whose_item_was_deleted_is_not_retried(api, change):
    report(api, change, "refused", "The gap is not in the index.")
    Gap.objects.all().delete()
    response = api.post(f"changes/{change['id']}/retry/")
    assert (response.status_code, state(api, change)) == (400, "refused")
    assert "deleted" in response.text
