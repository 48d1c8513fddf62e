"""Accepting what Stalework proposes."""

import pytest
from django.utils import timezone

from stalework.models import Bead, Change, Escalation, Message
from stalework.services.batches import AT_ONCE, batches
from stalework.services.proposals import accept, mark_of
from tests.support.bead_pages import add_beads, add_source, numbered
from tests.support.work import bead


def propose(world, key, suggestion, assignee=""):
    world.project.escalations.filter(subject=key).update(
        suggestion=suggestion, suggestion_reason=f"Reason of {key}", suggested_assignee=assignee
    )
    return world.escalations(subject=key)[0]


def accepted(*escalations, **terms):
    return [each.skipped for each in accept(escalations, by="lead", now=timezone.now(), **terms)]


def test_each_proposal_is_carried_out_and_the_rest_are_skipped_with_a_reason(world):
    world.enter(*(bead(f"app-{n}", idle="3h") for n in range(1, 5)), bead("app-5", "3h", "Cy"))
    world.beat("Bo")
    world.beat("Cy")
    world.patrol()
    proposed = [
        propose(world, "app-1", "close"),
        propose(world, "app-2", "release"),
        propose(world, "app-3", "reassign", "Bo"),
        propose(world, "app-4", ""),
        propose(world, "app-5", "close"),
    ]
    assert accepted(*proposed) == [
        "",
        "",
        "",
        "Nothing is proposed for it",
        "It was left with its holder. Cy sent a heartbeat within 10m",
    ]
    assert list(world.project.beads.order_by("key").values_list("status", "assignee")) == [
        ("closed", "Amber"),
        ("open", ""),
        ("in_progress", "Bo"),
        ("in_progress", "Amber"),
        ("in_progress", "Cy"),
    ]
    assert world.bead().change_set.get().edit.reason == "Reason of app-1"
    assert {each.subject for each in world.escalations()} == {"app-4", "app-5"}
    assert accepted(proposed[0]) == ["It is settled already"]


@pytest.mark.parametrize("by_mark", [False, True])
def test_a_proposal_that_is_no_longer_the_one_seen_is_refused(world, by_mark):
    world.enter(bead(idle="3h"))
    world.patrol()
    saw, current = propose(world, "app-1", "release"), propose(world, "app-1", "close")
    results = accepted(current, seen={saw.pk: mark_of(saw)}) if by_mark else accepted(saw)
    assert results == ["Its proposal changed after you saw it; look at it again"]
    assert world.bead().status == "in_progress"


def test_facts_that_no_patrol_has_weighed_count(world):
    world.enter(bead(idle="3h"))
    world.patrol()
    proposed = propose(world, "app-1", "release")
    world.enter(bead(idle="1s"))
    assert accepted(proposed) == ["It is settled already"]
    assert world.bead().assignee == "Amber"


def test_work_is_not_given_to_an_agent_that_has_exited_since(world):
    world.enter(bead(idle="3h"))
    world.beat("Bo", state="exited")
    world.patrol()
    [why] = accepted(propose(world, "app-1", "reassign", "Bo"))
    assert why.startswith("Bo reported that it exited")


@pytest.mark.parametrize("suggestion", ["close", "release"])
def test_a_holder_that_comes_back_before_the_write_keeps_its_bead(world, suggestion):
    world.export(bead(idle="3h"))
    world.patrol()
    assert accepted(propose(world, "app-1", suggestion)) == [""]
    assert Escalation.objects.under_way().count() == 1
    world.beat()
    change = world.bead().change_set.get()
    assert (change.state, world.bead().pending_outcome) == ("cancelled", "")
    assert change.reason.startswith("Called off. Amber sent a heartbeat")
    assert Escalation.objects.open().count() == 1
    assert not world.messages(Message.Kind.NOTICE)


def test_a_blocker_is_closed_first_even_in_another_batch(world, monkeypatch):
    monkeypatch.setattr("stalework.services.proposals.AT_ONCE", 1)
    world.export(bead("app-1", "3h"), bead("app-2", "3h"))
    world.patrol()
    first, last = world.escalations()
    Bead.objects.filter(pk=first.bead_id).update(blockers=[last.subject])
    assert accepted(*(propose(world, each.subject, "close") for each in (first, last))) == ["", ""]
    assert [each.subject for each in Change.objects.order_by("pk")] == [last.subject, first.subject]


def test_over_a_thousand_are_accepted_in_few_queries(project, clock, django_assert_max_num_queries):
    add_beads(project, *numbered(1_001), source=add_source(project))
    project.beads.update(due_at=None)
    project.escalations.update(suggestion="close", suggestion_reason="Landed")
    with django_assert_max_num_queries(50 * len([*batches(range(1_001), AT_ONCE)])):
        assert accepted(*project.escalations.all()) == [""] * 1_001
