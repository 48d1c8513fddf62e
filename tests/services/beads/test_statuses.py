"""Which beads are watched: hooked ones, deferred ones, and those that lack a time."""

import json
from datetime import timedelta

import pytest
from click.testing import CliRunner
from django.db import connection
from django.utils import timezone

from stalework.cli.main import cli
from stalework.queries.beads.explanations import bead_query, explain
from stalework.repository.beads import BeadError, bead_from_mapping
from stalework.services.beads.decisions import reassign
from tests.support.work import ago, bead, link


def check(world):
    found = json.loads(CliRunner().invoke(cli, ["check", str(world.root), "--json"]).stdout)
    return {row["id"]: row["level"] for row in found["beads"]}, found["problems"]


def queried(world):
    found = bead_query(world.project.beads.all(), stale=timedelta(minutes=30), now=timezone.now())
    return [each.key for each in found]


def in_hours(hours):
    return (timezone.now() + timedelta(hours=hours)).isoformat()


def test_a_hooked_bead_is_work_in_progress(world):
    world.export(bead(status="hooked", idle="2h"))
    world.patrol()
    assert (check(world)[0], queried(world)) == ({"app-1": "stale"}, ["app-1"])
    assert len(world.escalations()) == 1


def test_idle_time_starts_when_a_deferral_ends(world):
    world.export(bead(idle="3h", defer_until=in_hours(2)))
    world.beat(state="exited")
    world.patrol()
    assert (check(world)[0], queried(world), world.bead().level) == ({}, [], "ok")
    assert explain(world.bead(), timezone.now()).next_at == timezone.now() + timedelta(hours=2.5)
    world.live("2h20m", every="20m")
    assert (world.bead().level, world.escalations()) == ("ok", [])
    world.live("20m", every="20m")
    assert (check(world)[0], world.bead().level) == ({"app-1": "stale"}, "stale")


def test_deferring_a_stale_bead_resolves_its_escalation(world):
    world.export(bead(idle="3h"))
    world.patrol()
    assert world.escalations()
    world.export(bead(idle="3h", defer_until=in_hours(2)))
    world.patrol()
    assert world.escalations() == []


def test_a_bead_that_outstays_its_deferral_is_a_warning(world, client, viewer):
    world.export(
        bead(status="deferred", defer_until=in_hours(1)),
        bead("app-2", status="open", defer_until=in_hours(1)),
        bead("app-3", status="deferred"),
    )
    world.patrol()
    assert (check(world)[0], world.bead().level) == ({}, "ok")
    world.live("2h", every="30m")
    levels = dict(world.project.beads.values_list("key", "level"))
    assert levels == {"app-1": "warning", "app-2": "ok", "app-3": "ok"}
    assert (check(world)[0], world.escalations()) == ({"app-1": "warning"}, [])
    client.force_login(viewer)
    assert "bd undefer" in client.get(f"/beads/{world.bead().pk}/").text
    world.export(bead(status="open", idle="1m"))
    world.patrol()
    assert world.bead().level == "ok"


@pytest.mark.parametrize("unset", [None, "", "0001-01-01T00:00:00Z"])
def test_without_updated_at_the_latest_other_time_counts(world, unset):
    just_begun = bead("app-2", updated_at=unset, started_at=ago("1m").isoformat())
    world.export(bead(updated_at=unset), just_begun)
    levels, [problem] = check(world)
    assert (levels, problem["warning"], problem["line"]) == ({"app-1": "stale"}, True, 1)
    assert "without updated_at: 2" in problem["message"]
    with pytest.raises(BeadError, match="updated_at"):
        bead_from_mapping(just_begun)


@pytest.mark.parametrize(
    ("kind", "blocker"),
    [("blocks", "app-2"), ("waits-for", "app-2"), ("conditional-blocks", "app-2"), ("related", "")],
)
def test_the_links_that_block_work(world, kind, blocker):
    world.export(bead(dependencies=link("app-1", "app-2", kind)), bead("app-2", status="open"))
    world.patrol()
    assert world.bead().blocked_by == blocker


def test_check_names_the_statuses_that_it_cannot_judge(world):
    world.export(bead(status="review"), bead("app-2", status="blocked"))
    assert "not judged: review." in CliRunner().invoke(cli, ["check", str(world.root)]).stderr
    (world.root / "stalework.yaml").write_text("patrol:\n  active_statuses: [review]")
    assert "not judged" not in CliRunner().invoke(cli, ["check", str(world.root)]).stderr


def test_a_released_bead_loses_its_custom_category(world, reviewer):
    world.enter(bead(status="review"))
    world.project.beads.update(category="wip")
    reassign([world.bead()], assignee="", by=reviewer, now=timezone.now())
    assert (world.bead().status, world.bead().is_in_progress) == ("open", False)


def test_work_in_progress_is_found_by_index(world):
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL reads a table this small whole")
    plan = world.project.beads.model.objects.in_progress(world.project).explain()
    assert ("bead_wip" in plan, "bead_status" in plan) == (True, True), plan
