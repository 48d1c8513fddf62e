import pytest

from tests.support.api_client import api_client, ids
from tests.support.goals import stuck_goal

ATTEMPTS = "goals/G1/attempts/"


@pytest.fixture
def loop(project):
    return api_client(project, "agent")


@pytest.fixture
def lead(project):
    return api_client(project, "reviewer")


def test_attempts_create_a_goal_and_answer_with_its_verdict(loop):
    loop.post(ATTEMPTS, {"result": "Not-achieved", "value": "31", "target": 0, "summary": "Fix"})
    for _ in range(3):
        response = loop.post(ATTEMPTS, {"result": "partial", "value": 9.0, "target": None})
    goal = response.json()
    assert response.status_code == 201
    assert [goal[name] for name in ("id", "summary", "iteration", "level", "escalate")] == [
        "G1", "Fix", 4, "stale", True,
    ]  # fmt: skip
    assert "plateau: 31 → 9 → 9 → 9, target 0" in goal["reason"]
    assert (goal["consultations"], goal["next_fix_guidance"]) == ([], None)
    assert ids(loop.get("goals/", level="stale")) == ["G1"]
    repeated = loop.post(ATTEMPTS, {"result": "achieved", "iteration": 4})
    assert (repeated.status_code, repeated.json()) == (200, goal)


@pytest.mark.parametrize(
    "wrong",
    [
        {"result": "fine"}, {"result": ["partial"]}, {"value": "inf"}, {"value": [1]},
        {"iteration": 0}, {"iteration": 2**40}, {"snippets": [{}]}, {"five_whys": "because"},
    ],
)  # fmt: skip
def test_bad_input_names_its_field_and_changes_nothing(project, loop, wrong):
    response = loop.post(ATTEMPTS, {"result": "partial"} | wrong)
    assert (response.status_code, list(response.json())) == (400, list(wrong))
    assert not project.goals.exists()


def test_a_whole_goal_can_be_put_and_what_is_left_out_stays(loop):
    report = {
        "summary": "Fix",
        "severity": "Critical",
        "command": "make count",
        "target": 0,
        "iterations": [{"number": n, "result": "failed", "value": 9} for n in (1, 2, 3, 4)],
        "five_whys": [{"perspective": "security", "root_cause": "No owner"}],
        "convergence": "PARTIAL",
        "snippets": [{"code": "  x = 1"}],
    }
    first = loop.put("goals/team/G.1/", report).json()
    assert loop.put("goals/team/G.1/", report).json() == first
    assert loop.put("goals/team/G.1/", {"blockers": "CI"}).json() == first | {"blockers": "CI"}
    assert (first["iteration"], first["current"], first["level"]) == (4, 9, "stale")
    assert (first["severity"], first["convergence"]) == ("critical", "partial")
    assert first["five_whys"][0]["root_cause"] == "No owner"
    assert first["snippets"][0]["code"] == "  x = 1"


def test_only_a_reviewer_decides_and_guides(project, loop, lead):
    stuck_goal(project)
    assert loop.post("goals/G1/decisions/", {"action": "continue"}).status_code == 403
    assert loop.put("goals/G1/guidance/", {"approach": "Stop"}).status_code == 403
    guided = lead.put("goals/G1/guidance/", {"approach": "Page it"}).json()
    assert guided["next_fix_guidance"]["approach"] == "Page it"
    assert lead.send("DELETE", "goals/G1/guidance/", None).json()["next_fix_guidance"] is None
    deferred = lead.post("goals/G1/decisions/", {"action": "defer", "note": "Later"}).json()
    assert (deferred["status"], deferred["level"]) == ("deferred", "ok")


def test_a_failed_iteration_opens_an_achieved_goal_again(loop):
    done = loop.put("goals/G1/", {"iterations": [{"number": 1, "result": "achieved"}]}).json()
    again = loop.put("goals/G1/", {"iterations": [{"number": 2, "result": "failed"}]}).json()
    assert (done["status"], again["status"]) == ("achieved", "in_progress")


def test_a_late_put_only_fills_in_the_history(loop):
    loop.put("goals/G1/", {"iteration": 5, "current": 9, "status": "in_progress"})
    earlier = {"iteration": 2, "current": 31, "status": "deferred", "iterations": [{"number": 2}]}
    goal = loop.put("goals/G1/", earlier).json()
    assert [goal[name] for name in ("iteration", "current", "level")] == [5, 9, "stale"]
    assert [each["number"] for each in goal["iterations"]] == [2]
