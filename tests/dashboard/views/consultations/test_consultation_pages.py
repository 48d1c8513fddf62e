from django.utils import timezone

from stalework.models import Gap, Spec
from stalework.services.consultations import consult_unattended
from tests.support.goals import attempt, reply, stuck_goal, work


def test_the_model_gets_exactly_the_prompt_that_the_reviewer_left(lead, project, model):
    goal = attempt(project)
    url = f"/goals/{goal.pk}/consult/"
    edited = lead.get(url).context["form"]["prompt"].value() + "\nMind the cache."
    typed = {"prompt": edited.replace("\n", "\r\n"), "version": goal.version, "ask": "model"}
    assert lead.post(url, typed).status_code == 302
    assert lead.post(url, typed).status_code == 422
    work(project)
    assert model.prompts == [edited]


def test_a_pasted_credential_is_shown_redacted_before_anything_is_sent(lead, project):
    goal = attempt(project)
    typed = {"prompt": "Use password=hunter22 here", "version": goal.version}
    response = lead.post(f"/goals/{goal.pk}/consult/", typed)
    assert "Use password=[REDACTED] here" in response.text
    assert not project.consultations.exists()


def test_a_gap_gets_advice_from_a_person(lead, project):
    spec = Spec.objects.create(project=project, key="001", iteration=3)
    gap = Gap.objects.create(project=project, spec=spec, key="G-1", question="How many retries?")
    url = f"/gaps/{gap.pk}/consult/"
    page = lead.post(url, lead.get(url).context["form"].initial).url
    assert "How many retries?" in lead.get(page).text
    lead.post(f"{page}answer/", {"approach": "Three at most", "confidence": "high"})
    assert "Three at most" in lead.get(f"/gaps/{gap.pk}/").text


def test_the_second_to_answer_is_told_and_keeps_their_text(lead, project):
    goal = stuck_goal(project)
    work(project)
    url = f"/consultations/{goal.consultations.get().pk}/answer/"
    lead.post(url, {"approach": "First", "confidence": "high"})
    late = lead.post(url, {"approach": "My long answer", "confidence": "high"})
    assert "Nothing was saved" in late.text
    assert "My long answer" in late.text
    assert project.goals.get().guidance["approach"] == "First"


def test_a_failure_is_shown_with_its_cause_and_retried(lead, project, model):
    model.answers = [(401, {"error": {"message": "Bad key"}}), reply()]
    goal = stuck_goal(project)
    work(project)
    page = f"/consultations/{goal.consultations.get().pk}/"
    assert "HTTP 401: Bad key" in lead.get(page).text
    lead.post(f"{page}decide/", {"action": "retry"})
    work(project)
    attempt(project, 2)
    assert "Closer to the target" in lead.get(page).text
    assert "1 of 1" in lead.get("/consultations/").text


def test_a_polling_panel_is_replaced_only_when_the_reply_has_come(lead, project, model):
    queued = consult_unattended(stuck_goal(project), now=timezone.now())
    url, htmx = f"/consultations/{queued.pk}/?while=queued", {"HX-Request": "true"}
    assert url in lead.get(f"/consultations/{queued.pk}/").text
    assert lead.get(url, headers=htmx).status_code == 204
    work(project)
    assert "Page every query" in lead.get(url, headers=htmx).text
