from datetime import timedelta

import pytest

from stalework.rules.gaps import GapState, judge_gap, standing_status
from stalework.rules.policy import GapPolicy
from stalework.rules.refinement import checklist, likely_causes
from tests.conftest import NOW

SECOND, WEEK = timedelta(seconds=1), timedelta(days=7)


def judge(**facts):
    return judge_gap(GapState(**facts), GapPolicy(), NOW)


@pytest.mark.parametrize(
    ("iteration", "level"), [(1, "ok"), (2, "ok"), (3, "warning"), (4, "stale")]
)
def test_a_gap_warns_after_two_iterations_and_is_stale_after_three(iteration, level):
    verdict = judge(first_iteration=1, iteration=iteration)
    assert (verdict.level, verdict.escalate) == (level, level == "stale")


def test_the_reason_counts_the_iterations():
    assert judge(first_iteration=1, iteration=4).reason == "Unresolved after 3 iterations"


@pytest.mark.parametrize("status", ["resolved", "known_gap", "deferred"])
def test_a_closed_gap_is_never_stale(status):
    assert judge(status=status, first_iteration=1, iteration=9).level == "ok"


def test_an_escalated_gap_stays_stale_whatever_its_count():
    assert judge(status="escalated", first_iteration=3, iteration=3).escalate


def test_answering_again_restarts_every_clock():
    old = {"first_iteration": 1, "iteration": 10, "max_iterations": 10, "priority": "critical"}
    verdict = judge(**old, loop_activity_at=NOW - 2 * WEEK, restart_iteration=10, restarted_at=NOW)
    assert (verdict.level, verdict.changes_at) == ("ok", NOW + WEEK)


def test_a_halted_loop_makes_its_gaps_stale_after_more_than_a_week():
    assert judge(loop_activity_at=NOW - WEEK).level == "ok"
    assert judge(loop_activity_at=NOW - WEEK - SECOND).cause == "idle"


@pytest.mark.parametrize(
    ("age", "level"),
    [
        (timedelta(days=3), "ok"),
        (timedelta(days=3) + SECOND, "warning"),
        (WEEK, "warning"),
        (WEEK + SECOND, "stale"),
    ],
)
def test_a_marker_goes_by_its_own_age(age, level):
    marker = {"is_marker": True, "first_iteration": 1, "iteration": 9}
    assert judge(**marker, first_seen_at=NOW - age).level == level


def test_a_deferred_critical_gap_is_a_warning():
    assert judge(status="deferred", priority="critical").level == "warning"


@pytest.mark.parametrize(("priority", "escalate"), [("important", True), ("minor", False)])
def test_the_last_iteration_escalates_gaps_that_matter(priority, escalate):
    last = {"first_iteration": 10, "iteration": 10, "max_iterations": 10}
    assert judge(priority=priority, **last).escalate is escalate


@pytest.mark.parametrize(
    ("source", "decided", "over", "status"),
    [
        ("pending", "", "", "pending"),
        ("escalated", "known_gap", "pending", "known_gap"),
        ("known_gap", "clarifying", "known_gap", "clarifying"),
        ("resolved", "clarifying", "pending", "resolved"),
    ],
)
def test_a_decision_outranks_a_source_that_has_not_moved_on(source, decided, over, status):
    assert standing_status(source=source, decided=decided, decided_over=over) == status


def test_suggestions_follow_the_subject():
    assert any("retries" in line for line in checklist("What happens on authentication failure?"))
    assert any("period" in line for line in checklist("How long are logs retained?"))
    assert any("example" in line for line in checklist("Which colour?"))


def test_a_repeated_answer_points_at_the_question():
    assert "rephrasing" in likely_causes(["Show an error", "show an error"])[0]
