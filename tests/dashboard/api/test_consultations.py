import pytest

from tests.support.api_client import api_client, ids
from tests.support.goals import attempt, stuck_goal

ATTEMPTS, CONSULT = "goals/G1/attempts/", "goals/G1/consultations/"


@pytest.fixture
def loop(project):
    return api_client(project, "agent")


@pytest.fixture
def lead(project):
    return api_client(project, "reviewer")


def test_printing_the_prompt_changes_nothing(project, loop):
    stuck_goal(project, why="used password=hunter22")
    asked = loop.post(CONSULT, {"print_prompt": True, "force": True}).json()
    assert (asked["consulted"], asked["consultation"]) == (False, None)
    assert "password=[REDACTED]" in asked["prompt"]
    assert not project.consultations.exists()


def test_a_goal_that_is_not_stuck_is_told_why(project, loop):
    attempt(project)
    asked = loop.post(CONSULT).json()
    assert not asked["consulted"]
    assert "the threshold is 4" in asked["reason"]


def test_a_reviewers_answer_reaches_the_next_attempt(project, loop, lead):
    stuck_goal(project)
    pk = loop.post(CONSULT).json()["consultation"]["id"]
    assert ids(loop.get("consultations/", state="waiting", goal="G1")) == [pk]
    assert "Remove unbounded queries" in loop.get(f"consultations/{pk}/").json()["prompt"]
    answer = {"approach": "Page it", "steps": ["Add a pager"], "confidence": "Low"}
    assert loop.post(f"consultations/{pk}/answer/", answer).status_code == 403
    assert lead.post(f"consultations/{pk}/answer/", answer).json()["use"] == "held"
    assert lead.post(f"consultations/{pk}/answer/", answer).status_code == 409
    lead.post(f"consultations/{pk}/decisions/", {"action": "approve"})
    goal = loop.post(ATTEMPTS, {"result": "partial", "value": 3}).json()
    assert goal["next_fix_guidance"]["source"] == "person_consultation"
    assert goal["next_fix_guidance"]["steps"] == ["Add a pager"]
    assert goal["consultations"][0]["outcome"] == "pending"
    goal = loop.post(ATTEMPTS, {"result": "partial", "value": 1}).json()
    (advice,) = goal["consultations"]
    assert (advice["outcome"], advice["value_before"], advice["value_after"]) == ("closer", 3, 1)


def test_another_projects_consultation_is_not_found(project, other_project, loop):
    stuck_goal(project)
    pk = loop.post(CONSULT).json()["consultation"]["id"]
    assert api_client(other_project).get(f"consultations/{pk}/").status_code == 404


def waiting(project, loop):
    stuck_goal(project)
    return loop.post(CONSULT).json()["consultation"]


def test_only_a_loops_read_counts_as_handing_advice_over(project, loop, lead):
    url = f"consultations/{waiting(project, loop)['id']}/"
    lead.post(f"{url}answer/", {"approach": "Page it", "confidence": "high"})
    lead.get("goals/G1/")
    assert lead.get(url).json()["advised_iteration"] is None
    loop.get("goals/G1/")
    assert lead.get(url).json()["advised_iteration"] == 4


def test_forcing_one_while_a_person_has_one_points_to_that(project, loop):
    first = waiting(project, loop)
    again = loop.post(CONSULT, {"force": True})
    assert (again.status_code, again.json()["consulted"]) == (200, False)
    assert again.json()["consultation"]["id"] == first["id"]
    assert project.alerts.filter(kind="consultation").count() == 1


def test_advice_replaces_newer_guidance_only_for_one_who_has_seen_it(project, loop, lead):
    asked = waiting(project, loop)
    url, old = f"consultations/{asked['id']}/", {"version": asked["version"]}
    answer = {"approach": "Older", "confidence": "high"}
    lead.put("goals/G1/guidance/", {"approach": "Newer"})
    assert lead.post(f"{url}answer/", answer | old).status_code == 409
    assert lead.post(f"{url}decisions/", {"action": "cancel"} | old).status_code == 409
    assert lead.send("DELETE", "goals/G1/guidance/", old).status_code == 409
    withdrawal = f"goals/G1/guidance/?version={asked['version']}"
    assert lead.send("DELETE", withdrawal, None).status_code == 409
    held = lead.post(f"{url}answer/", answer).json()
    assert (held["use"], held["superseded"]) == ("held", True)
    assert lead.post(f"{url}decisions/", {"action": "approve"}).status_code == 409
    assert project.goals.get().guidance["approach"] == "Newer"
    lead.post(f"{url}decisions/", {"action": "approve", "version": held["version"]})
    assert project.goals.get().guidance["approach"] == "Older"
