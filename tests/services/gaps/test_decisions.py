from datetime import timedelta

import pytest
from django.utils import timezone

from stalework.alerts.outbox import deliver
from stalework.models import Change, Escalation, KnownGap, Spec
from stalework.rules.verdict import Severity
from stalework.services.changes.decisions import cancel_change
from stalework.services.gaps import decisions, loops
from stalework.services.refusals import ConflictError, RefusedError
from tests.support.checkout import INDEX, INDEX_PATH, SPEC_PATH
from tests.support.gaps import accept, answer, connect, gap, run_patrol, signed

MINUTE = timedelta(minutes=1)


@pytest.fixture
def checkout(project, tmp_path, clock):
    return connect(project, tmp_path)


@pytest.fixture
def read_only(project, tmp_path, clock):
    return connect(project, tmp_path, write=False)


def is_escalated():
    return Escalation.objects.filter(gap=gap(), resolved_at=None).exists()


def states():
    return [change.state for change in Change.objects.filter(automatic=False).order_by("pk")]


def resolve():
    return decisions.resolve([gap()], note="See the plan", **signed())


def test_an_answer_restarts_the_count_and_keeps_the_first_sighting(project, checkout):
    answer(text="Lock after\nfive tries")
    run_patrol(project, 2)
    found = gap()
    assert (found.status, found.level, found.stale_count) == ("clarifying", "ok", 0)
    assert (found.first_iteration, found.restart_iteration) == (1, 4)
    assert [attempt.by for attempt in found.attempts.all()] == ["lead@example.com"]
    assert "→ A: Lock after five tries" in checkout.text(SPEC_PATH)
    assert states() == ["applied"]
    assert not is_escalated()


def test_an_answered_gap_is_stale_again_three_iterations_later(project, checkout):
    answer()
    run_patrol(project, 2)
    checkout.change(INDEX_PATH, "4 / 10", "6 / 10")
    run_patrol(project)
    assert gap().level == "warning"
    checkout.change(INDEX_PATH, "6 / 10", "7 / 10")
    run_patrol(project)
    assert is_escalated()


def test_accepting_writes_the_marker_and_settles_the_escalation(project, checkout):
    accept()
    assert Escalation.objects.get(gap=gap()).decided_at == timezone.now()
    run_patrol(project, 2)
    assert "[KNOWN GAP: G-001]" in checkout.text(SPEC_PATH)
    assert checkout.gaps()["G-001"].status == "known_gap"
    assert KnownGap.objects.get().by == "lead@example.com"
    assert states() == ["applied"]
    assert not is_escalated()


def test_without_write_back_no_file_changes_and_the_decision_stands(project, read_only):
    before = read_only.files()
    accept()
    run_patrol(project, 2)
    assert read_only.files() == before
    assert (gap().status, states()) == ("known_gap", ["pending"])


@pytest.mark.parametrize(
    ("decide", "status"), [(accept, "known_gap"), (answer, "clarifying"), (resolve, "resolved")]
)
def test_an_old_copy_of_the_files_never_undoes_a_decision(project, checkout, clock, decide, status):
    old = {path: checkout.text(path) for path in (SPEC_PATH, INDEX_PATH)}
    clock.shift(MINUTE)
    decide()
    run_patrol(project, 2)
    for path, text in old.items():
        checkout.put(path, text)
    run_patrol(project, 2)
    assert (gap().status, gap().level) == (status, "ok")
    assert KnownGap.objects.filter(reopened_at=None).count() == (status == "known_gap")


def test_an_old_copy_of_the_files_never_undoes_a_reopening(project, checkout, clock):
    accept()
    run_patrol(project, 2)
    old = {path: checkout.text(path) for path in (SPEC_PATH, INDEX_PATH)}
    clock.shift(MINUTE)
    decisions.reopen([gap()], note="It matters now", **signed())
    run_patrol(project, 2)
    assert "~~[KNOWN GAP: G-001]~~" in checkout.text(SPEC_PATH)
    clock.shift(MINUTE)
    answer()
    run_patrol(project, 2)
    for path, text in old.items():
        checkout.put(path, text)
    run_patrol(project, 2)
    assert gap().status == "clarifying"
    assert not KnownGap.objects.filter(reopened_at=None).exists()


def test_the_loop_can_resolve_a_gap_that_was_reopened(project, checkout, clock):
    resolve()
    run_patrol(project, 2)
    clock.shift(MINUTE)
    decisions.reopen([gap()], **signed())
    run_patrol(project, 2)
    checkout.change(INDEX_PATH, "FR-003 | pending", "FR-003 | resolved")
    run_patrol(project)
    assert gap().status == "resolved"


def test_decisions_that_wait_together_are_written_in_turn(project, checkout, clock):
    accept()
    clock.shift(MINUTE)
    decisions.reopen([gap()], **signed())
    clock.shift(MINUTE)
    answer()
    run_patrol(project, 2)
    assert states() == ["applied"] * 3
    assert checkout.gaps()["G-001"].status == gap().status == "clarifying"


def test_a_gap_that_is_accepted_again_is_in_the_register_once(project, checkout, clock):
    accept()
    for step in (
        lambda: decisions.reopen([gap()], **signed()),
        lambda: accept(reason="Still open"),
    ):
        run_patrol(project, 2)
        clock.shift(MINUTE)
        step()
    run_patrol(project, 2)
    assert KnownGap.objects.get(reopened_at=None).reason == "Still open"
    assert (KnownGap.objects.count(), gap().status) == (2, "known_gap")


def test_a_deferred_critical_gap_stays_visible_until_a_person_accepts_it(project, read_only, clock):
    read_only.change(INDEX_PATH, "FR-009 | pending", "FR-009 | deferred")
    read_only.change(INDEX_PATH, "| Important |", "| Critical |")
    clock.shift(timedelta(days=30))
    run_patrol(project)
    assert (gap("G-002").status, gap("G-002").level) == ("deferred", "warning")
    accept("G-002")
    run_patrol(project)
    assert (gap("G-002").status, gap("G-002").level) == ("known_gap", "ok")


def test_the_second_of_two_reviewers_is_told_who_was_first(read_only):
    seen = {gap().pk: gap().version}
    answer(by="first@example.com", seen_versions=seen)
    with pytest.raises(ConflictError, match=r"G-001.*first@example\.com"):
        accept(seen_versions=seen)
    assert (gap().status, KnownGap.objects.count()) == ("clarifying", 0)


def test_a_selection_is_decided_whole_or_not_at_all(read_only):
    accept("G-002")
    with pytest.raises(ConflictError, match="G-002 is already a known gap"):
        accept("G-001", "G-002")
    assert gap().status == "escalated"


@pytest.mark.parametrize("field", ["reason", "decision"])
def test_accepting_needs_a_reason_and_a_decision(read_only, field):
    with pytest.raises(RefusedError) as refusal:
        accept(**{field: " "})
    assert refusal.value.field == field


@pytest.mark.parametrize("decide", [accept, answer, resolve])
def test_cancelling_a_pending_decision_puts_the_gap_back(read_only, decide):
    (change,) = decide()
    cancel_change(change, **signed())
    assert (gap().status, gap().stale_count) == ("escalated", 3)
    assert (KnownGap.objects.count(), gap().attempts.count()) == (0, 0)
    assert is_escalated()


def test_decisions_are_cancelled_newest_first(read_only, clock):
    (accepted,) = accept()
    clock.shift(MINUTE)
    (reopened,) = decisions.reopen([gap()], **signed())
    with pytest.raises(ConflictError, match="Cancel that first"):
        cancel_change(accepted, **signed())
    cancel_change(reopened, **signed())
    assert (gap().status, KnownGap.objects.get().reopened_at) == ("known_gap", None)
    cancel_change(accepted, **signed())
    assert gap().status == "escalated"


def test_a_marker_is_closed_by_its_answer(project, checkout):
    marker = checkout.marker().id
    answer(marker, "Thirty minutes")
    run_patrol(project, 2)
    assert (gap(marker).status, gap(marker).attempts.count()) == ("resolved", 1)


def test_editing_by_hand_terminates_the_loop_until_a_person_resumes_it(project, checkout, clock):
    decisions.edit_by_hand([gap(), gap("G-002")], **signed())
    run_patrol(project, 2)
    assert checkout.spec().termination_reason == "stale_gaps_unresolved"
    assert Spec.objects.get().loop_status == "terminated"
    assert gap().status == "escalated"
    assert Escalation.objects.get(gap=gap()).under_way.carrier == "hand_edit"
    clock.shift(MINUTE)
    loops.resume_loop(Spec.objects.get(), **signed())
    assert Spec.objects.get().loop_status == "clarifying"
    run_patrol(project, 2)
    assert checkout.spec().loop_status == "clarifying"
    assert states() == ["applied", "applied"]


def test_cancelling_a_stop_lets_the_loop_go_on(read_only):
    (change,) = decisions.edit_by_hand([gap()], **signed())
    cancel_change(change, **signed())
    assert Spec.objects.get().loop_status == "clarifying"


def test_a_spec_without_an_index_is_stopped_and_resumed_with_no_file_change(project, tmp_path):
    marker = connect(project, tmp_path, index=None).marker().id
    assert decisions.edit_by_hand([gap(marker)], **signed()) == []
    run_patrol(project)
    spec = Spec.objects.get()
    assert spec.loop_status == "terminated"
    assert loops.resume_loop(spec, **signed()) is None
    assert {"loop terminated", "loop resumed"} <= {event.action for event in spec.event_set.all()}


def test_a_gap_that_turns_critical_reaches_those_who_follow_only_that(
    project, reviewer, tmp_path, clock, mailoutbox
):
    reviewer.memberships.update(least_severity=Severity.CRITICAL)
    checkout = connect(project, tmp_path, write=False, index=INDEX.replace("Critical", "Important"))
    deliver(now=timezone.now())
    assert (is_escalated(), mailoutbox) == (True, [])

    index = checkout.root / INDEX_PATH
    index.write_text(index.read_text().replace("Important | G-001", "Critical | G-001"))
    run_patrol(project, 2)
    deliver(now=timezone.now())
    assert [message.to for message in mailoutbox] == [[reviewer.email]]
