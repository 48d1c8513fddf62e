"""A goal whose loop will not hear of a decision about it needs a person again."""

import json

import pytest
from django.core import mail
from django.utils import timezone

from stalework.models import Change, Goal
from stalework.repository.edits import Outcome
from stalework.services.changes.decisions import cancel_change
from stalework.services.changes.outcomes import record_outcomes
from stalework.services.consultations.guidance import edit_guidance, withdraw_guidance
from stalework.services.goals.decisions import continue_goal, send_to_rediscovery
from tests.support.goals import progress_file
from tests.support.under_way import inbox, signed


def checkout_says(world, result):
    world.project.write_back = True
    outcome = Outcome(change=Change.objects.pending().get().pk, result=result, reason="Read-only")
    record_outcomes(world.project, [outcome], now=timezone.now(), lasting=True)
    world.project.write_back = False


DECIDE = {
    "rediscover": lambda by: send_to_rediscovery(Goal.objects.get(), **signed(by)),
    "guide": lambda by: edit_guidance(Goal.objects.get(), approach="Page it", **signed(by)),
}
LOSE = {
    "refused": lambda world, by: checkout_says(world, "refused"),
    "cancelled": lambda world, by: cancel_change(Change.objects.pending().get(), **signed(by)),
    "withdrawn": lambda world, by: withdraw_guidance(Goal.objects.get(), **signed(by)),
}


@pytest.fixture(autouse=True)
def stuck(world, reviewer):
    path = world.root / ".acis" / "progress" / "lint.json"
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(progress_file((31, 9, 9, 9), target=0)))
    world.watch()
    world.patrol()


@pytest.mark.parametrize("loss", LOSE)
@pytest.mark.parametrize("decision", DECIDE)
def test_it_comes_back_with_a_mail(world, reviewer, decision, loss):
    DECIDE[decision](reviewer)
    world.live("5m")
    assert inbox(world) == []
    mail.outbox.clear()
    LOSE[loss](world, reviewer)
    world.live("5m")
    assert (inbox(world), len(mail.outbox)) == (["lint"], 1)


def test_it_leaves_again_once_the_file_can_be_written(world, reviewer):
    DECIDE["rediscover"](reviewer)
    checkout_says(world, "waiting")
    assert "Read-only" in world.escalations()[0].reason
    checkout_says(world, "written")
    assert world.escalations() == []


def test_a_later_decision_settles_it(world, reviewer):
    DECIDE["rediscover"](reviewer)
    checkout_says(world, "refused")
    world.skip("1m")
    continue_goal(Goal.objects.get(), **signed(reviewer))
    assert world.escalations() == []
