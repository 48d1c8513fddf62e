"""A bead that a wrong clock dated ahead."""

from datetime import timedelta

import pytest
from django.utils import timezone

from stalework.repository.read import read_repository
from stalework.services.sources.ingest import ingest
from tests.support.bd import write_export
from tests.support.work import bead


@pytest.fixture
def push(world):
    def push(*records):
        if records:
            write_export(world.root, *records)
        snapshot = read_repository(world.root)
        ingest(world.project, snapshot, now=timezone.now(), period=timedelta(hours=1))
        world.patrol()
        return world.bead()

    return push


def ahead():
    return bead(updated_at=(timezone.now() + timedelta(hours=2)).isoformat())


def test_it_is_judged_once_that_time_has_passed(world, push):
    assert push(ahead()).cause == "clock"
    levels = []
    for _ in range(4):
        world.skip("45m")
        levels.append(push().level)
    assert levels == ["warning", "warning", "ok", "stale"]


def test_a_true_update_is_taken(world, push):
    push(ahead())
    world.skip("10m")
    assert push(bead(idle="1m", assignee="Blue")).assignee == "Blue"
    assert push(bead(idle="5m")).assignee == "Blue"
