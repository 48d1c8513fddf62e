from datetime import timedelta

import pytest

from stalework.rules.goals import GoalState, find_pattern, judge_goal
from stalework.rules.ladder import next_step
from stalework.rules.policy import GoalPolicy
from tests.conftest import NOW

FAILING = ["not_achieved", "partial", "failed"]


def judge(**facts):
    return judge_goal(GoalState(**facts), GoalPolicy(), NOW)


def step(iteration, consulted_at, *, force=False, policy=None, **facts):
    goal, policy = GoalState(iteration=iteration, results=FAILING, **facts), policy or GoalPolicy()
    return next_step(goal, judge_goal(goal, policy, NOW), consulted_at, policy, force=force).action


@pytest.mark.parametrize(("iteration", "level"), [(3, "ok"), (4, "stale")])
def test_a_goal_is_stuck_from_the_fourth_iteration(iteration, level):
    assert judge(iteration=iteration, results=FAILING).level == level


def test_only_the_last_three_results_count():
    assert judge(iteration=4, results=["success", *FAILING]).level == "stale"
    assert judge(iteration=4, results=["failed", "success", "failed", "failed"]).level == "ok"


def test_with_no_results_the_reason_says_that_the_iteration_decided():
    assert "iteration alone" in judge(iteration=4).reason


@pytest.mark.parametrize("status", ["achieved", "verified_acceptable", "deferred"])
def test_an_ended_goal_is_not_stuck(status):
    assert judge(status=status, iteration=9, results=FAILING).level == "ok"


@pytest.mark.parametrize(
    ("values", "target", "pattern"),
    [
        ([31, 9, 9, 9], 0, "plateau"),
        (["FAIL", "FAIL", "FAIL"], "PASS", "plateau"),
        ([29, 35, 29, 35], 50, "oscillating"),
        ([9, 12], 0, "regression"),
        ([45, 40], 50, "regression"),
        ([29, 35, 45, 47], 50, "converging"),
        ([9, 5, 2], 0, "converging"),
        ([9, 5, 5], 0, ""),
        ([9, 5, 2], None, "converging"),
        ([2, "error", 5], 0, ""),
    ],
)
def test_patterns(values, target, pattern):
    assert find_pattern(values, target) == pattern


def test_a_converging_goal_continues_and_an_oscillating_one_is_consulted():
    assert (
        judge(iteration=4, results=FAILING, values=[29, 35, 45, 47], target=50).level == "warning"
    )
    assert step(4, [], values=[29, 35, 45, 47], target=50) == "wait"
    assert step(4, [], values=[29, 35, 29, 35], target=50) == "consult"


def test_a_plateau_warns_before_the_threshold_and_convergence_does_not():
    assert judge(iteration=3, values=[9, 9, 9]).level == "warning"
    assert judge(iteration=3, values=[9, 5, 2], target=0).level == "ok"


def test_an_idle_goal_goes_to_a_person_and_not_a_model():
    idle = {"last_iteration_at": NOW - timedelta(days=8)}
    assert judge(iteration=3, values=[9, 5, 2], target=0, **idle).escalate
    assert judge(iteration=0, **idle).level == "ok"
    assert step(5, [], **idle) == "wait"


@pytest.mark.parametrize(
    ("iteration", "consulted_at", "action"),
    [
        (3, [], "wait"),
        (4, [], "consult"),
        (6, [4], "wait"),
        (7, [4], "consult"),
        (9, [4, 7], "wait"),
        (10, [4, 7], "rediscover"),
    ],
)
def test_the_ladder(iteration, consulted_at, action):
    assert step(iteration, consulted_at) == action


def test_a_project_may_choose_rediscovery_for_the_second_step():
    assert step(7, [4], policy=GoalPolicy(max_consultations=1)) == "rediscover"


def test_force_overrides_the_threshold_the_wait_and_the_cap():
    assert {step(1, [], force=True), step(8, [4, 7], force=True)} == {"consult"}


def test_the_ladder_starts_again_after_a_person_sends_the_goal_on():
    assert step(13, [4, 7], restart_iteration=10) == "wait"
    assert step(14, [4, 7], restart_iteration=10) == "consult"
