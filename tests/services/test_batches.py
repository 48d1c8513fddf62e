import sqlite3
from contextlib import closing

import pytest
from django.db import connection

from stalework.services import batches
from tests.support.work import bead


@pytest.mark.django_db(transaction=True)
def test_another_writer_gets_a_turn_between_the_batches_of_a_patrol(world, monkeypatch):
    seen = []

    def write_without_waiting(seconds):
        with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=0)) as other:
            other.execute("BEGIN IMMEDIATE")
            seen.append(other.execute("SELECT count(*) FROM stalework_escalation").fetchone()[0])

    world.enter(*(bead(f"app-{n}", "2h", "") for n in range(3)))
    monkeypatch.setattr("stalework.services.escalations.review.AT_ONCE", 1)
    monkeypatch.setattr(batches, "TURN_SECONDS", 0)
    monkeypatch.setattr(batches.time, "sleep", write_without_waiting)
    world.patrol()

    # PostgreSQL queues those who wait for a lock, and needs no pause.
    assert seen == ([1, 2, 3] if connection.vendor == "sqlite" else [])
