import json
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stalework.repository.formats.acis.read import read_goals
from stalework.repository.snapshot import GoalFacts, Reading
from tests.support.checkout import GOAL, GOAL_PATH, PROGRESS_PATH, Checkout

PROGRESS = {
    "goalId": "lint",
    "iterations": [
        {"number": 3, "action": "fix", "result": "not-achieved", "timestamp": "2026-01-03"},
        {"number": 1, "result": "partial", "notes": "Half", "filesModified": ["a.py"]},
    ],
    "currentMeasurement": {"currentValue": "7", "targetValue": 0, "status": "not-achieved"},
    "fiveWhysAnalyses": [
        {"iteration": 1, "rootCause": "Old"},
        {"iteration": 3, "perspective": "Security", "rootCause": "New", "convergence": "PARTIAL"},
    ],
    "blockers": ["No access", "No time"],
    "snippets": [{"path": "a.py", "code": "pass"}],
    "stuck_consultations": [{"triggered_at_iteration": 3, "confidence": "High"}],
}
METRICS = {"verifiable_metrics": [{"metric_id": "passing", "expected_value": 50}]}


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


def test_a_goal_and_its_progress_are_merged(checkout):
    history = {"history": [{"iteration": 1, "count": 9}, {"iteration": 2, "count": 0}]}
    checkout.put(GOAL_PATH, GOAL | {"progress": GOAL["progress"] | history})
    checkout.put(PROGRESS_PATH, PROGRESS)
    goal = checkout.goal()
    assert (goal.summary, goal.severity, goal.command) == ("No lint errors", "high", "lint --count")
    assert (goal.status, goal.iteration, goal.current, goal.target) == ("in_progress", 3, 7, 0)
    assert [(i.number, i.result, i.value) for i in goal.iterations] == [
        (1, "partial", 9),
        (2, "", 0),
        (3, "not_achieved", None),
    ]
    assert goal.last_iteration_at == datetime(2026, 1, 3, tzinfo=UTC)
    assert [(why.perspective, why.root_cause) for why in goal.five_whys] == [("security", "New")]
    assert (goal.convergence, goal.blockers) == ("partial", "No access\nNo time")
    assert (goal.snippets[0].code, goal.consultations[0].confidence) == ("pass", "high")
    assert read_goals(checkout.root).problems == []


@pytest.mark.parametrize(
    ("keys", "target"),
    [
        ({"target": {"type": "threshold", "count": 5}}, 5),
        ({"target": {"type": "reduction", "reduction_percent": 80}, "baseline": {"count": 50}}, 10),
        ({"target": {"primary_metric": "passing"}, "detection": METRICS}, 50),
    ],
)
def test_each_kind_of_target_gives_a_value(checkout, keys, target):
    checkout.put(GOAL_PATH, GOAL | keys)
    assert checkout.goal().target == target


def test_the_primary_metric_gives_the_values(checkout):
    history = [{"iteration": 1, "metrics": {"other": 1, "passing": 29}}]
    checkout.put(GOAL_PATH, GOAL | {"detection": METRICS, "progress": {"metrics_history": history}})
    assert checkout.goal().current == 29


def test_either_file_can_end_a_goal(checkout):
    checkout.put(GOAL_PATH, GOAL)
    checkout.put(PROGRESS_PATH, PROGRESS | {"currentMeasurement": {"status": "achieved"}})
    assert checkout.goal().status == "achieved"


def test_a_progress_file_may_stand_alone(checkout):
    checkout.put(".acis/progress/lint.json", json.dumps(PROGRESS).encode("utf-16"))
    assert (checkout.goal().id, checkout.goal().status) == ("lint", "not_achieved")


def test_the_configuration_moves_the_folders_but_not_out_of_the_repository(checkout):
    checkout.put(".acis-config.json", {"paths": {"goals": "./aims/", "state": "../state"}})
    checkout.put("aims/lint.json", GOAL)
    assert (checkout.goal().goal_path, checkout.goal().progress_path) == (
        "aims/lint.json",
        PROGRESS_PATH,
    )
    assert "paths.state leads out" in str(read_goals(checkout.root).problems[0])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{\n"id": ', "bad.json:2: Cannot be read: it is not valid JSON"),
        ("", "empty"),
        ("[]", "one JSON object"),
        ("{}", "none of the keys"),
        ("[" * 100_000, "nested more than 100"),
        ({"id": "x" * 256}, "longer than 255"),
        ({"id": "x", "target": {"count": float("nan")}}, "target.count is 'nan'"),
        ({"id": "x", "progress": {"iterations": 2**31}}, "progress.iterations"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_reported_and_hides_no_other(checkout, content, message):
    checkout.put(GOAL_PATH, GOAL)
    checkout.put("docs/acis/goals/bad.json", content)
    reading = read_goals(checkout.root)
    (problem,) = reading.problems
    assert message in str(problem)
    assert (reading.state, reading.items[0].id) == ("read", "lint")


def places(value, keys=()):
    yield keys
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*keys, key))


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=4,
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.sampled_from([p for p in places([GOAL, PROGRESS]) if len(p) > 1]), anything)
def test_any_value_anywhere_leaves_a_goal_that_can_be_sent(keys, value):
    documents = parent = json.loads(json.dumps([GOAL, PROGRESS]))
    for key in keys[:-1]:
        parent = parent[key]
    parent[keys[-1]] = value
    with TemporaryDirectory() as folder:
        checkout = Checkout(Path(folder))
        checkout.put(GOAL_PATH, documents[0])
        checkout.put(PROGRESS_PATH, documents[1])
        reading = read_goals(checkout.root)
    assert "lint" in [goal.id for goal in reading.items]
    assert msgspec.json.decode(msgspec.json.encode(reading), type=Reading[GoalFacts]) == reading
