from datetime import timedelta

import pytest
from django.utils import timezone

from stalework.models import Alert, Consultation
from stalework.services import consultations
from stalework.services.goals import decisions
from stalework.services.refusals import ConflictError, RefusedError
from tests.support.goals import attempt, configure, stuck_goal, work


def walk(project, values, **fields):
    for value in values:
        goal = attempt(project, value, **fields)
        work(project)
        work(project)
    goal.refresh_from_db()
    return goal


def consulted_at(goal):
    return list(goal.consultations.order_by("pk").values_list("iteration", flat=True))


def ask(goal, **flags):
    return consultations.consult_if_allowed(goal, by="loop", now=timezone.now(), **flags)


def test_ten_iterations_get_two_consultations_and_then_rediscovery(project, model):
    goal = walk(project, [9] * 10)
    assert consulted_at(goal) == [4, 7]
    assert len(model.requests) == 2
    assert "Earlier advice, which was not enough: Page every query" in model.prompts[1]
    assert goal.escalation_set.get().cause == "rediscovery"
    assert [each.outcome for each in goal.consultations.all()] == ["unchanged"] * 2


def test_without_a_model_a_person_is_consulted_even_if_a_key_is_set(project, model, settings):
    settings.STALEWORK_CONSULTANT = "person"
    goal = walk(project, [9] * 10)
    assert (consulted_at(goal), goal.cause) == ([4], "stuck")
    assert {(c.consultant, c.state) for c in goal.consultations.all()} == {("person", "waiting")}
    assert Alert.objects.filter(kind="consultation").count() == 1
    assert model.requests == []


def test_a_project_can_choose_rediscovery_in_place_of_the_second(project, model):
    configure(project, max_consultations=1)
    goal = walk(project, [9] * 7)
    assert (consulted_at(goal), goal.cause) == ([4], "rediscovery")


def test_a_converging_goal_continues_and_an_oscillating_one_is_consulted(project):
    assert consulted_at(walk(project, [29, 35, 45, 47], key="up", target=50)) == []
    assert consulted_at(walk(project, [29, 35, 29, 35], key="around", target=50)) == [4]


def test_an_idle_goal_goes_to_people_and_no_model(project, model, clock):
    goal = stuck_goal(project)
    clock.shift(timedelta(days=8))
    work(project)
    assert goal.escalation_set.get().cause == "idle"
    assert consulted_at(goal) == []


def test_a_failure_neither_repeats_nor_uses_up_the_ladder(project, model):
    model.answers = [(400, {})]
    goal = walk(project, [9] * 4)
    assert len(model.requests) == 1
    model.answers = ["Strategy: Page it\nConfidence: High"]
    goal = walk(project, [9] * 6)
    assert consulted_at(goal) == [4, 5, 8]


def test_the_flags_move_the_threshold_force_and_skip_the_model(project, model):
    goal = attempt(project)
    assert ask(goal).reason == "Not stuck: it is at iteration 1, and the threshold is 4"
    assert ask(goal, stuck_threshold=1, skip_codex=True).consultation.consultant == "person"
    assert ask(goal, stuck_threshold=1).consultation is None
    assert ask(goal, force=True, skip_codex=True).consultation.consultant == "person"
    assert ask(goal, force=True).consultation.consultant == "openai"
    assert ask(goal, force=True).reason == "A consultation is already under way"


def test_a_repeated_iteration_changes_nothing(project):
    attempt(project, 9, iteration=1)
    goal = attempt(project, 0, "achieved", iteration=1, target=5)
    assert (goal.iteration, goal.current, goal.target, goal.status) == (1, 9, 0, "in_progress")


def test_a_late_iteration_only_fills_in_the_history(project):
    attempt(project, 0, "achieved", iteration=3)
    goal = attempt(project, 9, iteration=2)
    assert (goal.iteration, goal.current, goal.status) == (3, 0, "achieved")
    assert goal.state().values == [9, 0]


def test_achieving_a_goal_resolves_it_and_releases_the_person(project):
    walk(project, [9] * 4)
    goal = attempt(project, 0, "achieved")
    assert goal.escalation_set.get().state == "resolved"
    assert goal.consultations.get().state == Consultation.State.CANCELLED
    assert ask(goal, force=True).reason == "The goal is achieved"


def test_rediscovery_tells_the_loop_and_starts_the_ladder_again(project, reviewer):
    goal = walk(project, [9] * 10, agent="PinkHill")
    goal = decisions.send_to_rediscovery(goal, note="Split it", by=reviewer, now=timezone.now())
    assert (goal.iteration, goal.guidance["source"]) == (10, "rediscovery")
    assert "Split it" in goal.reporter.messages.get(kind="guidance").text
    assert goal.escalation_set.get().state == "resolved"
    assert consulted_at(walk(project, [9] * 4)) == [4, 14]


def test_a_deferred_goal_is_not_consulted_until_it_is_resumed(project, reviewer, clock):
    goal = stuck_goal(project)
    with pytest.raises(RefusedError, match="Say why"):
        decisions.defer_goal(goal, note=" ", by=reviewer, now=timezone.now())
    decisions.defer_goal(goal, note="After the launch", by=reviewer, now=timezone.now())
    assert (walk(project, [9]).cause, consulted_at(goal)) == ("deferred", [])
    clock.shift(timedelta(days=30))
    assert decisions.resume_goal(goal, by=reviewer, now=timezone.now()).level == "warning"


def test_the_second_of_two_reviewers_is_told(project, reviewer):
    goal = stuck_goal(project)
    decisions.continue_goal(goal, seen_version=goal.version, by=reviewer, now=timezone.now())
    with pytest.raises(ConflictError):
        decisions.defer_goal(goal, note="x", seen_version=goal.version, by="b", now=timezone.now())
