"""Which guidance a loop is handed, and which advice gets the credit."""

import pytest
from django.utils import timezone

from stalework.consult.advice import Advice
from stalework.services import consultations
from stalework.services.agents.mailbox import collect_messages
from stalework.services.goals import decisions
from stalework.services.refusals import ConflictError, RefusedError
from tests.support.goals import attempt, reply, stuck_goal, work


def by_ada():
    return {"by": "ada", "now": timezone.now()}


def iterate(project, *values, **fields):
    for value in values:
        goal = attempt(project, value, **fields)
        work(project)
    goal.refresh_from_db()
    return goal


def advised(project, **fields):
    return iterate(project, 31, 9, 9, 9, **fields)


def asked_for(project):
    return list(project.consultations.order_by("pk"))


def test_a_failure_is_superseded_by_the_next_consultation(project, model):
    model.answers = [(400, {}), reply(approach="Newer")]
    iterate(project, 9, 9, 9, 9, 9)
    failed, _ = asked_for(project)
    assert failed.superseded
    assert not project.consultations.needing_person().exists()
    for decide in consultations.DECISIONS.values():
        with pytest.raises(ConflictError, match="superseded"):
            decide(failed, **by_ada())
    with pytest.raises(ConflictError, match="superseded"):
        consultations.answer_consultation(failed, advice=Advice(approach="Older"), **by_ada())
    assert project.goals.get().guidance["approach"] == "Newer"


def test_held_advice_is_superseded_by_newer_advice(project, model):
    model.answers = [reply("Low"), reply(approach="Newer")]
    consultations.request_consultation(advised(project), prompt="Again", **by_ada())
    work(project)
    with pytest.raises(ConflictError, match="superseded"):
        consultations.approve_advice(asked_for(project)[0], **by_ada())


def test_a_retry_does_not_replace_what_a_reviewer_wrote_meanwhile(project, model):
    model.answers = [(400, {}), reply()]
    consultations.edit_guidance(advised(project), approach="Mine", **by_ada())
    consultations.retry_consultation(project.consultations.get(), **by_ada())
    work(project)
    assert project.consultations.get().use == "held"
    assert project.goals.get().guidance["approach"] == "Mine"


def test_a_reopened_goal_starts_afresh_and_the_old_outcome_is_final(project, model):
    advised(project)
    iterate(project, 9)
    assert attempt(project, 0, "achieved").guidance is None
    assert attempt(project, 20, "failed").guidance is None
    old = asked_for(project)[0]
    assert (old.outcome, old.value_after, old.resolved) == ("achieved", 0, True)
    assert not project.consultations.counted().exists()


def test_an_achieved_goals_unread_guidance_leaves_the_mailbox(project, model):
    advised(project, agent="PinkHill")
    goal = attempt(project, 0, "achieved")
    assert collect_messages(goal.reporter, now=timezone.now()) == []
    assert project.consultations.get().outcome == ""
    with pytest.raises(RefusedError, match="is achieved"):
        consultations.edit_guidance(goal, approach="More", **by_ada())


def test_rediscovery_is_handed_over_once_and_then_expires(project):
    decisions.send_to_rediscovery(advised(project), **by_ada())
    assert project.consultations.get().superseded
    assert attempt(project).guidance["source"] == "rediscovery"
    assert attempt(project).guidance is None


def test_advice_is_credited_from_the_delivery_of_its_message(project, model):
    collect_messages(advised(project, agent="PinkHill").reporter, now=timezone.now())
    attempt(project, 4)
    assert project.consultations.get().outcome == "closer"


def test_what_improved_before_the_loop_read_the_advice_is_not_its_doing(project, model):
    advised(project)
    attempt(project, 4)
    attempt(project, 4)
    advice = project.consultations.get()
    assert (advice.outcome, advice.value_before) == ("unchanged", 4)


@pytest.mark.parametrize(("tried", "outcome"), [([], ""), ([9], "unchanged")])
@pytest.mark.parametrize(
    "end",
    [
        consultations.withdraw_guidance,
        decisions.send_to_rediscovery,
        lambda goal, **who: consultations.edit_guidance(goal, approach="Something else", **who),
    ],
)
def test_advice_that_is_no_longer_guidance_gets_no_more_credit(project, model, end, tried, outcome):
    advised(project)
    end(iterate(project, 9, *tried), **by_ada())
    attempt(project, 4)
    attempt(project, 0, "achieved")
    assert project.consultations.get().outcome == outcome


@pytest.mark.parametrize("answer", [reply("Low"), "Have you tried paging?"])
def test_the_ladder_waits_for_advice_that_needs_a_person(project, model, answer):
    model.answers = [answer]
    goal = iterate(project, *[9] * 11)
    assert (goal.cause, len(asked_for(project))) == ("stuck", 1)


def test_the_ladder_counts_from_a_late_answer(project):
    iterate(project, *[9] * 9)
    advice = Advice(approach="Page it", confidence="high")
    consultations.answer_consultation(project.consultations.get(), advice=advice, **by_ada())
    iterate(project, 9, 9, 9)
    assert [each.iteration for each in asked_for(project)] == [4, 12]


def test_a_cancelled_consultation_is_not_asked_again_before_the_next_iteration(project):
    iterate(project, *[9] * 6)
    consultations.cancel_consultation(project.consultations.get(), **by_ada())
    work(project)
    iterate(project, 9)
    assert [each.iteration for each in asked_for(project)] == [4, 7]


def test_a_request_while_the_patrols_is_waiting_is_one_consultation_and_one_alert(project):
    goal = stuck_goal(project)
    work(project)
    asked = consultations.request_consultation(goal, prompt="Mind the cache", **by_ada())
    assert (project.consultations.get().prompt, asked.alerts.count()) == ("Mind the cache", 1)
    with pytest.raises(RefusedError, match="already waiting for a person, asked by ada"):
        consultations.request_consultation(goal, prompt="Another", **by_ada())


@pytest.mark.parametrize(
    ("values", "facts", "outcome"),
    [
        ([70, 78, 78, 78, 78, 95], {"target": 80}, "closer"),
        ([31, 9, 9, 9, 9, 4], {"target": None}, "closer"),
        ([9, 9, 9, 9, 9, 4], {"target": None, "direction": "higher"}, "farther"),
        (["60%"] * 5 + ["85%"], {"target": "90%"}, "closer"),
    ],
)
def test_closer_follows_the_goals_direction(project, model, values, facts, outcome):
    iterate(project, *values, facts=facts)
    assert project.consultations.get().outcome == outcome
