"""The command of 0.1.0, taken from the history, works against today's server, and back."""

import json
import subprocess

import pytest

from tests.end_to_end import shop
from tests.support.bd import REAL, record, write_export
from tests.support.processes import CHECKOUT
from tests.support.programs import lacking, require
from tests.support.shop import shop_checkout

pytestmark = pytest.mark.end_to_end

RELEASE = "b0d5ebd"


@pytest.fixture(scope="module")
def old_code(tmp_path_factory):
    command = [require("git"), "archive", RELEASE, "stalework", "dashboard", "templates", "static"]
    archive = subprocess.run(command, cwd=CHECKOUT, capture_output=True)
    if archive.returncode:
        lacking(f"the commit {RELEASE}, which `git fetch --unshallow` brings")
    folder = tmp_path_factory.mktemp("old-code")
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
    return folder


@pytest.fixture
def server(stalework):
    stalework.run("project", "add", "shop")
    server = stalework.serve("--no-worker")
    server.token = stalework.add_token("shop")
    return server


@pytest.fixture
def client(old_code, install, stalework, server):
    client = install("laptop", fresh=True)
    client.env |= {
        "PYTHONPATH": old_code,
        "STALEWORK_URL": server.url,
        "STALEWORK_PROJECT": "shop",
        "STALEWORK_TOKEN": stalework.add_token("shop", "agent"),
    }
    where = "import stalework; print(stalework.__file__)"
    python = install("python", fresh=True, program=client.program[:1])
    assert str(old_code) in python.run("-c", where, env=client.env).stdout
    return client


def test_it_pushes_writes_back_and_sends_heartbeats(stalework, server, client, tmp_path):
    checkout = shop_checkout(tmp_path)

    first = client.run("sync", checkout.root, "--write")
    assert "Synced shop: 1 bead, 1 spec, 1 goal" in first.stdout + first.stderr
    stalework.run("patrol", check=False)
    shop.accept_gap(server, server.token)
    for _ in ("write", "read back"):
        client.run("sync", checkout.root, "--write")

    assert shop.markers(checkout) == 1
    assert shop.states(stalework, "change", "action = 'accept'") == ["applied"]
    for table in ("bead", "goal"):
        assert stalework.sql(f"SELECT gone_at FROM stalework_{table}") == [(None,)]

    ((bead, holder),) = stalework.sql("SELECT key, assignee FROM stalework_bead")
    closing = {"action": "close", "reason": "Done"}
    assert server.post(f"{shop.API}/beads/{bead}/decisions/", server.token, closing).is_success
    told = client.run("sync", checkout.root, "--write")
    assert "Upgrade Stalework here to make 1 more change" in told.stdout + told.stderr

    beat = json.loads(client.run("heartbeat", holder, "--bead", bead, "--json").stdout)
    assert not beat["ignored"]
    client.run("heartbeat", holder, "--state", "paused", "--until", "45m")
    heard = "SELECT name, state FROM stalework_agent WHERE heartbeat_at IS NOT NULL"
    assert stalework.sql(heard) == [(holder, "paused")]


@pytest.mark.parametrize("bd_repository", [REAL], indirect=True)
def test_it_carries_a_reassignment_out(stalework, server, client, bd_repository):
    bead = bd_repository.add(holder="Ash")
    client.run("sync", bd_repository.root, "--write")
    order = {"beads": [bead], "assignee": "Birch"}
    assert server.post(f"{shop.API}/reassignments/", server.token, order).is_success

    for _ in ("write", "read back"):
        client.run("sync", bd_repository.root, "--write")

    assert bd_repository.show(bead)["assignee"] == "Birch"
    assert shop.states(stalework, "change") == ["applied"]


def test_its_server_gets_the_whole_from_todays_client(old_code, install, tmp_path):
    old, laptop = install("old", fresh=True), install("laptop", fresh=True)
    old.env["PYTHONPATH"] = old_code
    old.run("project", "add", "shop")
    token = old.add_token("shop", "agent")
    laptop.env |= {"STALEWORK_URL": old.serve("--no-worker").url, "STALEWORK_TOKEN": token}
    for ids in ("abc", "abd"):
        write_export(tmp_path / "shop", *map(record, ids))
        laptop.run("sync", tmp_path / "shop")
    present = old.sql("SELECT key FROM stalework_bead WHERE gone_at IS NULL ORDER BY key")
    assert present == [("a",), ("b",), ("d",)]
