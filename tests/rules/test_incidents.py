from datetime import timedelta

import pytest

from stalework.rules.incidents import Stop, find_incidents
from stalework.rules.policy import PatrolPolicy
from tests.conftest import NOW


def stops(*minutes, why="", how="exited", prefix="a"):
    return [
        Stop(name=f"{prefix}{n}", at=NOW + timedelta(minutes=m), how=how, why=why.format(n))
        for n, m in enumerate(minutes)
    ]


def find(found, agents, earlier=()):
    return find_incidents(found, agents, earlier, PatrolPolicy())


@pytest.mark.parametrize(
    ("found", "agents", "sizes"),
    [
        (stops(0, 1), 2, []),
        (stops(0, 1, 30), 5, [3]),
        (stops(0, 1, 31), 3, []),
        (stops(0, 1, 2), 6, []),
        (stops(0, 1, 2, why="Limit resets in {}m"), 200, [3]),
        (stops(0, 1, 2, why="Limit") + stops(1, why="Done", prefix="b"), 200, [3]),
        (stops(0, 25, 29, 35, 40, 45), 6, [5]),
        (stops(0, 1, 2, 90, 91, 92, why="Limit"), 6, [3, 3]),
    ],
)
def test_stops_are_an_incident_if_they_are_close_and_most_or_alike(found, agents, sizes):
    assert [len(each.stops) for each in find(found, agents)] == sizes


def test_two_causes_at_one_moment_are_two_incidents():
    found = find(stops(0, 0, 0, why="Limit") + stops(0, 0, 0, why="No disk", prefix="b"), 200)
    assert len({each.key for each in found}) == 2


def test_it_keeps_its_key_while_agents_come_back():
    found = stops(0, 1, 2, 3, 4)
    [whole] = find(found, 5)
    assert [each.key for each in find(found[2:], 50, [whole])] == [whole.key]
    assert find(found[3:], 50, [whole]) == []


def test_it_names_what_most_of_them_said():
    found = stops(0, 1, why="usage\nlimit") + stops(2, how="fell silent", prefix="b")
    [incident] = find(found, 3)
    assert incident.title == "3 agents stopped together"
    assert incident.cause == "Common cause for 2 of them: usage limit"
