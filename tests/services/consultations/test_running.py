from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from stalework.consult.advice import Advice
from stalework.consult.consultants import Reply
from stalework.consult.consultants.openai_server import OpenAIServer
from stalework.models import Consultation, Gap, Spec
from stalework.services import consultations
from stalework.services.goals.receipts import handed_over
from stalework.services.refusals import ConflictError, RefusedError
from tests.support.goals import attempt, configure, reply, stuck_goal, work


def consulted(project, key="G1", **fields):
    goal = stuck_goal(project, key=key, **fields)
    work(project)
    return goal.consultations.get()


def decide(action, consultation):
    consultations.DECISIONS[action](consultation, by="ada", now=timezone.now())
    work(consultation.project)
    return Consultation.objects.get(pk=consultation.pk)


@pytest.mark.parametrize("confidence", ["High", "Medium"])
def test_confident_advice_becomes_guidance_at_once(project, model, confidence):
    model.answers = [reply(confidence)]
    done = consulted(project, agent="PinkHill")
    assert (done.state, done.answered_by, done.prompt) == ("answered", "tiny", model.prompts[0])
    assert (done.prompt_tokens, done.reply_tokens) == (700, 120)
    guidance = project.goals.get().guidance
    assert guidance["steps"] == ["Add a pager", "Move the callers"]
    assert (guidance["source"], guidance["pattern"]) == ("openai_consultation", "Repository")
    assert "1. Add a pager" in project.agents.get().messages.get().text
    assert not done.alerts.exists()


@pytest.mark.parametrize("confidence", ["Low", "Who knows"])
def test_doubtful_advice_waits_for_a_reviewer(project, model, confidence):
    model.answers = [reply(confidence)]
    held = consulted(project)
    assert (held.use, held.outcome, held.alerts.count()) == ("held", "", 1)
    assert project.goals.get().guidance is None
    assert decide("approve", held).goal.guidance["consultation"] == held.pk
    with pytest.raises(ConflictError):
        decide("dismiss", held)


def test_guidance_can_be_edited_and_withdrawn(project, model):
    done = consulted(project, agent="PinkHill")
    goal = consultations.edit_guidance(done.goal, approach="Cache", by="ada", now=timezone.now())
    assert (goal.guidance["approach"], goal.guidance["edited_by"]) == ("Cache", "ada")
    assert consultations.withdraw_guidance(goal, by="ada", now=timezone.now()).guidance is None
    done.refresh_from_db()
    assert (done.use, done.advice["pattern"]) == ("withdrawn", "Repository")
    assert "withdrawn" in goal.reporter.messages.latest("pk").text


@pytest.mark.parametrize(
    ("value", "result", "outcome"),
    [(4, "partial", "closer"), (12, "failed", "farther"), (0, "achieved", "achieved")],
)
def test_the_outcome_follows_the_metric(project, model, value, result, outcome):
    done = consulted(project)
    assert done.outcome == "pending"
    handed_over(project.goals.get())
    attempt(project, value, result)
    done.refresh_from_db()
    assert (done.outcome, done.value_before, done.value_after) == (outcome, 9, value)
    assert (done.subsequent_iterations, done.resolved) == (1, result == "achieved")


def test_an_iteration_that_measured_nothing_is_not_called_unchanged(project, model):
    done = consulted(project)
    handed_over(project.goals.get())
    attempt(project, None, "blocked")
    done.refresh_from_db()
    assert done.outcome == "unmeasured"


def test_a_reply_that_does_not_parse_is_kept_whole_for_a_person(project, model):
    model.answers = ["Have you tried paging?"]
    kept = consulted(project)
    assert (kept.state, kept.reply, kept.alerts.count()) == ("unparsed", model.answers[0], 1)
    advice = Advice(approach="Page it", confidence="high")
    consultations.answer_consultation(kept, advice=advice, by="ada", now=timezone.now())
    assert project.goals.get().guidance["source"] == "person_consultation"
    with pytest.raises(ConflictError, match="answered by ada"):
        consultations.answer_consultation(kept, advice=advice, by="bo", now=timezone.now())


def test_characters_that_a_database_refuses_do_not_lose_the_reply(project, model):
    model.answers = ['{"approach": "a\\u0000b \\ud800", "confidence": "high"}\x00']
    assert consulted(project).advice["approach"] == "a\ufffdb \ufffd"


def test_a_failure_shows_its_cause_and_can_be_retried(project, model):
    model.answers = [(401, {"error": {"message": "Bad key"}}), reply()]
    failed = consulted(project)
    assert (failed.state, failed.alerts.count()) == ("failed", 1)
    assert "HTTP 401: Bad key" in failed.error
    assert decide("retry", failed).state == "answered"


def test_a_failure_can_be_passed_to_a_person(project, model):
    model.answers = [(400, {})]
    passed = decide("pass", consulted(project))
    assert (passed.state, passed.consultant, passed.alerts.count()) == ("waiting", "person", 2)


def test_past_the_daily_cap_a_person_is_asked_until_the_next_day(project, model, clock):
    configure(project, daily_cap=1)
    stuck_goal(project, key="A")
    over = consulted(project, "B")
    assert (over.state, len(model.requests)) == ("waiting", 1)
    assert "daily cap of 1 model call" in over.error
    clock.shift(timedelta(days=1))
    assert consulted(project, "C").state == "answered"


def test_a_retry_counts_toward_the_cap(project, model, clock):
    configure(project, daily_cap=2)
    model.answers = [(400, {})]
    failed = decide("retry", consulted(project))
    with pytest.raises(RefusedError, match="daily cap"):
        decide("retry", failed)


def test_skip_codex_also_stops_a_call_that_was_already_queued(project, model):
    queued = consultations.consult_unattended(stuck_goal(project), now=timezone.now())
    configure(project, skip_codex=True)
    consultations.run_consultation(queued.pk)
    queued.refresh_from_db()
    assert (queued.state, model.requests) == ("waiting", [])


def test_one_whose_worker_keeps_dying_fails_visibly(project, model):
    queued = consultations.consult_unattended(stuck_goal(project), now=timezone.now())
    Consultation.objects.update(state="running", tries=2)
    work(project)
    queued.refresh_from_db()
    assert (queued.state, queued.alerts.count(), model.requests) == ("failed", 1, [])
    assert decide("retry", queued).state == "answered"


def test_the_call_holds_no_transaction_and_a_cancel_during_it_stands(
    transactional_db, project, model, monkeypatch
):
    queued = consultations.consult_unattended(stuck_goal(project), now=timezone.now())
    in_transaction = []

    def ask(self, prompt):
        in_transaction.append(connection.in_atomic_block)
        consultations.cancel_consultation(queued, by="ada", now=timezone.now())
        return Reply(reply(), "tiny", 5, 5)

    monkeypatch.setattr(OpenAIServer, "ask", ask)
    consultations.run_consultation(queued.pk)
    queued.refresh_from_db()
    assert in_transaction == [False]
    assert (queued.state, queued.reply_tokens, queued.goal.guidance) == ("cancelled", 5, None)


@pytest.fixture
def gap(project):
    spec = Spec.objects.create(project=project, key="001", iteration=3)
    return Gap.objects.create(project=project, spec=spec, key="G-1", question="Limit?")


def test_a_model_makes_suggestions_once_for_an_iteration(gap, model):
    model.answers = ["- The number\n- The unit"]
    queued = consultations.request_suggestions(gap, now=timezone.now())
    assert consultations.request_suggestions(gap, now=timezone.now()) is None
    consultations.run_consultation(queued.pk)
    gap.refresh_from_db()
    assert (gap.suggestions, gap.refined_count) == (["The number", "The unit"], None)


def test_suggestions_never_trouble_a_person(gap, model, settings):
    model.answers = [(400, {})]
    queued = consultations.request_suggestions(gap, now=timezone.now())
    consultations.run_consultation(queued.pk)
    assert (Consultation.objects.get().needs_person, queued.alerts.count()) == (False, 0)
    settings.STALEWORK_CONSULTANT, gap.phase_iteration = "person", 4
    assert consultations.request_suggestions(gap, now=timezone.now()) is None
