from datetime import timedelta

import pytest
from django.utils import timezone

from stalework.models import Change, Escalation, Gap, KnownGap
from stalework.services import consultations
from stalework.services.changes.decisions import cancel_change
from stalework.services.gaps import decisions
from stalework.services.gaps.upkeep import after_review, reopen_due_reviews
from stalework.services.refusals import RefusedError
from tests.support.checkout import INDEX_PATH, SPEC_PATH
from tests.support.gaps import accept, connect, gap, run_patrol, signed

pytestmark = pytest.mark.usefixtures("clock")
DAY = timedelta(days=1)


def test_a_warning_puts_its_refined_question_into_the_spec_once(project, tmp_path):
    checkout = connect(project, tmp_path)
    run_patrol(project, 3)
    assert checkout.text(SPEC_PATH).count("[CLARIFICATION: G-002] ⚠️ (Attempt 2 of 3)") == 1
    assert Change.objects.filter(action="refine").count() == 1


def test_the_index_lists_its_stale_and_warning_gaps_as_they_change(project, tmp_path):
    checkout = connect(project, tmp_path)
    assert "| **Stale Gaps** | 1 (G-001) |" in checkout.text(INDEX_PATH)
    assert "| **Warning Gaps** | 1 (G-002) |" in checkout.text(INDEX_PATH)
    checkout.change(INDEX_PATH, "4 / 10", "5 / 10")
    run_patrol(project, 3)
    assert "| **Stale Gaps** | 2 (G-001, G-002) |" in checkout.text(INDEX_PATH)
    assert Change.objects.filter(action="flag").count() == 2


def test_nothing_is_queued_while_write_back_is_off(project, tmp_path):
    connect(project, tmp_path, write=False)
    assert not Change.objects.exists()


def test_suggestions_are_requested_once_on_reaching_the_warning(project, tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(consultations, "request_suggestions", lambda gap, now: asked.append(gap))
    connect(project, tmp_path, write=False)
    after_review(project, list(Gap.objects.all()), now=timezone.now())
    assert asked == [gap("G-002")]


def test_a_models_suggestions_replace_the_checklist_in_the_spec(project, tmp_path, clock):
    checkout = connect(project, tmp_path)
    clock.shift(timedelta(minutes=1))
    Gap.objects.filter(key="G-002").update(
        suggestions=["Name the provider"], refined_count=None, due_at=timezone.now()
    )
    run_patrol(project)
    assert "**Please Specify**:\n- Name the provider\n" in checkout.text(SPEC_PATH)


def test_a_known_gap_comes_back_to_a_reviewer_on_its_review_date(project, tmp_path, clock):
    checkout = connect(project, tmp_path)
    accept(review_on=timezone.now().date() + 2 * DAY)
    clock.shift(DAY)
    run_patrol(project, 2)
    assert gap().status == "known_gap"
    clock.shift(DAY)
    run_patrol(project, 3)
    assert Escalation.objects.filter(gap=gap(), state="open").exists()
    assert "~~[KNOWN GAP: G-001]~~" in checkout.text(SPEC_PATH)


def test_a_cancelled_review_does_not_come_back(project, tmp_path, clock):
    connect(project, tmp_path, write=False)
    accept(review_on=timezone.now().date() + DAY)
    clock.shift(DAY)
    run_patrol(project)
    cancel_change(Change.objects.get(action="reopen"), **signed())
    run_patrol(project)
    assert (gap().status, KnownGap.objects.get().review_on) == ("known_gap", None)


def test_a_review_date_has_to_be_ahead(project, tmp_path):
    connect(project, tmp_path)
    accept()
    with pytest.raises(RefusedError, match="after today"):
        decisions.set_review_date(gap(), review_on=timezone.now().date(), **signed())


def test_upkeep_with_nothing_to_do_takes_one_query(project, tmp_path, django_assert_num_queries):
    connect(project, tmp_path)
    with django_assert_num_queries(1):
        reopen_due_reviews(project, now=timezone.now())
        after_review(project, [], now=timezone.now())
