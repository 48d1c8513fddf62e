from datetime import timedelta

import pytest
from django.utils import timezone

from stalework.models import Token
from stalework.services.people.tokens import revoke_token
from tests.support.api_client import ProjectClient, api_client

BEADS = "/api/v1/projects/shop/beads/"


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer sw_wrong", "Bearer é", "Basic YTpi"])
def test_a_call_without_a_good_token_gets_401(client, project, header):
    response = client.get(BEADS, headers={"Authorization": header})
    assert response.status_code == 401
    assert response.headers["WWW-Authenticate"] == "Bearer"


def test_being_signed_in_is_not_a_token(client, project_admin):
    client.force_login(project_admin)
    assert client.get(BEADS).status_code == 401


def test_no_header_carries_local_authority(client, project):
    headers = {"stalework.local_caller": "me", "Stalework-Local-Caller": "me"}
    assert client.get(BEADS, headers=headers).status_code == 401


def test_a_revoked_token_stops_working_at_once(api):
    assert api.get("beads/").status_code == 200
    revoke_token(Token.objects.get(), by="tests", now=timezone.now())
    assert api.get("beads/").status_code == 401


def test_another_project_looks_like_one_that_does_not_exist(api, other_project):
    other, missing = (ProjectClient(slug, api.secret).get("beads/") for slug in ("mobile", "none"))
    assert other.status_code == missing.status_code == 404
    assert other.json() == missing.json()


def test_a_token_lists_only_its_own_project(api, other_project):
    listed = api.client.get("/api/v1/projects/").json()["results"]
    assert [project["slug"] for project in listed] == ["shop"]


@pytest.mark.parametrize(
    ("path", "allowed"),
    [
        *(
            (path, {"agent", "reviewer", "admin"})
            for path in ("heartbeats/", "beads/", "sync/", "sync/outcomes/", "messages/1/answer/")
        ),
        *(
            (path, {"reviewer", "admin"})
            for path in (
                "reassignments/",
                "pings/",
                "messages/",
                "changes/1/cancel/",
                "escalations/1/acknowledge/",
                "escalations/1/snooze/",
            )
        ),
    ],
)
def test_agents_report_and_only_reviewers_decide(project, path, allowed):
    roles = ("viewer", "agent", "reviewer", "admin")
    let_in = {role for role in roles if api_client(project, role).post(path, {}).status_code != 403}
    assert let_in == allowed


def test_a_token_over_its_rate_waits_and_others_do_not(api, agent_api, settings, clock):
    settings.STALEWORK_REQUESTS_PER_MINUTE = 3
    assert [api.get("beads/").status_code for _ in range(4)] == [200, 200, 200, 429]
    assert api.get("beads/").headers["Retry-After"] == "60"
    assert agent_api.get("beads/").status_code == 200
    clock.shift(timedelta(minutes=1))
    assert api.get("beads/").status_code == 200


def test_a_route_without_its_slash_is_explained_and_not_redirected(api):
    response = api.post("heartbeats", {"agent": "PinkHill"})
    assert response.status_code == 404
    assert "slash" in response.json()["detail"]
