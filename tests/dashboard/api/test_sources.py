import gzip
from functools import reduce
from operator import getitem

import msgspec
import pytest

from dashboard.api.sources.snapshots import check_snapshot
from stalework.models import Bead, Gap, Source
from stalework.repository.read import read_repository
from stalework.repository.remote import Push
from tests.support.api_client import ids
from tests.support.samples import SAMPLES, needs_samples

BEAD = ("beads", "items", 0)
GAP = ("specs", "items", 0, "gaps", 0)


def test_a_snapshot_is_stored_and_its_fingerprints_are_kept(agent_api, push):
    assert agent_api.get("sync/").json() == {"fingerprints": {}}
    body = gzip.compress(msgspec.json.encode(push))
    reply = agent_api.post("sync/", body, headers={"Content-Encoding": "gzip"}).json()
    assert reply["interval_seconds"] == 300
    assert agent_api.get("sync/").json()["fingerprints"] == reply["fingerprints"] != {}
    assert ids(agent_api.get("beads/", stale="30m")) == ["app-1"]
    assert "G-001" in ids(agent_api.get("gaps/", level="stale"))


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ((*BEAD, "id"), "x" * 256),
        ((*BEAD, "title"), "a\x00b"),
        ((*BEAD, "priority"), 70_000),
        (("beads", "delta"), {"base": "b", "count": 1, "latest": ["2026-01-01T00:00:00Z"]}),
        (("beads", "digest"), "d" * 256),
        ((*BEAD, "updated_at"), "2026-03-02T10:00:00"),
        ((*BEAD, "created_at"), "2026-03-02T10:00:00+23:00"),
        ((*BEAD, "updated_at"), "0001-01-01T00:00:00+05:00"),
        ((*GAP, "iteration"), -1),
        ((*GAP, "first_iteration"), 2**40),
        ((*GAP, "status"), "forgotten"),
        (("checkout", "branch"), "b" * 256),
        (("settings", "patrol.interval"), "0s"),
        (("settings", "patrol.nonsense"), "1m"),
        (("settings", "goals.context"), "a\x00b"),
    ],
    ids=range(15),
)
def test_a_snapshot_that_no_reader_could_have_made_is_refused_whole(agent_api, push, place, value):
    reduce(getitem, place[:-1], push["snapshot"])[place[-1]] = value
    response = agent_api.post("sync/", push)
    assert response.status_code == 400
    assert reduce(getitem, map(str, place), response.json()["snapshot"])
    assert not any(model.objects.exists() for model in (Bead, Gap, Source))


@pytest.mark.parametrize("place", [BEAD, GAP])
def test_an_id_cannot_come_twice(agent_api, push, place):
    items = reduce(getitem, place[:-1], push["snapshot"])
    items.append(items[0])
    assert "twice" in agent_api.post("sync/", push).content.decode()


@pytest.mark.parametrize(
    ("delta", "status", "named"),
    [
        ({"base": "another"}, 409, "Send the whole"),
        ({"latest": ["2026-01-01T00:00:00"]}, 400, "offset"),
        ({"gone": ["app-1"]}, 400, "also among the items"),
        ({"count": 0}, 400, "counts the whole"),
    ],
)
def test_a_delta_that_does_not_fit_changes_nothing(agent_api, push, delta, status, named):
    beads = push["snapshot"]["beads"]
    beads["digest"] = "first"
    agent_api.post("sync/", push)
    assert agent_api.get("sync/").json()["bases"] == {"beads": {"digest": "first"}}
    beads["items"][0]["title"] = "Changed"
    fitting = {"base": "first", "count": 1, "latest": [beads["items"][0]["updated_at"]]}
    beads |= {"state": "changed", "delta": fitting | delta}
    response = agent_api.post("sync/", push)
    assert (response.status_code, named in response.content.decode()) == (status, True)
    assert Bead.objects.get().title != "Changed"


def test_a_wrong_type_is_named_by_its_path(agent_api, push):
    push["snapshot"]["beads"]["items"][0]["status"] = 7
    assert "$.snapshot.beads.items[0].status" in agent_api.post("sync/", push).json()["detail"]


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[" * 100_000,
        b'{"snapshot": {"error": "\xff"}}',
        rb'{"snapshot": {"error": "\ud800"}}',
    ],
    ids=range(4),
)
def test_what_is_no_snapshot_is_a_400(agent_api, body):
    assert agent_api.post("sync/", body).status_code == 400


@needs_samples
def test_every_sample_repository_passes_the_checks():
    roots = {found.parent for name in ("specs", ".beads", "docs") for found in SAMPLES.rglob(name)}
    assert roots
    for root in roots:
        sent = msgspec.json.encode(Push(snapshot=read_repository(root)))
        check_snapshot(msgspec.json.decode(sent, type=Push).snapshot)
