"""What the rules say about progress files as loops really write them."""

import pytest

from stalework.repository.read import read_repository
from stalework.repository.verdicts import goal_verdicts
from stalework.rules.policy import Policy
from tests.conftest import NOW
from tests.support.checkout import GOAL, GOAL_PATH, PROGRESS_PATH, Checkout
from tests.support.goals import progress_file

UNMET = {"currentMeasurement": {"currentValue": 3, "targetValue": 0, "status": "not-achieved"}}
ASKED = {"iteration": 1, "type": "decision", "question": "Drop the table?"}
FALLING = [{"iteration": n, "metricDelta": {"after": 20 - n}} for n in range(1, 11)]


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


def judge(checkout, document):
    checkout.put(PROGRESS_PATH, document)
    ((_, _, verdict),) = goal_verdicts(read_repository(checkout.root), Policy(), NOW)
    return f"{verdict.level} {verdict.cause}".strip()


@pytest.mark.parametrize(
    ("values", "keys", "verdict"),
    [
        ([40, 30, 30, 10], {"target": 0}, "warning converging"),
        ([40, 30, 10, 10], {"target": 0}, "warning converging"),
        ([40, 30, 20, 10], {}, "warning converging"),
        ([40, 30, 20, 10], {"direction": "Higher is better"}, "stale stuck"),
        (["40 errors", "30 errors", "20 errors", "10 errors"], {}, "warning converging"),
        (["60%", "70%", "80%", "85%"], {"target": "90%"}, "warning converging"),
        ([None, None, 20, 10], {"target": 0}, "warning converging"),
        ([40, 30, "n/a", None], {"target": 0}, "warning converging"),
        ([40, 30, 20, None, None, None], {"target": 0}, "stale stuck"),
        ([70, 78, 95], {"target": 80}, "ok"),
        ([70, 85, 95, 82], {"target": 80}, "ok"),
        ([5, 0, 0, 0], {"target": 0}, "ok"),
        ([0] * 8, {"target": 0}, "stale stuck"),
        ([0] * 12, {"target": 0, "result": "success"}, "ok"),
        ([31, 9, 9, 9], {}, "stale stuck"),
        ([9, 0, 9, 0], {"target": 0}, "stale stuck"),
        ([40, 30, 20, 50], {}, "stale stuck"),
        ([10, 20, 15, 15], {"target": 0}, "stale stuck"),
        ([None] * 4, {}, "stale stuck"),
        ([1] * 7, {"target": 0, "result": "success"}, "warning plateau"),
        ([1] * 8, {"target": 0, "result": "success"}, "stale stuck"),
        (["FAIL"] * 8, {"target": "PASS", "result": "success"}, "stale stuck"),
        ([None] * 10, {"result": "success"}, "ok"),
        ([None] * 10, {"result": "success", **UNMET}, "stale stuck"),
        ([None] * 10, {"result": "success", **UNMET, "iterationEpisodes": FALLING},
         "warning converging"),
        ([None] * 4, {"result": "passed"}, "ok"),
        ([None] * 4, {"result": "error"}, "stale stuck"),
        ([None] * 4, {"result": "splendid"}, "warning unknown"),
        ([9] * 4, {"result": "splendid"}, "stale stuck"),
        ([9] * 4, {"status": "Completed"}, "ok"),
        ([9] * 4, {"status": "cancelled"}, "ok"),
        ([9] * 4, {"currentMeasurement": {"status": "done"}}, "stale stuck"),
        ([None], {"result": "blocked"}, "warning blocked"),
        ([None] * 4, {"result": "blocked"}, "stale blocked"),
        ([9], {"status": "blocked"}, "stale blocked"),
        ([9], {"checkpoints": [ASKED]}, "stale blocked"),
        ([9], {"checkpoints": [ASKED | {"userResponse": " "}]}, "stale blocked"),
        ([9], {"checkpoints": [ASKED | {"userResponse": "No"}]}, "ok"),
    ],
)  # fmt: skip
def test_verdicts(checkout, values, keys, verdict):
    assert judge(checkout, progress_file(values, **keys)) == verdict


def test_the_goal_files_status_does_not_hide_an_unmet_measurement(checkout):
    checkout.put(GOAL_PATH, GOAL)
    unmet = {"currentMeasurement": {"status": "not-achieved"}}
    assert judge(checkout, progress_file([None] * 10, result="success", **unmet)) == "stale stuck"


def test_the_metrics_comparison_gives_the_direction(checkout):
    metrics = [{"metric_id": "coverage", "expected_value": 80, "comparison": "gte"}]
    checkout.put(GOAL_PATH, {"id": "lint", "detection": {"verifiable_metrics": metrics}})
    assert judge(checkout, progress_file([85, 78, 70])) == "warning regression"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"result": "passed"}, "iterations[3].result is 'passed', an unknown result"),
        ({"direction": "left"}, "direction is 'left', but should be lower or higher"),
    ],
)
def test_an_unknown_word_is_reported_once(checkout, keys, message):
    checkout.put(PROGRESS_PATH, progress_file([9] * 4, **keys))
    (problem,) = read_repository(checkout.root).problems
    assert message in problem.message
    assert problem.warning
