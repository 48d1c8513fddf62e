"""Long work is a run of short transactions."""

import pytest
from django.db import connections
from django.utils import timezone

from stalework.models import Bead, Change, Escalation
from stalework.repository.edits import Outcome
from stalework.services.beads import decisions
from stalework.services.changes import outcomes
from stalework.services.escalations import decisions as handling
from stalework.services.refusals import ConflictError
from tests.support.work import bead, link


@pytest.fixture
def commits(transactional_db, monkeypatch):
    """Starts to note how many of the rows there are at each commit."""

    def watch(rows):
        database = connections["default"]
        seen, commit = [], database.commit
        monkeypatch.setattr(database, "commit", lambda: (seen.append(rows.count()), commit()))
        return seen

    return watch


def test_a_patrol_a_decision_and_its_outcomes_commit_each_batch(commits, world, monkeypatch):
    monkeypatch.setattr("stalework.services.escalations.review.JUDGED_AT_ONCE", 1)
    monkeypatch.setattr(decisions, "AT_ONCE", 1)
    monkeypatch.setattr(outcomes, "AT_ONCE", 1)
    world.export(*(bead(f"app-{n}", "2h", "") for n in range(3)))
    escalated = commits(Escalation.objects.all())
    world.patrol()
    assert {1, 2, 3} <= set(escalated)

    decided = commits(Change.objects.all())
    results = decisions.reassign(Bead.objects.all(), assignee="Birch", by="me", now=timezone.now())
    assert decided == [1, 2, 3]

    moved = commits(Bead.objects.filter(assignee="Birch"))
    written = [Outcome(change=each.change.pk, result="written") for each in results]
    outcomes.record_outcomes(world.project, written, now=timezone.now(), lasting=True)
    assert moved == [1, 2, 3]


def test_a_blocker_is_closed_first_even_in_another_batch(world, monkeypatch):
    monkeypatch.setattr(decisions, "AT_ONCE", 1)
    world.export(bead("app-1", dependencies=link("app-1", "app-2", "blocks")), bead("app-2"))
    world.patrol()
    beads = list(Bead.objects.order_by("key"))
    results = decisions.close(beads, reason="Done", by="me", now=timezone.now())
    assert [each.bead for each in results] == beads
    assert [each.subject for each in Change.objects.order_by("pk")] == ["app-2", "app-1"]


def test_an_escalation_that_changes_before_its_batch_stays_in_the_inbox(
    commits, world, monkeypatch
):
    monkeypatch.setattr(handling, "AT_ONCE", 1)
    world.enter(*(bead(f"app-{n}", "2h", "") for n in range(3)))
    world.patrol()
    seen = list(Escalation.objects.order_by("pk"))
    last = Escalation.objects.filter(pk=seen[-1].pk)
    monkeypatch.setattr(handling, "recount", lambda *_, now: last.update(version=99))
    acknowledged = commits(Escalation.objects.filter(state="acknowledged"))
    with pytest.raises(ConflictError, match="except for 1 escalation that changed"):
        handling.acknowledge(seen, by="me", now=timezone.now())
    assert (acknowledged, last.get().state) == ([1, 2, 2], "open")
