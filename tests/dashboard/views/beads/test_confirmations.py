"""What a person is told before work moves."""

import pytest
from django.utils import timezone

from stalework.queries.beads.explanations import agent_liveness
from tests.support.api_client import api_client, bead_record
from tests.support.bead_pages import add_beads, holders, report, submit


@pytest.fixture
def confirm(client, reviewer, clock):
    client.force_login(reviewer)
    return lambda **selection: client.get("/beads/reassign/", selection)


@pytest.mark.parametrize(("ticked", "status"), [({}, "blocked"), ({"reopen": "on"}, "open")])
def test_releasing_many_opens_a_blocked_bead_only_if_asked(
    client, confirm, project, ticked, status
):
    add_beads(project, "busy")
    add_beads(project, "parked", status="blocked")
    page = confirm(action="release", matching="assignee=PinkHill")
    assert "1 in progress, 1 blocked" in page.text
    submit(client, page, **ticked)
    assert dict(project.beads.values_list("key", "status")) == {"busy": "open", "parked": status}


@pytest.mark.parametrize("typed", ["backup1", "Bakup1"])
def test_a_name_that_is_nearly_a_known_one_takes_a_second_confirmation(
    client, confirm, project, typed
):
    (bead,) = add_beads(project, "app-1")
    report(project, "Backup1")
    asked = submit(client, confirm(bead=bead.pk), assignee=typed)
    assert "Did you mean Backup1?" in asked.text
    assert not project.agents.filter(name=typed).exists()
    submit(client, asked)
    assert holders(project) == {"app-1": typed}


def test_giving_work_to_an_agent_that_exited_warns_and_settles_nothing(client, confirm, world):
    project = world.project
    (bead,) = add_beads(project, "app-1")
    (row,) = world.escalations()
    gone = report(project, "Blue", state="exited")
    world.skip("5m")
    asked = submit(client, confirm(bead=bead.pk), assignee="Blue")
    assert "Blue reported that it exited" in asked.text
    assert holders(project) == {"app-1": "PinkHill"}
    submit(client, asked)
    for wait in ("1m", "1h"):
        world.live(wait)
        assert (holders(project), world.escalations()) == ({"app-1": "Blue"}, [row])
        assert agent_liveness(gone, timezone.now()).presence == "dead"
    world.beat("Blue")
    assert world.escalations(cause="held") == []


def test_the_api_doubts_names_and_statuses_and_takes_versions(project, clock):
    api = api_client(project)
    report(project, "Backup1")
    records = [bead_record(status="In progress"), bead_record("app-2", status="WIP")]
    (warning,) = api.post("beads/", records).json()["warnings"]
    assert ('"WIP"' in warning, project.beads.get(key="app-1").level) == (True, "stale")
    pinged = api.post("pings/", {"beads": ["app-1"], "versions": {"app-1": 99}}).json()
    assert pinged["results"][0]["state"] == "refused"
    moved = api.post("reassignments/", {"beads": ["app-1"], "assignee": "backup1"}).json()
    assert "Did you mean Backup1?" in moved["warnings"][0]


@pytest.mark.parametrize("time", ["9999-12-31T23:59:59Z", "0001-01-01T00:00:00Z"])
@pytest.mark.parametrize("field", ["updated_at", "created_at", "lease_expires_at"])
def test_the_api_survives_a_time_at_the_calendars_end(project, clock, field, time):
    answer = api_client(project).post("beads/", [bead_record() | {field: time}])
    assert answer.status_code in ((400,) if field == "updated_at" else (200, 400))
