import pytest
from django.utils import timezone

from stalework.repository.read import read_repository
from stalework.repository.verdicts import bead_verdicts
from tests.support.hooked import Hooked
from tests.support.work import ago, bead, link, switch


def raised(world):
    world.patrol()
    return {each.subject: each.cause for each in world.escalations()}


def waits_for(id, blocker, **fields):
    return bead(id, "3h", dependencies=link(id, blocker, "blocks"), **fields)


def test_check_and_the_patrol_agree_on_who_waits_for_a_person(world):
    def comment(author, text, idle):
        return {"author": author, "text": text, "created_at": ago(idle).isoformat()}

    said = [comment("Amber", "Which\nkey?", "2h"), comment("stalework", "Noted", "1m")]
    world.export(
        bead("asks", "1m", "", status="open", labels=["Human"], description="Pick a name"),
        bead("blocked", "3h", status="blocked", comments=said),
        waits_for("freed", "long-done", status="blocked", notes="Began\n\nNeeds a login"),
        waits_for("just-freed", "just-done", status="blocked"),
        waits_for("waits", "todo", status="blocked"),
        bead("recent", "59m", status="blocked"),
        bead("put-off", "3h", status="deferred", labels=["human"]),
        bead("ignored", "3h", status="blocked", labels=["parked"]),
        bead("ignored-too", "3h", labels=["parked"]),
        bead("long-done", "2h", status="closed", labels=["human"]),
        bead("just-done", "5m", status="closed"),
        bead("todo", "9d", "", status="open"),
    )
    world.configure(patrol__ignore_labels=["parked"])
    assert set(raised(world).values()) == {"blocked_on_person"}
    world.project.refresh_from_db()
    checked = bead_verdicts(read_repository(world.root), world.project.policy, timezone.now())
    assert (
        {each.subject: each.reason for each in world.escalations()}
        == {facts.id: verdict.reason for facts, _, verdict in checked if verdict.escalate}
        == {
            "asks": "Labelled human: Pick a name",
            "blocked": "Blocked, but by no open bead: Which key?",
            "freed": "Blocked, but by no open bead: Needs a login",
        }
    )
    world.skip("1h")
    world.configure(patrol__ignore_labels=[])
    assert {"just-freed", "recent", "ignored", "ignored-too"} < raised(world).keys()
    assert "waits" not in raised(world)


@pytest.mark.parametrize("label", ["human", "parked"])
def test_a_labelled_bead_is_not_taken_from_a_dead_agent(world, label):
    world.configure(patrol__ignore_labels=["parked"])
    world.enter(bead(idle="2h", labels=[label]))
    world.beat(state="exited")
    assert raised(world) == ({"app-1": "blocked_on_person"} if label == "human" else {})
    assert world.bead().assignee == "Amber"


def test_an_open_bead_escalates_while_its_assignee_is_gone(world):
    names = ("Exits", "Fades", "Hooked", "Attended", "Person", "Stranger")
    world.enter(*(bead(name, "2h", name, status="open") for name in names))
    assert raised(world) == {}
    for name in ("Exits", "Fades", "Person"):
        world.beat(name)
    switch(world, "Person", is_person=True)
    runs = [Hooked(world, name, name, attended=name == "Attended") for name in names[2:4]]
    assert raised(world) == {}

    world.beat("Exits", state="exited")
    for each in runs:
        each.become("exited")
    assert raised(world) == {"Exits": "assignee_gone"}
    assert (world.escalations()[0].suggestion, world.bead("Exits").assignee) == ("release", "Exits")
    world.skip("61m")
    assert raised(world).keys() == {"Exits", "Hooked"}
    world.skip("1d")
    world.beat("Exits")
    runs[0].become("working")
    assert raised(world) == {"Fades": "assignee_gone"}


def test_an_old_bead_whose_assignee_has_just_gone_is_news_and_no_backlog(world):
    world.enter(bead(idle="30d", status="open"))
    world.beat(state="exited")
    assert raised(world) == {"app-1": "assignee_gone"}
    assert not world.escalations()[0].in_backlog


def test_a_bead_that_the_patrol_released_escalates_until_it_is_claimed(world):
    world.enter(bead(idle="2h"))
    world.beat(state="exited")
    assert (raised(world), world.bead().status) == ({}, "open")
    world.skip("61m")
    assert raised(world) == {"app-1": "unclaimed"}
    world.enter(bead(idle="1s", assignee="Bob"))
    assert raised(world) == {}
    world.enter(bead(idle="1s", assignee="", status="open"))
    world.skip("2h")
    assert raised(world) == {}


def test_a_database_of_an_earlier_release_gets_its_blocked_beads_judged(world):
    world.export(bead(idle="2h", status="blocked"))
    world.patrol()
    world.project.escalations.all().delete()
    world.project.beads.update(due_at=None, level="ok", cause="")
    world.project.sources.update(looks=None)
    assert raised(world) == {"app-1": "blocked_on_person"}
