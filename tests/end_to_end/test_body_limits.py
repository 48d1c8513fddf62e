import json
from contextlib import closing
from http.client import HTTPConnection

import pytest

pytestmark = pytest.mark.end_to_end


def test_a_body_just_over_the_limit_gets_its_413(stalework):
    stalework.run("project", "add", "shop")
    token = stalework.add_token("shop", "agent")
    server = stalework.serve("--no-worker", env={"STALEWORK_MAX_SNAPSHOT_MB": 20})
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    for path, megabytes in (("beads/", 10), ("sync/", 20)):
        # This client sends all before it reads, and gives up if it cannot.
        with closing(HTTPConnection(server.url.removeprefix("http://"), timeout=60)) as site:
            body = b" " * (megabytes * 2**20 + 1)
            site.request("POST", f"/api/v1/projects/shop/{path}", body, headers)
            response = site.getresponse()
            assert response.status == 413
            assert f"over {megabytes} MB" in json.load(response)["detail"]
