from html import unescape

import pytest
from django.urls import reverse

from stalework.models import Change, Escalation, KnownGap, Spec
from tests.support.checkout import INDEX_PATH, SPEC_PATH
from tests.support.gaps import accept, answer, connect, gap, run_patrol

HTMX = {"HX-Request": "true"}
ACCEPT = {"action": "accept", "reason": "Ask <legal> | *later*", "decision": "Ship it"}


@pytest.fixture(autouse=True)
def checkout(project, tmp_path, clock, client, reviewer):
    client.force_login(reviewer)
    return connect(project, tmp_path)


def form_of(*keys, **typed):
    gaps = [gap(key) for key in keys or ["G-001"]]
    return {"gap": [each.pk for each in gaps], "version": [each.version for each in gaps]} | typed


def post(client, name, data, *args, **headers):
    return client.post(reverse(name, args=args), data, headers=HTMX | headers, follow=True)


def panel(client, key="G-001"):
    return client.get(reverse("gap", args=[gap(key).pk]), headers=HTMX).text


def test_a_stale_gaps_panel_explains_it_and_offers_five_decisions(client):
    shown = panel(client)
    for text in (
        "Failed sign-ins are handled",
        "Unresolved after 3 iterations",
        "Nobody has answered it yet",
        "Answer again",
        "Accept as known gap",
        "Edit by hand",
        "Resolve",
        "Request consultation",
    ):
        assert text in shown


def test_a_warnings_panel_shows_the_refined_question(client):
    assert "(attempt 2 of 3)" in panel(client, "G-002")


def test_a_viewer_reads_the_panel_and_cannot_decide(client, viewer):
    client.force_login(viewer)
    assert "Answer again" not in panel(client)
    assert post(client, "gap-decide", form_of(**ACCEPT)).status_code == 403


def test_another_projects_gap_is_not_found(client, outsider):
    client.force_login(outsider)
    assert post(client, "gap-draft", form_of(**ACCEPT)).status_code == 404


def test_the_preview_is_the_text_that_is_written(client, project, checkout):
    shown = post(client, "gap-draft", form_of(**ACCEPT), **{"HX-Target": "preview"}).text
    previewed = unescape(shown.split('<pre class="added">')[1].split("</pre>")[0])
    assert not KnownGap.objects.exists()
    post(client, "gap-decide", form_of(**ACCEPT))
    run_patrol(project)
    assert previewed.startswith("[KNOWN GAP: G-001]")
    assert f"\n{previewed}\n" in checkout.text(SPEC_PATH)


def test_an_answer_that_is_not_typed_yet_is_not_previewed_as_a_resolution(client):
    shown = post(client, "gap-draft", form_of(action="answer"), **{"HX-Target": "preview"}).text
    assert "A: …" in shown


@pytest.mark.parametrize(
    ("typed", "is_open"),
    [({}, False), ({"decision": "Ship it"}, True), ({"review_on": "2027-01-01"}, True)],
)
def test_what_was_typed_is_never_folded_away(client, typed, is_open):
    shown = post(client, "gap-draft", form_of(action="accept", **typed)).text
    assert ('<details class="fold" open>' in shown) == is_open


def test_choosing_another_decision_keeps_the_typed_text_and_the_version_seen(client):
    typed = form_of(**ACCEPT | {"action": "answer"})
    answer()
    shown = post(client, "gap-draft", typed).text
    assert 'name="decision" value="Ship it"' in shown
    assert 'name="version" value="1"' in shown


def test_the_second_reviewer_is_told_and_keeps_what_they_typed(client):
    typed = form_of(action="answer", answer="Three tries, then a day's wait")
    accept(by="first@example.com")
    response = post(client, "gap-decide", typed)
    assert response.status_code == 422
    assert "nothing was saved" in response.text
    assert "first@example.com" in response.text
    assert "Three tries, then a day&#x27;s wait</textarea>" in response.text
    assert gap().status == "known_gap"


def test_a_missing_reason_is_named_and_nothing_is_saved(client):
    response = post(client, "gap-decide", form_of(**ACCEPT | {"reason": ""}))
    assert (response.status_code, gap().status) == (422, "escalated")
    assert "The reason is missing" in response.text


def test_a_selection_is_accepted_at_once(client):
    response = post(client, "gap-decide", form_of("G-001", "G-002", **ACCEPT))
    assert "2 gaps accepted as known" in response.text
    assert KnownGap.objects.count() == 2


def test_a_selection_from_the_inbox_leaves_out_what_is_closed(client):
    accept("G-002")
    ticked = {"escalation": Escalation.objects.get(gap=gap()).pk, "gap": gap("G-002").pk}
    response = client.get(reverse("gap-decide"), ticked, headers=HTMX)
    assert response.context["gaps"] == [gap()]


def test_editing_by_hand_shows_the_place_and_the_loop_can_be_resumed(client):
    shown = post(client, "gap-decide", form_of(action="edit")).text
    assert f"{INDEX_PATH}:{gap().line}" in shown
    assert "stale_gaps_unresolved" in shown
    post(client, "spec-resume", {"gap": gap().pk}, gap().spec_id)
    assert Spec.objects.get().loop_status == "clarifying"


def test_a_pending_decision_offers_its_text_and_can_be_cancelled(client):
    (change,) = accept()
    assert "[KNOWN GAP: G-001]" in panel(client)
    response = post(client, "change-cancel", {"next": "//elsewhere.example/"}, change.pk)
    assert response.redirect_chain == [(reverse("gap", args=[gap().pk]), 302)]
    assert gap().status == "escalated"


def test_a_refused_change_shows_its_reason_and_can_be_tried_again(client, project, checkout):
    (change,) = accept()
    checkout.change(INDEX_PATH, "FR-003 | escalated", "FR-003 | resolved")
    run_patrol(project)
    assert "G-001 is now resolved" in panel(client)
    post(client, "change-retry", {}, change.pk)
    assert Change.objects.get(pk=change.pk).state == "pending"


def test_a_refused_decision_is_announced_and_listed_until_it_is_replaced(client, project, checkout):
    accept()
    checkout.change(INDEX_PATH, "FR-003 | escalated", "FR-003 | resolved")
    run_patrol(project)
    for page in ("gaps", "known-gaps"):
        assert "1 decision did not reach the files" in client.get(reverse(page)).text
    assert "G-001 is now resolved" in client.get(reverse("gap-changes"), {"state": "refused"}).text
    post(client, "gap-decide", form_of(action="reopen"))
    assert "did not reach the files" not in client.get(reverse("gaps")).text


def test_a_known_gaps_review_date_can_be_changed(client):
    accept()
    assert post(client, "gap-review-date", {"review_on": "2020-01-01"}, gap().pk).status_code == 422
    post(client, "gap-review-date", {"review_on": "2030-01-01"}, gap().pk)
    assert str(KnownGap.objects.get().review_on) == "2030-01-01"


def test_consultations_are_requested_for_a_selection_with_the_prompts_as_edited(client):
    typed = form_of("G-001", "G-002")
    assert "Failed sign-ins are handled" in client.get(reverse("gap-consult"), typed).text
    prompts = {f"prompt_{pk}": f"About {pk}" for pk in typed["gap"]}
    assert "2 consultations requested" in post(client, "gap-consult", typed | prompts).text
    assert gap().consultations.get().prompt == f"About {gap().pk}"
    again = post(client, "gap-consult", typed | prompts)
    assert "G-001: This changed after you opened it" in again.text


def test_the_second_reviewer_is_told_a_name_after_the_write_too(client, project):
    typed = form_of(action="answer", answer="Three tries")
    accept(by="first@example.com")
    run_patrol(project, 2)
    assert "accepted as known gap by first@example.com" in post(client, "gap-decide", typed).text


def test_a_long_answer_is_refused_whole_and_never_cut(client):
    assert "maxlength" not in panel(client)
    response = post(client, "gap-decide", form_of(action="answer", answer="x" * 4500))
    assert (response.status_code, "it has 4500" in response.text) == (422, True)
    assert "x" * 4500 in response.text


def test_a_gap_in_conflict_is_left_out_and_the_reason_kept(client, checkout):
    typed = form_of("G-001", "G-002", checkout.marker().id, **ACCEPT)
    accept("G-002")
    refused = post(client, "gap-decide", typed)
    assert (refused.context["changed"], "Leave out" in refused.text) == ([gap("G-002").pk], True)
    rest = post(client, "gap-decide", typed | {"drop": gap("G-002").pk})
    assert [each.key for each in rest.context["gaps"]] == ["G-001", checkout.marker().id]
    assert (rest.context["form"]["reason"].value(), KnownGap.objects.count()) == (
        ACCEPT["reason"],
        1,
    )


@pytest.mark.parametrize("action", ["answer", "accept", "resolve"])
def test_a_markers_choices_speak_of_no_count_or_loop(client, checkout, action):
    form = post(client, "gap-draft", form_of(checkout.marker().id, action=action)).context["form"]
    assert not {"count", "loop"} & set(form.choice.effect.split())


def test_a_marker_opens_on_the_decision_that_replaces_it(client, checkout):
    page = client.get(reverse("gap", args=[gap(checkout.marker().id).pk]))
    assert page.context["form"].choice.name == "answer"


def test_editing_a_marker_by_hand_names_a_loop_only_where_there_is_one(client, checkout):
    typed = form_of(checkout.marker().id, action="edit")
    assert "loop is terminated" in post(client, "gap-draft", typed).text
    Spec.objects.update(index_path="", iteration=None)
    assert "loop" not in post(client, "gap-draft", typed).text
    assert "Done editing" in post(client, "gap-decide", typed).text


def test_advice_is_shown_whole_and_can_become_the_answer(client, project):
    advice = {"approach": "Lock it. " * 60 + "Then mail.", "steps": ["Count tries"]}
    asked = gap().consultations.create(
        project=project, iteration=4, state="answered", advice=advice
    )
    shown = panel(client)
    assert all(text in shown for text in ("Then mail.", "Count tries", "Use as the answer"))
    filled = client.get(reverse("gap", args=[gap().pk]), {"advice": asked.pk}).text
    assert "Then mail.\n1. Count tries</textarea>" in filled


def test_a_commit_is_shown_as_activity_and_keeps_no_loop_alive(client):
    Spec.objects.update(last_activity_at=None, committed_at=gap().first_seen_at)
    assert "never" not in client.get(reverse("spec", args=[gap().spec_id])).text
    assert gap().state().loop_activity_at is None


@pytest.mark.parametrize("name", ["known-gaps-csv", "known-gaps-markdown"])
def test_control_codes_do_not_reach_an_export(client, name):
    accept(reason="Pay \x1b[2J\x1b]0;x\x07now \u202eplease\x9b31m")
    assert "Pay now please" in client.get(reverse(name)).text
    assert client.get(reverse(name)).text.removeprefix("\ufeff").isascii()
