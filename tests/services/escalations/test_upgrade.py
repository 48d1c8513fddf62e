"""Release 0.1.0 acknowledged an escalation whenever a decision was made about it."""

from importlib import import_module

from django.apps import apps
from django.utils import timezone

from stalework.services import history
from stalework.services.escalations import decisions
from tests.support.under_way import inbox, signed
from tests.support.work import bead

migration = import_module("stalework.migrations.0009_decisions_under_way")


def test_only_those_that_a_decision_acknowledged_come_back(world, reviewer, mailoutbox):
    world.export(bead("decided", "2h"), bead("seen", "2h"))
    world.patrol()
    decisions.acknowledge(world.escalations(subject="decided"), **signed(reviewer))
    history.record(world.bead("decided"), "reassigned", **signed(reviewer))
    world.skip("1m")
    decisions.acknowledge(world.escalations(subject="seen"), **signed(reviewer))
    world.project.escalations.update(decided_at=timezone.now())

    migration.unhide(apps, None)

    assert inbox(world) == ["decided"]
    world.patrol()
    assert "A decision from before the upgrade" in mailoutbox[-1].body
