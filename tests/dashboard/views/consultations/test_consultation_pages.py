import pytest
from django.utils import timezone

from stalework.models import Gap, Spec
from stalework.services.consultations import consult_unattended, edit_guidance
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
    attempt(project, 9)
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


def waiting_page(project):
    goal = stuck_goal(project)
    work(project)
    return f"/consultations/{goal.consultations.get().pk}/"


@pytest.mark.parametrize(
    "typed",
    [
        "Edit pkg/__init__.py, and pass *args and **kwargs to f(*a, **b)",
        "Match src/**/*.py and **/tests/**, then 2**3**4 and _private_",
        "- removed\n+ added\n7. seventh\n    indented \\* too",
    ],
)
def test_advice_and_guidance_are_shown_as_typed(lead, project, typed):
    page = waiting_page(project)
    goal_page = lead.post(f"{page}answer/", {"approach": typed, "confidence": "high"}).url
    assert typed in lead.get(page).text
    assert typed in lead.get(goal_page).text


@pytest.mark.parametrize("first", ["One\r\nTwo", "1. One\r\n2. Two"])
def test_four_steps_stay_four_in_both_forms(lead, project, first):
    typed = {"approach": "x", "steps": f"{first}\r\n- Three\r\nFour\r\n  more"}
    steps = ["One", "Two", "- Three", "Four\nmore"]
    page = lead.post(f"{waiting_page(project)}answer/", typed | {"confidence": "high"}).url
    assert project.goals.get().guidance["steps"] == steps
    for change in ({}, typed):
        shown = lead.get(page, {"action": "guidance"}).context["form"].initial
        lead.post(f"{page}decide/", shown | change | {"action": "guidance"})
        guidance = project.goals.get().guidance
        assert (guidance["steps"], "edited_by" in guidance) == (steps, True)


def test_an_answer_replaces_newer_guidance_only_after_showing_it(lead, project):
    page = waiting_page(project)
    typed = lead.get(page).context["form"].initial | {"approach": "Older", "confidence": "high"}
    edit_guidance(project.goals.get(), approach="Newer", by="bo", now=timezone.now())
    refused = lead.post(f"{page}answer/", typed)
    assert "Newer</p>" in refused.text
    assert project.goals.get().guidance["approach"] == "Newer"
    lead.post(f"{page}answer/", typed | {"version": refused.context["form"]["version"].value()})
    assert project.goals.get().guidance["approach"] == "Older"


def test_a_viewer_is_told_why_there_is_no_form(client, viewer, project):
    client.force_login(viewer)
    assert "only a reviewer or an admin can answer" in client.get(waiting_page(project)).text


def test_both_pages_give_one_figure_and_never_none_of_none(lead, project):
    goal = stuck_goal(project)
    for outcome in ("pending", "unmeasured"):
        goal.consultations.create(project=project, state="answered", outcome=outcome)
    assert "0 of 0" not in lead.get("/insights/").text
    for outcome in ("closer", "closer", "farther"):
        goal.consultations.create(project=project, state="answered", outcome=outcome)
    for url in ("/insights/", "/consultations/"):
        assert "<strong>2 of 3</strong>" in lead.get(url).text
