"""Consultations as release 0.1.0 left them."""

from importlib import import_module
from types import SimpleNamespace

from django.apps import apps
from django.db import connection

from stalework.models import Goal
from tests.support.goals import attempt, stuck_goal

MIGRATION = import_module("stalework.migrations.0008_advice_read_and_retired")


def test_a_failure_from_before_newer_advice_is_superseded(project):
    goal = stuck_goal(project)
    for state, use in (("failed", ""), ("answered", "held"), ("answered", "given"), ("failed", "")):
        goal.consultations.create(project=project, state=state, use=use)
    MIGRATION.settle_earlier_advice(apps, SimpleNamespace(connection=connection))
    kept = goal.consultations.order_by("pk")
    assert [each.needs_person for each in kept] == [False, False, False, True]
    assert [each.superseded for each in kept] == [True, True, False, False]


def test_guidance_left_on_an_achieved_goal_is_not_handed_over_when_it_reopens(project):
    goal = attempt(project, 0, "achieved")
    old = goal.consultations.create(
        project=project, state="answered", use="given", resolved=True, outcome="achieved"
    )
    Goal.objects.update(guidance={"approach": "Old", "consultation": old.pk})
    assert attempt(project, 20, "failed").guidance is None
    assert goal.consultations.get().outcome == "achieved"
