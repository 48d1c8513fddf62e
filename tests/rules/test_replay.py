import pytest

from stalework.rules.beads import BeadState
from stalework.rules.policy import PatrolPolicy
from stalework.rules.replay import Version, replay
from tests.support.history import at

SECOND = 1 / 3600


def version(hours, status="in_progress", id="a", until=100, parents=(), active=(), **state):
    state = BeadState(status=status, updated_at=at(hours), **state)
    return Version(id, state, at(until), parents, [at(each) for each in active])


def closed_after(*lengths):
    return [
        each
        for n, hours in enumerate(lengths)
        for each in (version(0, id=str(n)), version(hours, "closed", id=str(n)))
    ]


def at_one_hour(versions, **policy):
    row = replay(versions, PatrolPolicy(**policy)).thresholds[1]
    assert row.threshold == "1h"
    return row.escalations, row.needless, row.long


@pytest.mark.parametrize(
    ("hours", "counts"),
    [
        (1, (0, 0, 0)),
        (1 + SECOND, (1, 1, 0)),
        (2, (1, 1, 0)),
        (2 + SECOND, (1, 0, 0)),
        (24, (1, 0, 0)),
        (24 + SECOND, (1, 0, 1)),
    ],
)
def test_a_stretch_is_counted_by_its_length(hours, counts):
    assert at_one_hour(closed_after(hours)) == counts


CLOSED = version(4, "closed")
CASES = {
    "each stretch of one bead": ([version(0), version(1.5), CLOSED], (2, 1, 0)),
    "in any order, and repeated": ([CLOSED, version(1.5), version(0), version(1.5)], (2, 1, 0)),
    "only time in progress": ([version(0, "open"), version(3.5), CLOSED], (0, 0, 0)),
    "hooked is in progress": ([version(0, "hooked"), CLOSED], (1, 0, 0)),
    "what is not work": ([version(0, is_work=False), CLOSED], (0, 0, 0)),
    "comments seen later": ([version(0), version(4, "closed", active=(1, 2, 3))], (0, 0, 0)),
    "a deferral": ([version(0, defer_until=at(2.5)), CLOSED], (1, 1, 0)),
    "the end of history is no move": ([version(0, until=1.5)], (1, 0, 0)),
    "nor is a time after it": ([version(0, until=1.5), version(50, until=1.5)], (1, 0, 0)),
    "git drops parts of a second": (
        [version(0, until=1), version(1.5 + SECOND / 2, "closed", until=1.5)],
        (1, 1, 0),
    ),
    "of two with one time, the later": ([version(0, "open"), version(0, until=3)], (0, 0, 0)),
    "a grandchild's activity, even in a circle": (
        [
            version(0, parents=["c"]),
            CLOSED,
            version(0, "open", id="b", parents=["a"]),
            version(2.5, "open", id="c", parents=["b"]),
        ],
        (2, 1, 0),
    ),
}


@pytest.mark.parametrize(("versions", "counts"), CASES.values(), ids=CASES)
def test_what_begins_and_ends_a_stretch(versions, counts):
    assert at_one_hour(versions) == counts


def test_a_projects_statuses_count_and_its_thresholds_do_not():
    policy = {"active_statuses": ("review",), "stale_threshold": at(9) - at(0)}
    assert at_one_hour([version(0, "review"), CLOSED], **policy) == (1, 0, 0)


@pytest.mark.parametrize(
    ("versions", "suggested", "said"),
    [
        (closed_after(0.75, *[30] * 10), "30m", "30m is the lowest"),
        (closed_after(0.75, *[30] * 9), "1h", "1h is the lowest"),
        (closed_after(*[1.5] * 10), "2h", "2h is the lowest"),
        (closed_after(*[1.25, 2.5, 4.5, 8.5] * 3), None, "Even at 8h"),
        (closed_after(*[30] * 9, *[0.1] * 50), None, "too little history"),
        ([version(0, id=str(n)) for n in range(50)], None, "too little history"),
        ([], None, "too little history"),
    ],
)
def test_the_suggestion_is_the_lowest_with_under_a_tenth_needless(versions, suggested, said):
    found = replay(versions, PatrolPolicy())
    assert found.suggested == suggested
    assert said in found.conclusion
