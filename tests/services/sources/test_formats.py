"""A format that is added with one class and one line, beside the built-in one of its kind."""

import json
import re
from datetime import timedelta

import msgspec
import pytest
from django.urls import reverse
from django.utils import timezone

from stalework.models import Change, Goal, Source
from stalework.queries.projects.health import health_of
from stalework.queries.sources import judge_sources
from stalework.repository.formats import FORMATS
from stalework.repository.preview import preview
from stalework.repository.read import read_repository
from stalework.repository.remote import Push
from stalework.services.consultations import edit_guidance
from stalework.services.sources import sync
from tests.support.api_client import api_client
from tests.support.checkout import GOAL, GOAL_PATH, PROGRESS_PATH, Checkout
from tests.support.commands import remote, run  # noqa: F401
from tests.support.tally_format import Tally

TALLIES, ADVICE = "tallies/all.txt", "tallies/docs.advice"


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(FORMATS, "tally", "tests.support.tally_format:Tally")


@pytest.fixture
def checkout(world):
    checkout = Checkout(world.root)
    checkout.put(GOAL_PATH, GOAL)
    checkout.put(TALLIES, "docs 4\n")
    return checkout


@pytest.fixture
def watched(world, checkout):
    world.watch(write=True)
    world.patrol()


@pytest.fixture
def api(project):
    return api_client(project, "agent")


def body(root):
    return json.loads(msgspec.json.encode(Push(snapshot=read_repository(root))))


def first_version(push):
    """What 0.1.0 would have sent."""
    del push["edits"], push["snapshot"]["others"]
    return push


def goals():
    present = Goal.objects.filter(gone_at=None)
    return {goal.key: (goal.source.key, goal.iteration, goal.level) for goal in present}


def advise(key):
    edit_guidance(Goal.objects.get(key=key), approach="Split it", by="lead", now=now())
    return Change.objects.filter(goal__key=key).latest("pk")


def states():
    judged = judge_sources(Source.objects.filter(part__in=["repository", "goals"]), now=now())
    return {each.source.key: each.state for each in judged}


def now():
    return timezone.now()


def test_check_judges_its_items_with_the_others(checkout):
    result = run(f"check {checkout.root} --json")
    stale = [row["id"] for row in json.loads(result.stdout)["goals"] if row["level"] == "stale"]
    assert (stale, result.exit_code) == (["docs"], 1)
    assert "Read 1 goal from tallies/*.txt" in result.stderr


@pytest.mark.parametrize(
    ("text", "said"),
    [("docs\n", "tallies/all.txt:1: "), ("lint 9\n", "lint is also in docs/acis/goals/")],
)
def test_check_says_what_it_could_not_take(checkout, text, said):
    checkout.put(TALLIES, text)
    result = run(f"check {checkout.root}")
    assert (result.exit_code, said in result.stderr) == (2, True)


def only_looked_for(client):
    """Whether the overview names tallies among what it did not find, and nowhere else."""
    page = client.get(reverse("project", args=["shop"])).text
    before, sought, after = re.split(r'(?s)(<section id="sought".*?</section>)', page)
    return "Tallies" in sought and "tallies" not in (before + after).lower()


def test_an_unused_format_is_only_listed_as_looked_for(world, client, reviewer):
    world.watch()
    world.patrol()
    client.force_login(reviewer)
    assert "tallies" not in run(f"check {world.root}").output
    assert only_looked_for(client)
    assert [*Source.objects.order_by("pk").values_list("key", flat=True)] == Source.Part.values


def test_it_is_stored_and_shown_beside_the_first_source_of_its_kind(watched, client, reviewer, api):
    assert {key: row[:2] for key, row in goals().items()} == {
        "lint": ("goals", 2),
        "docs": ("tally", 4),
    }
    assert goals()["docs"][2] == "stale"
    client.force_login(reviewer)
    assert "Tallies" in client.get(reverse("project", args=["shop"])).text
    assert not only_looked_for(client)
    panel = client.get(reverse("source", args=[Source.objects.get(key="tally").pk]))
    assert "The tallies of shop" in panel.text
    listed = {(each["part"], each["format"]) for each in api.get("").json()["sources"]}
    assert {("goals", "goals"), ("goals", "tally")} <= listed


@pytest.mark.parametrize(
    ("damage", "state"),
    [
        (lambda checkout, _: checkout.put(TALLIES, "nonsense\n"), "unreadable"),
        (lambda checkout, _: (checkout.root / TALLIES).unlink(), "empty"),
        (lambda _, patch: patch.setattr(Tally, "read", lambda *_: 1 / 0), "unreadable"),
        (lambda _, patch: patch.delitem(FORMATS, "tally"), "empty"),
    ],
    ids=["garbled", "deleted", "its reader breaks", "no longer registered"],
)
def test_a_failing_source_holds_only_its_own_items(
    world, checkout, watched, monkeypatch, damage, state
):
    damage(checkout, monkeypatch)
    checkout.put(GOAL_PATH, GOAL | {"progress": {"status": "in_progress", "iterations": 5}})
    world.patrol()
    assert goals() == {"lint": ("goals", 5, "stale"), "docs": ("tally", 4, "stale")}
    assert states() == {"repository": "current", "goals": "current", "tally": state}
    assert [source.key for source in Source.objects.on_hold()] == ["tally"]
    assert [each.subject for each in world.escalations(kind="source")] == ["tally"]


def test_a_format_that_is_given_up_is_only_looked_for(world, checkout, watched, client, reviewer):
    (checkout.root / TALLIES).unlink()
    world.patrol()
    sync.accept_loss(Source.objects.get(key="tally"), by=reviewer, now=now())
    world.patrol()
    client.force_login(reviewer)
    assert [*goals()] == ["lint"]
    assert only_looked_for(client)


def test_an_id_stays_with_the_source_that_had_it_first(world, checkout, watched):
    checkout.put("docs/acis/goals/docs.json", GOAL | {"id": "docs"})
    for _ in range(2):
        world.skip("300d")
        world.patrol()
        assert goals()["docs"][:2] == ("tally", 4)
        (problem,) = Source.objects.get(key="goals").problems
        assert "docs is also in tallies/*.txt" in problem["message"]
    checkout.put(TALLIES, "other 1\n")
    world.live("10m")
    assert (goals()["docs"][0], Source.objects.get(key="goals").problems) == ("goals", [])


def test_each_change_is_written_by_the_format_of_its_item(world, checkout, watched):
    ours, theirs = advise("docs"), advise("lint")
    assert [passage.path for passage in preview(ours.edit)] == [ADVICE]
    world.patrol()
    assert checkout.text(ADVICE) == preview(ours.edit)[0].text
    assert json.loads(checkout.text(PROGRESS_PATH))["next_fix_guidance"] == theirs.edit.guidance
    assert not Change.objects.filter(pk__in=[ours.pk, theirs.pk]).exclude(state="applied")


def test_a_change_that_names_no_format_goes_to_the_first(world, checkout, watched):
    change = advise("lint")
    del change.payload["format"]
    change.save()
    world.patrol()
    assert "Split it" in checkout.text(PROGRESS_PATH)


def test_a_change_that_the_format_cannot_write_is_refused(world, watched, monkeypatch):
    monkeypatch.setattr(Tally, "edits", ())
    change = advise("docs")
    sync.write_back(world.project, now=now())
    change.refresh_from_db()
    assert (change.state, preview(change.edit)) == ("refused", [])
    assert "cannot write this change to the tallies" in change.reason


def test_it_syncs_and_writes_back_through_a_server(remote, tmp_path):  # noqa: F811
    checkout = Checkout(tmp_path)
    checkout.put(GOAL_PATH, GOAL)
    checkout.put(TALLIES, "docs 4\nlint 9\n")
    command = f"sync {tmp_path} --project shop --write"
    first = run(command)
    assert first.stdout.startswith("Synced shop: 1 goal, 2 goals (tallies).")
    assert (first.exit_code, "lint is also in" in first.stderr) == (2, True)
    advise("docs")
    run(command)
    assert "Split it" in checkout.text(ADVICE)


def test_a_format_that_the_server_does_not_know_is_stored_by_its_kind(checkout, api, monkeypatch):
    push = body(checkout.root)
    monkeypatch.delitem(FORMATS, "tally")
    assert api.post("sync/", push).status_code == 200
    assert goals()["docs"] == ("tally", 4, "stale")
    change = advise("docs")
    assert change.pk in [order["change"] for order in api.post("sync/", push).json()["orders"]]


@pytest.mark.parametrize(
    ("other", "said"),
    [
        ({"kind": "widgets"}, "'widgets' - at `$.snapshot.others[0].kind`"),
        ({"format": "repository"}, "named repository"),
        ({"format": "goals"}, "named goals"),
        ({"format": "x" * 65}, "1 to 64"),
        ({"kind": "beads", "reading": {}}, "holds goals, not beads"),
        ({"reading": {"items": [{"id": "a"}, {"id": "a"}]}}, "twice"),
    ],
    ids=range(6),
)
def test_a_reading_that_cannot_be_stored_is_refused(checkout, api, other, said):
    push = body(checkout.root)
    push["snapshot"]["others"][0] |= other
    response = api.post("sync/", push)
    assert (response.status_code, said in response.text) == (400, True)
    assert not Source.objects.exists()


def test_a_client_is_handed_only_the_changes_that_it_can_make(checkout, api):
    api.post("sync/", body(checkout.root))
    ours, theirs = advise("docs"), advise("lint")
    reply = api.post("sync/", first_version(body(checkout.root))).json()
    assert [order["change"] for order in reply["orders"]] == [theirs.pk]
    assert "Upgrade Stalework here to make 1 more change." in reply["notice"]
    assert api.post("sync/", body(checkout.root) | {"edits": ["flag"]}).json()["orders"] == []
    orders = api.post("sync/", body(checkout.root)).json()["orders"]
    assert [order["change"] for order in orders] == [ours.pk, theirs.pk]


def test_a_source_that_no_client_reports_turns_late_by_itself(world, checkout, api):
    api.post("sync/", body(checkout.root))
    world.clock.shift(world.project.policy.alerts.sync_period + timedelta(hours=1))
    api.post("sync/", first_version(body(checkout.root)))
    assert states() == {"repository": "current", "goals": "current", "tally": "late"}
    (doubt,) = health_of([world.project], now=now()).source_doubts
    assert doubt.text == "The tallies source of shop has stopped reporting."
    world.patrol()
    assert [(e.subject, e.cause) for e in world.escalations(kind="source")] == [("tally", "late")]
    assert "docs" in goals()


def test_a_folder_that_cannot_be_listed_takes_no_item_away(world, watched, tmp_path):
    (world.root / "tallies").rename(tmp_path / "elsewhere")
    (world.root / "tallies").symlink_to(tmp_path / "elsewhere")

    world.patrol()

    source = Source.objects.get(key="tally")
    assert (source.state, source.problems[0]["path"]) == ("unreadable", "tallies")
    assert "docs" in goals()
