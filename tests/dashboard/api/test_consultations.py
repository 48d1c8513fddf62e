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
    assert goal["consultations"][0]["outcome"] == "closer"


def test_another_projects_consultation_is_not_found(project, other_project, loop):
    stuck_goal(project)
    pk = loop.post(CONSULT).json()["consultation"]["id"]
    assert api_client(other_project).get(f"consultations/{pk}/").status_code == 404
