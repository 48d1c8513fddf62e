from datetime import UTC, datetime, timedelta

import pytest

from stalework.rules.beads import BeadState, is_stale, judge_bead
from stalework.rules.durations import parse_duration
from stalework.rules.policy import PatrolPolicy
from stalework.rules.relations import MOST_HELD_UP, Node, relate
from stalework.rules.runs import hear
from tests.conftest import NOW

MINUTE = timedelta(minutes=1)


def judge(idle, policy=None, **facts):
    bead = BeadState(updated_at=NOW - parse_duration(idle), **facts)
    return judge_bead(bead, policy or PatrolPolicy(), NOW)


def test_a_bead_idle_for_45m_is_stale_at_30m_and_not_at_1h():
    updated_at, now = (
        datetime(2026, 1, 3, 1, 30, tzinfo=UTC),
        datetime(2026, 1, 3, 2, 15, tzinfo=UTC),
    )
    assert is_stale(updated_at, 30 * MINUTE, now)
    assert not is_stale(updated_at, 60 * MINUTE, now)


@pytest.mark.parametrize(
    ("idle", "level", "escalate", "cause"),
    [
        ("30m", "ok", False, ""),
        ("30m1s", "stale", False, "idle"),
        ("1h", "stale", False, "idle"),
        ("1h1s", "stale", True, "idle"),
        ("1d1s", "stale", True, "abandoned"),
    ],
)
def test_each_threshold_is_strict(idle, level, escalate, cause):
    verdict = judge(idle)
    assert (verdict.level, verdict.escalate, verdict.cause) == (level, escalate, cause)


def test_the_verdict_says_when_it_changes():
    assert judge("10m").changes_at == NOW + 20 * MINUTE
    assert judge("40m").changes_at == NOW + 20 * MINUTE
    assert judge("2d").changes_at is None


@pytest.mark.parametrize(
    "sign", ["commented_at", "descendant_activity_at", "replied_at", "reassigned_at"]
)
def test_other_activity_keeps_a_bead_fresh(sign):
    assert judge("1d", **{sign: NOW - MINUTE}).level == "ok"


def test_only_active_work_is_judged():
    assert judge("1d", is_work=False).level == judge("1d", status="review").level == "ok"
    assert judge("1d", status="hooked").level == "stale"
    assert judge("1d", status="review", category="wip").level == "stale"
    assert judge("1d", PatrolPolicy(active_statuses=("review",)), status="review").level == "stale"


def test_a_higher_stale_threshold_carries_the_escalation_with_it():
    assert judge("90m", PatrolPolicy(stale_threshold=120 * MINUTE)).level == "ok"


def test_a_bead_from_the_future_is_a_clock_warning():
    verdict = judge_bead(BeadState(updated_at=NOW + 60 * MINUTE), PatrolPolicy(), NOW)
    assert (verdict.level, verdict.cause) == ("warning", "clock")


def test_a_chain_ten_thousand_deep_is_walked():
    chain = [Node("0", "in_progress", NOW - 99 * MINUTE, (), ())]
    chain += [
        Node(str(n), "open", NOW - 99 * MINUTE, [str(n - 1)], [str(n - 1)])
        for n in range(1, 10_000)
    ]
    chain[-1] = chain[-1]._replace(activity_at=NOW)
    root = relate(chain, ["0"], NOW)["0"]
    assert (root.descendant_activity_at, root.holds_up) == (NOW, MOST_HELD_UP)


def test_cycles_and_dangling_links_are_harmless():
    nodes = [
        Node("a", "in_progress", NOW, ["b", "lost"], ["external:x", "b"]),
        Node("b", "open", NOW, ["a"], ["a"]),
        Node("c", "closed", NOW, [], ["a"]),
    ]
    found = relate(nodes, ["a"], NOW)["a"]
    assert (found.blocked_by, found.waiting) == ("b", ("b",))


@pytest.mark.parametrize(
    ("beats", "dead"),
    [
        ("1 -1", True),
        ("1 2 -1", False),
        ("1 2 1 -1", False),
        ("1 2 -2", True),
        ("1 2 1 -2", False),
        ("1 2 1 -2 -1", True),
        ("1 -9", False),
        ("1 -1 1", False),
        ("1 -1 -1", True),
        ("1 -1 -2", True),
    ],
)
def test_an_exit_counts_only_when_no_run_may_still_be_working(beats, dead):
    runs = []
    for beat in beats.split():
        runs, _ = hear(runs, beat.lstrip("-"), exited=beat.startswith("-"))
    assert runs[-1].exited is dead
