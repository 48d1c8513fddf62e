"""`serve --no-worker` goes down, and patrols go on."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.bd import record
from tests.support.processes import wait_until

pytestmark = pytest.mark.end_to_end


def test_an_exit_counts_only_once_the_site_is_listening_again(stalework):
    stalework.run("project", "add", "shop")
    token, api = stalework.add_token("shop"), "/api/v1/projects/shop/"
    stalework.sql("""UPDATE stalework_project SET settings = '{"patrol.heartbeat_window": "5s"}'""")
    site = stalework.serve("--no-worker")
    idle = record(assignee="Amber", updated_at=(datetime.now(UTC) - timedelta(hours=1)).isoformat())
    site.post(api + "beads/", token, [idle | {"created_at": None}]).raise_for_status()
    site.post(api + "heartbeats/", token, {"agent": "Amber", "state": "exited"}).raise_for_status()
    site.stop()
    stalework.sql("UPDATE stalework_shift SET since = '2020-01-01', until = '2020-01-02'")

    def holder():
        stalework.run("patrol")
        return stalework.sql("SELECT assignee FROM stalework_bead")[0][0]

    assert holder() == "Amber"
    stalework.serve("--no-worker")
    wait_until(lambda: holder() == "", "the bead's release")
