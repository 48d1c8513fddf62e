"""Goals that need a person and no model: blocked ones, and deferred ones that run on."""

from datetime import timedelta

import pytest
from django.utils import timezone

from stalework.models import Alert, Escalation
from stalework.services.agents.heartbeats import record_heartbeat
from stalework.services.escalations.decisions import acknowledge
from stalework.services.goals import decisions
from stalework.services.projects.settings import register
from stalework.services.refusals import ConflictError, RefusedError
from tests.support.checkout import PROGRESS_PATH, Checkout
from tests.support.goals import attempt, progress_file, stuck_goal, work


def inbox():
    return [each.cause for each in Escalation.objects.filter(state="open")]


def decide(action, goal, **given):
    return decisions.DECISIONS[action](goal, note="Later", by="lead", now=timezone.now(), **given)


def beat(project, state, **given):
    record_heartbeat(project, agent="Pine", state=state, now=timezone.now(), **given)


@pytest.fixture
def save(db, tmp_path):
    """Writes the progress file, and gives the goal after the patrol has read it."""
    checkout = Checkout(tmp_path)
    checkout.put(PROGRESS_PATH, progress_file([]))
    project = register(tmp_path, slug="shop", write=False, now=timezone.now())

    def save(values, **keys):
        checkout.put(PROGRESS_PATH, progress_file(values, **keys))
        work(project)
        return project.goals.get()

    return save


def test_a_blocked_goal_goes_to_a_person_and_is_held_while_its_agent_is_paused(project, clock):
    goal = stuck_goal(project, result="blocked", why="Training runs.", agent="Pine")
    work(project)
    assert (goal.reason, inbox()) == ("Blocked at iteration 4: Training runs", ["blocked"])
    beat(project, "paused", until=timezone.now() + timedelta(hours=1))
    assert inbox() == []
    beat(project, "working")
    assert inbox() == ["blocked"]
    beat(project, "paused", until=timezone.now() + timedelta(hours=1))
    clock.shift(timedelta(minutes=61))
    work(project)
    assert (inbox(), goal.consultations.count()) == (["blocked"], 0)


def test_a_loop_that_blocks_after_an_acknowledgement_comes_back(project):
    goal = stuck_goal(project)
    acknowledge(goal.escalation_set.all(), by="lead", now=timezone.now())
    attempt(project, result="blocked")
    assert inbox() == ["blocked"]


def test_each_checkpoint_is_a_question_of_its_own(save):
    asked = {"iteration": 1, "question": "Rename the helper?"}
    seen = save([9], checkpoints=[asked])
    with pytest.raises(RefusedError, match="checkpoint is answered"):
        decide("continue", seen)
    acknowledge(seen.escalation_set.all(), by="lead", now=timezone.now())
    answered = asked | {"userResponse": "Yes"}
    goal = save([9], checkpoints=[answered, {"iteration": 1, "question": "Drop the table?"}])
    assert (goal.reason, inbox()) == ("Blocked at iteration 1: Drop the table?", ["blocked"])
    with pytest.raises(ConflictError):
        decide("defer", goal, seen_version=seen.version)
    save([9], checkpoints=[answered])
    assert (inbox(), goal.consultations.count()) == ([], 0)


def test_a_deferred_goal_comes_back_when_its_loop_goes_on(project):
    goal = decide("defer", stuck_goal(project))
    attempt(project, iteration=4)
    assert inbox() == []
    goal = attempt(project)
    work(project)
    assert (goal.status, inbox(), goal.consultations.count()) == ("deferred", ["deferred"], 0)
    assert Alert.objects.filter(escalation__cause="deferred").count() == 1
    decide("defer", goal)
    assert inbox() == []
    goal = attempt(project)
    assert inbox() == ["deferred"]
    assert (decide("resume", goal).status, inbox()) == ("in_progress", [])


def test_a_deferred_goal_in_a_file_comes_back_unless_it_has_ended(save):
    decide("defer", save([9] * 4))
    save([9] * 5)
    assert inbox() == ["deferred"]
    save([9] * 6, status="achieved")
    assert inbox() == []


def test_a_decision_survives_another_iteration_but_not_another_verdict(project):
    seen = stuck_goal(project)
    assert attempt(project).version == seen.version
    attempt(project, 0, "achieved")
    attempt(project, 9)
    with pytest.raises(ConflictError):
        decide("rediscover", seen, seen_version=seen.version)


def test_the_patrol_remembers_the_values_of_a_loop_that_keeps_only_its_latest(save):
    for count, value in enumerate([40, 30, 20], 8):
        measurement = {"currentValue": value, "targetValue": 0, "status": "not-achieved"}
        goal = save([None] * count, result="success", currentMeasurement=measurement)
    assert (goal.state().values, goal.cause, inbox()) == ([40, 30, 20], "converging", [])
