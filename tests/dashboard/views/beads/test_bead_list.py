from datetime import timedelta
from shutil import copy

import pytest
from django.utils import timezone

from stalework.services.patrol import patrol
from stalework.services.projects.settings import register
from tests.support.bead_pages import add_beads, add_source, numbered, queries_for
from tests.support.samples import SAMPLES, needs_samples

MINUTE, DAY = timedelta(minutes=1), timedelta(days=1)


@pytest.fixture
def listed(client, viewer, clock):
    client.force_login(viewer)
    return lambda address: [bead.key for bead in client.get(address).context["page"]]


@pytest.fixture
def mixed(project, clock):
    add_beads(project, "done", status="closed", idle=9 * DAY)
    add_beads(project, "busy", idle=MINUTE)
    add_beads(project, "idle", idle=45 * MINUTE, assignee="Teal Otter/2")
    add_beads(project, "lost", idle=3 * DAY, assignee="")
    add_beads(project, "odd", status="in_review", idle=2 * DAY)


def test_stale_work_comes_first_and_then_the_latest_updates(listed, mixed):
    assert listed("/beads/") == ["lost", "idle", "busy", "odd", "done"]


@pytest.mark.parametrize(
    ("query", "keys"),
    [
        ("stale=30m", ["lost", "idle"]),
        ("stale=45m", ["lost"]),
        ("stale=1h30m&status=closed", ["done"]),
        ("status=in_review", ["odd"]),
        ("assignee=Teal+Otter/2", ["idle"]),
        ("assignee=(nobody)", ["lost"]),
        ("level=stale", ["lost", "idle"]),
        ("level=ok", ["busy", "odd", "done"]),
        ("q=work+BUSY", ["busy"]),
        ("project=shop&sort=id", ["busy", "done", "idle", "lost", "odd"]),
        ("sort=-idle", ["busy", "idle", "odd", "lost", "done"]),
    ],
)
def test_filters_and_order_come_from_the_address(listed, mixed, query, keys):
    assert listed(f"/beads/?{query}") == keys


def test_a_bare_number_is_not_a_duration(client, listed, mixed):
    assert listed("/beads/?stale=30") == []
    assert "is not a duration" in client.get("/beads/?stale=30").text


def test_pages_run_on_from_the_stale_beads_into_the_rest(listed, project):
    add_beads(project, *numbered(60, "stale"))
    add_beads(project, *numbered(60, "done"), status="closed")
    keys = [key for page in (1, 2, 3) for key in listed(f"/beads/?page={page}")]
    assert keys == numbered(60, "stale") + numbered(60, "done")[::-1]


def test_two_projects_are_merged_into_one_order(listed, mixed, other_project, viewer):
    other_project.memberships.create(user=viewer, role="viewer")
    add_beads(other_project, "away", idle=DAY)
    add_beads(other_project, "new", idle=0 * MINUTE)
    assert listed("/beads/") == ["lost", "away", "idle", "new", "busy", "odd", "done"]
    assert listed("/beads/?sort=-id")[:3] == ["odd", "new", "lost"]
    assert listed("/beads/?project=mobile") == ["away", "new"]
    assert listed("/beads/?stale=soon") == listed("/beads/?project=nowhere") == []


def test_someone_without_a_project_sees_an_empty_list(listed, mixed, viewer):
    viewer.memberships.all().delete()
    assert listed("/beads/") == listed("/beads/abandoned/") == listed("/agents/") == []


def test_other_projects_and_gone_beads_are_not_listed(client, listed, project, other_project):
    add_beads(other_project, "theirs", assignee="Stranger")
    add_beads(project, "gone", gone_at=timezone.now())
    assert listed("/beads/") == []
    assert "Stranger" not in client.get("/beads/").text


def test_the_clean_up_follows_the_projects_own_limit(listed, project, mixed):
    assert listed("/beads/abandoned/") == ["lost"]
    project.settings = {"patrol.abandoned_threshold": "40m"}
    project.save()
    assert listed("/beads/abandoned/") == ["lost", "idle"]


def test_a_pushed_source_is_idle_only_up_to_its_last_sync(client, listed, project):
    source = add_source(project, period=7 * DAY, read_at=timezone.now() - 2 * DAY)
    add_beads(project, "app-1", idle=2 * DAY + 90 * MINUTE, source=source)
    assert "1h 30m <small>as of last sync" in client.get("/beads/").text
    assert listed("/beads/abandoned/") == []


@pytest.mark.parametrize("address", ["/beads/", "/beads/?stale=30m", "/agents/"])
def test_more_rows_take_no_more_queries(client, reviewer, project, address):
    client.force_login(reviewer)
    source = add_source(project)
    add_beads(project, "first", source=source)
    few = queries_for(client, address)
    for holder in numbered(12, "agent"):
        add_beads(project, *numbered(5, holder), assignee=holder, source=source)
    assert queries_for(client, address) == few


def test_a_full_page_stays_under_100_kb(client, reviewer, project):
    client.force_login(reviewer)
    add_beads(project, *numbered(60), title="A very long title " * 200)
    assert len(client.get("/beads/").content) < 100_000


@needs_samples
@pytest.mark.parametrize(
    "export", sorted(SAMPLES.glob("beads/*.jsonl")), ids=lambda path: path.name
)
def test_a_real_export_can_be_synced_and_browsed(client, superuser, tmp_path, export):
    (tmp_path / ".beads").mkdir()
    copy(export, tmp_path / ".beads/issues.jsonl")
    project = register(tmp_path, write=False, now=timezone.now())
    patrol(project, now=timezone.now())
    client.force_login(superuser)
    beads = client.get("/beads/").context["page"].rows
    assert len(beads) == min(50, project.beads.count()) > 0
    addresses = ["/beads/abandoned/", "/agents/", "/admin/stalework/bead/"]
    addresses += ["/beads/reassign/?matching=level%3Dstale"]
    addresses += [f"/agents/{agent.pk}/" for agent in project.agents.all()[:2]]
    for bead in {*beads[:2], beads[-1], *project.beads.exclude(comments=[])[:1]}:
        addresses += [f"/beads/{bead.pk}/", f"/admin/stalework/bead/{bead.pk}/change/"]
    assert {address: client.get(address).status_code for address in addresses} == dict.fromkeys(
        addresses, 200
    )
