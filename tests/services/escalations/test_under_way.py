"""A decision leaves the inbox while it is under way, and comes back with its reason and a mail."""

from datetime import timedelta

import pytest
from click.testing import CliRunner
from django.utils import timezone

from stalework.cli import patrol as patrol_command
from stalework.consult.advice import Advice
from stalework.models import Membership
from stalework.queries.projects.health import health_of
from stalework.services.changes.decisions import cancel_change, retry_change
from stalework.services.consultations import answers, guidance, run_consultation
from stalework.services.escalations import decisions
from stalework.services.gaps import loops
from stalework.services.gaps.decisions import edit_by_hand, reopen
from stalework.services.schedule import due_projects
from stalework.services.sweep import sweep
from tests.support.checkout import INDEX_PATH, SPEC_PATH
from tests.support.gaps import accept, connect, gap
from tests.support.goals import attempt, model_server, stuck_goal
from tests.support.under_way import ask, count, give, inbox, locked_tracker, reply, signed
from tests.support.work import bead

pytestmark = pytest.mark.usefixtures("reviewer")
ADVICE = Advice(approach="Lock after five tries", confidence="high")


@pytest.fixture
def back(world, mailoutbox):
    """Asserts that a patrol has it in the inbox, and has mailed why."""

    def check(subject, why):
        mailoutbox.clear()
        world.patrol()
        assert (inbox(world), count(world)) == ([subject], 1)
        assert why in world.project.escalations.open().get().full_reason
        assert [why in mail.body for mail in mailoutbox] == [True]

    return check


def assert_under_way(world):
    assert (inbox(world), count(world)) == ([], 0)
    assert world.project.escalations.under_way().get().state == "open"


@pytest.fixture
def stalled(world):
    world.export(bead(idle="2h"))
    world.patrol()


@pytest.fixture
def checkout(world):
    checkout = connect(world.project, world.root)
    world.patrol()
    return checkout


def test_a_failing_write_comes_back_at_once_and_is_said_everywhere(
    world, reviewer, back, monkeypatch
):
    locked_tracker(world, monkeypatch, bead(idle="2h"))
    world.patrol()
    change = give(world, reviewer)
    assert_under_way(world)
    back("app-1", "the database is locked")
    change.refresh_from_db()
    assert (change.state, change.failing) == ("pending", True)
    [doubt] = health_of([world.project], now=timezone.now()).doubts
    assert "Writing fails" in doubt.text
    monkeypatch.setattr(patrol_command, "open_database", lambda: None)
    printed = CliRunner().invoke(patrol_command.command).output
    assert "writing still fails for 1 change" in printed
    assert "the database is locked" in printed
    cancel_change(change, **signed(reviewer))
    world.project.refresh_from_db()
    assert health_of([world.project], now=timezone.now()).doubts == []


def test_the_patrols_own_write_escalates_as_soon_as_it_fails(world, back, monkeypatch):
    locked_tracker(world, monkeypatch, bead(idle="31m"))
    world.beat(state="exited")
    back("app-1", "the database is locked")
    assert world.project.changes.failing().get().automatic


def test_an_overdue_reassignment_wakes_the_patrol(world, stalled, reviewer, back):
    world.configure(patrol__interval="1h")
    give(world, reviewer)
    world.patrol()
    world.skip("14m")
    assert_under_way(world)
    assert not due_projects(timezone.now())
    world.skip("1m")
    assert (inbox(world), list(due_projects(timezone.now()))) == (["app-1"], [world.project])
    back("app-1", "has not reached the tracker in time")
    assert not due_projects(timezone.now())


def test_a_failure_ends_a_snooze_but_a_deadline_does_not(world, stalled, reviewer, back):
    change = give(world, reviewer)
    decisions.snooze(world.escalations(), duration=timedelta(days=1), **signed(reviewer))
    world.live("1h", every="30m")
    assert inbox(world) == []
    cancel_change(change, **signed(reviewer))
    back("app-1", "Its reassignment was cancelled")


def test_one_that_is_under_way_is_not_reminded(world, stalled, reviewer, mailoutbox):
    world.configure(alerts__delivery_deadline="9h")
    give(world, reviewer)
    world.live("8h", every="2h")
    assert len(mailoutbox) == 1


@pytest.mark.parametrize(
    ("collects", "why"), [(False, "has not collected the reply"), (True, "work has not moved")]
)
def test_a_reply_that_moves_nothing(world, reviewer, back, collects, why):
    world.beat(state="waiting", note="May I?")
    world.patrol()
    reply(world, reviewer)
    if collects:
        world.beat(state="waiting", note="May I?")
    world.patrol()
    assert_under_way(world)
    world.skip("15m")
    back("Amber", why)


@pytest.mark.parametrize("undo", ["resume", "cancel"])
def test_an_edit_by_hand_that_is_undone(world, checkout, reviewer, back, undo):
    [stop] = edit_by_hand([gap()], **signed(reviewer))
    assert_under_way(world)
    if undo == "resume":
        loops.resume_loop(gap().spec, **signed(reviewer))
    else:
        cancel_change(stop, **signed(reviewer))
    assert inbox(world) == ["G-001"]
    back("G-001", "its loop is no longer stopped")


@pytest.mark.parametrize("why", ["has arrived", "was cancelled", "not been answered in time"])
def test_whoever_asked_for_advice_on_a_gap_is_told(world, checkout, reviewer, back, why):
    Membership.objects.update(alerts=False)
    asked = ask(gap(), reviewer)
    world.patrol()
    assert_under_way(world)
    if why == "has arrived":
        answers.answer_consultation(asked, advice=ADVICE, **signed("expert@example.com"))
    elif why == "was cancelled":
        answers.cancel_consultation(asked, **signed("expert@example.com"))
    else:
        world.skip("2h")
    back("G-001", why)


def test_advice_that_fails_and_is_retried(world, checkout, reviewer, back, monkeypatch, settings):
    with model_server(monkeypatch, settings) as model:
        model.answers = [(400, {"error": {"message": "No such model"}})]
        asked = ask(gap(), reviewer)
        run_consultation(asked.pk)
        back("G-001", "The request for advice failed")
        answers.retry_consultation(asked, **signed(reviewer))
        assert_under_way(world)


def test_advice_that_comes_after_its_deadline_is_still_told(world, checkout, reviewer, back):
    asked = ask(gap(), reviewer)
    world.live("2h", every="2h")
    answers.answer_consultation(asked, advice=ADVICE, **signed(reviewer))
    back("G-001", "has arrived")


@pytest.mark.parametrize("why", ["was withdrawn", "is still stuck", "not moved the goal in time"])
def test_guidance_that_moves_nothing(world, reviewer, back, why):
    world.configure(goals__max_consultations=0)
    goal = stuck_goal(world.project)
    world.patrol()
    guidance.edit_guidance(goal, approach="Page the queries", **signed(reviewer))
    attempt(world.project)
    assert_under_way(world)
    if why == "was withdrawn":
        guidance.withdraw_guidance(goal, **signed(reviewer))
    elif why == "is still stuck":
        attempt(world.project)
        attempt(world.project)
    else:
        world.skip("2h")
    back("G1", why)


def test_advice_that_becomes_guidance_stays_under_way(world, reviewer):
    asked = ask(stuck_goal(world.project), reviewer)
    answers.answer_consultation(asked, advice=ADVICE, **signed(reviewer))
    assert_under_way(world)
    assert world.escalations()[0].under_way.carrier == "guidance"


def test_a_refused_gap_change_needs_a_person_until_it_is_replaced(world, checkout, reviewer, back):
    accept(by=reviewer)
    assert inbox(world) == []
    checkout.change(INDEX_PATH, "FR-003 | escalated", "FR-003 | resolved")
    back("G-001", "was refused. G-001 is now resolved")
    assert gap().status == "known_gap"
    reopen([gap()], **signed(reviewer))
    assert inbox(world) == []


def test_a_refusal_with_nothing_to_put_right_leaves_after_a_day(world, checkout, reviewer):
    accept(by=reviewer)
    checkout.change(INDEX_PATH, "FR-003 | escalated", "FR-003 | resolved")
    world.patrol()
    world.live("1d", every="1d")
    assert inbox(world) == []


def test_an_acceptance_that_the_files_lose_comes_back(world, checkout, reviewer, back):
    before = {path: checkout.text(path) for path in (INDEX_PATH, SPEC_PATH)}
    [change] = accept(by=reviewer)
    world.live("10m")
    for path, text in before.items():
        checkout.put(path, text)
    back("G-001", "was undone in the files")
    retry_change(change, **signed(reviewer))
    world.live("10m")
    assert world.escalations() == []


def test_a_gap_change_that_nobody_writes_is_overdue(world, checkout, reviewer):
    accept(by=reviewer)
    world.skip("15m")
    sweep(world.project, now=timezone.now())
    assert "has not reached the files in time" in world.escalations()[0].reason
    world.patrol()
    assert world.escalations() == []


def test_without_write_back_an_acceptance_is_never_late(world, reviewer):
    connect(world.project, world.root, write=False)
    accept(by=reviewer)
    world.live("2d", every="1d")
    assert inbox(world) == []


@pytest.mark.parametrize("is_acknowledged", [False, True])
def test_a_clock_that_ran_ahead_does_not_prolong_the_wait(world, reviewer, is_acknowledged):
    world.skip("30d")
    world.beat(state="waiting", note="May I rename the helper?")
    world.patrol()
    if is_acknowledged:
        decisions.acknowledge(world.escalations(), **signed(reviewer))
    else:
        reply(world, reviewer)
    world.clock.shift(-timedelta(days=30))
    world.patrol()
    assert inbox(world) == []
    world.live("25h", every="25h")
    assert inbox(world) == ["Amber"]
