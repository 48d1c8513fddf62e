from datetime import timedelta

import pytest

from stalework.models import Escalation, Gap, KnownGap, Spec
from tests.support.api_client import api_client
from tests.support.gaps import connect, gap

SPEC = "specs/005-auth/"
DECISIONS = f"{SPEC}gaps/G-001/decisions/"
GAP = {"id": "G-001", "question": "What happens when sign-in fails?", "priority": "Critical"}
ACCEPT = {"action": "accept", "reason": "Needs a trial", "decision": "Decide while building"}


@pytest.fixture
def agent(project, clock):
    return api_client(project, "agent")


@pytest.fixture
def lead(project):
    return api_client(project, "reviewer")


@pytest.fixture
def report(agent):
    def report(iteration, gaps=None, **said):
        body = {"iteration": iteration, "gaps": [GAP | said] if gaps is None else gaps}
        response = agent.put(SPEC, body)
        assert response.status_code == 200, response.text
        return response.json()

    return report


@pytest.fixture
def stale(report):
    return report(4, first_seen_iteration=1)


def test_a_loop_gets_a_refined_question_and_then_an_escalation(report):
    assert report(1)["gaps"][0]["level"] == report(2)["gaps"][0]["level"] == "ok"
    warned = report(3, last_answer="Show an error", why_open="Too vague")
    refined = warned["gaps"][0]["refined_question"]
    assert (warned["warning_gaps"], refined["attempt"], refined["of"]) == (["G-001"], 2, 3)
    assert (refined["previous_answer"], refined["shortfall"]) == ("Show an error", "Too vague")
    assert "The exact message, and where it appears" in refined["suggestions"]
    stale = report(4, last_answer="Show an error")
    assert (stale["action"], stale["awaiting_decision"]) == ("continue", ["G-001"])
    assert (stale["gaps"][0]["status"], len(stale["gaps"][0]["attempts"])) == ("escalated", 1)
    assert Escalation.objects.get().reason == "Unresolved after 3 iterations"


def test_repeating_a_report_changes_nothing(report):
    said = {"attempts": ["Show an error", {"answer": "Retry", "iteration": 2}], "last_answer": "x"}
    assert report(4, first_seen_iteration=1, **said) == report(4, first_seen_iteration=1, **said)
    assert [attempt.answer for attempt in gap().attempts.all()] == ["Show an error", "Retry", "x"]


def test_an_answer_tells_the_loop_to_retry_until_its_next_iteration(stale, report, agent, lead):
    lead.post(DECISIONS, {"action": "answer", "answer": "Lock after five"})
    loop = agent.get(SPEC).json()
    assert (loop["action"], loop["terminate"], loop["retry_gaps"]) == ("retry", False, ["G-001"])
    assert loop["gaps"][0]["decision"]["answer"] == "Lock after five"
    after = report(5, first_seen_iteration=1)
    assert (after["action"], after["gaps"][0]["stale_count"]) == ("continue", 1)


def test_editing_by_hand_terminates_the_loop_until_a_reviewer_resumes(stale, report, agent, lead):
    lead.post(DECISIONS, {"action": "edit"})
    loop = report(5)
    assert (loop["action"], loop["terminate"]) == ("terminate", True)
    assert loop["termination_reason"] == "stale_gaps_unresolved"
    assert agent.post(f"{SPEC}resume/").status_code == 403
    assert lead.post(f"{SPEC}resume/").json()["action"] == "continue"


def test_an_accepted_gap_stays_accepted_whatever_the_loop_reports(stale, report, lead):
    accepted = lead.post(DECISIONS, ACCEPT).json()
    assert accepted["decision"]["text"].startswith("[KNOWN GAP: G-001]")
    assert accepted["known_gap"]["by"] == "token reviewer"
    for loop in (report(5), report(6, gaps=[]), report(7, question="Another question")):
        assert [(g["status"], g["question"]) for g in loop["gaps"]] == [
            ("known_gap", GAP["question"])
        ]
    assert "Use a new id" in loop["notices"][0]
    assert (
        report(8, question="Another question", references="FR-9")["gaps"][0]["status"] == "pending"
    )


def test_a_reopened_gap_stays_open_though_the_loop_omits_it_or_calls_it_known(stale, report, lead):
    lead.post(DECISIONS, ACCEPT)
    report(5, status="known_gap")
    lead.post(DECISIONS, {"action": "reopen"})
    for loop in (report(5, gaps=[]), report(6, status="known_gap")):
        assert loop["gaps"][0]["status"] == "pending"


def test_an_agent_cannot_accept_a_gap(stale, report, agent):
    assert agent.post(DECISIONS, ACCEPT).status_code == 403
    loop = report(5, status="Known Gap")
    assert loop["gaps"][0]["status"] == "escalated"
    assert "only a reviewer" in loop["notices"][0]
    assert not KnownGap.objects.exists()


def test_an_agent_cannot_restart_the_count(stale, report):
    assert report(5, first_seen_iteration=5)["stale_gaps"] == ["G-001"]


def test_a_deferred_critical_gap_awaits_a_person(report):
    assert report(1, status="deferred")["awaiting_decision"] == ["G-001"]


def test_the_last_iteration_escalates_what_matters(report):
    assert report(10)["stale_gaps"] == ["G-001"]


@pytest.mark.parametrize("gaps", [[], [GAP | {"status": "resolved"}]])
def test_the_escalation_ends_when_the_loop_resolves_or_drops_the_gap(stale, report, gaps):
    assert report(5, gaps=gaps)["stale_gaps"] == []
    assert Escalation.objects.get().state == "resolved"


def test_a_late_report_or_one_without_a_queue_drops_nothing(stale, report, agent):
    assert report(2, gaps=[])["stale_gaps"] == ["G-001"]
    assert agent.put(SPEC, {"iteration": 5}).json()["stale_gaps"] == ["G-001"]


def test_a_late_report_adds_its_news_and_rolls_nothing_back(stale, report, agent):
    agent.put(SPEC, {"iteration": 5, "status": "terminated", "termination_reason": "gave up"})
    late = report(3, gaps=[GAP | {"status": "resolved", "last_answer": "Retry"}, {"id": "G-002"}])
    assert (late["iteration"], late["action"], late["stale_gaps"]) == (5, "terminate", ["G-001"])
    assert "already at iteration 5" in late["notices"][0]
    first, second = late["gaps"]
    assert [(each["iteration"], each["answer"]) for each in first["attempts"]] == [(3, "Retry")]
    assert (first["stale_count"], second["id"], second["level"]) == (4, "G-002", "ok")


def test_a_late_report_does_not_bring_back_a_gap_that_has_gone(stale, report):
    report(5, gaps=[])
    assert report(1)["gaps"] == []


@pytest.mark.parametrize("after", ["an ending", "a reviewer's stop", "a long silence"])
def test_a_loop_can_begin_again(report, agent, lead, clock, after):
    report(6)
    if after == "an ending":
        agent.put(SPEC, {"iteration": 6, "status": "completed"})
    elif after == "a reviewer's stop":
        lead.post(DECISIONS, {"action": "edit"})
        lead.post(f"{SPEC}resume/")
    clock.shift(timedelta(minutes=61 if after == "a long silence" else 1))
    again = report(1)
    assert (again["iteration"], again["action"], again["notices"]) == (1, "continue", [])
    assert report(4)["stale_gaps"] == ["G-001"]


def test_a_report_does_not_prune_a_spec_of_the_repository(project, tmp_path, agent):
    connect(project, tmp_path)
    assert agent.put("specs/001-login/", {"iteration": 4, "gaps": []}).status_code == 200
    assert Gap.objects.filter(gone_at=None).count() == 3


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"gaps": []}, "iteration"),
        ({"iteration": -1}, "iteration"),
        ({"iteration": 1, "gaps": "G-001"}, "gaps"),
        ({"iteration": 1, "gaps": [GAP, {"question": "?"}]}, "id"),
        ({"iteration": 1, "gaps": [GAP, GAP]}, "listed twice"),
        ({"iteration": 1, "gaps": [GAP | {"priority": "urgent"}]}, "priority"),
        ({"iteration": 1, "gaps": [GAP | {"attempts": [3]}]}, "attempts"),
        ({"iteration": 1, "gaps": [GAP | {"first_seen_iteration": 2}]}, "first_seen_iteration"),
    ],
)
def test_a_bad_report_names_its_field_and_stores_nothing(agent, body, field):
    response = agent.put(SPEC, body)
    assert (response.status_code, Spec.objects.count()) == (400, 0)
    assert field in response.text


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"action": "ignore"}, "action"),
        ({"action": "answer"}, "answer"),
        ({"action": "accept", "reason": "Later"}, "decision"),
        (ACCEPT | {"review_on": "2001-01-01"}, "review_on"),
        ({"action": "resolve", "note": " "}, "note"),
    ],
)
def test_a_bad_decision_names_its_field_and_changes_nothing(stale, lead, body, field):
    response = lead.post(DECISIONS, body)
    assert (response.status_code, gap().version) == (400, 1)
    assert field in response.json()


def test_the_second_of_two_decisions_is_a_conflict(stale, lead):
    lead.post(DECISIONS, {"action": "answer", "answer": "Five", "version": 1})
    assert lead.post(DECISIONS, ACCEPT | {"version": 1}).status_code == 409


def test_gaps_and_specs_are_listed(stale, agent, other_project):
    agent.put("specs/006-cart/", {"iteration": 1, "status": "Clarifying", "gaps": [GAP]})
    found = agent.get("gaps/", level="stale").json()["results"]
    assert [(each["id"], each["spec"], each["stale_count"]) for each in found] == [
        ("G-001", "005-auth", 3)
    ]
    assert len(agent.get("gaps/", spec="006-cart").json()["results"]) == 1
    assert [spec["id"] for spec in agent.get("specs/").json()["results"]] == [
        "005-auth",
        "006-cart",
    ]
    assert api_client(other_project).get("gaps/").json()["results"] == []
