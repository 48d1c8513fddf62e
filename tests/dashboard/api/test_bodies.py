import gzip
import json

import pytest
from django.db import OperationalError

from stalework.models import Agent

GZIP = {"Content-Encoding": "gzip"}


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (rb'{"agent": "a", "note": "x\u0000"}', "note"),
        (rb'{"agent": "a", "note": "\ud800"}', "note"),
        (rb'{"agent": "a", "\ud800": 1}', "detail"),
        (b'{"agent": "a", "note": NaN}', "note"),
        (b'{"agent": "a", "note": 1e999}', "note"),
        (b'{"agent": "a", "note": ' + b"9" * 30 + b"}", "note"),
        (b'{"agent": "a", "note": ' + b"9" * 5000 + b"}", "detail"),
        (b'{"agent": "a", "note": ' + b"[" * 50 + b"]" * 50 + b"}", "note"),
        (b"[" * 100_000, "detail"),
        (b'{"agent": "\xff"}', "detail"),
        (b'{"agent": ', "detail"),
        (b"[]", "non_field_errors"),
        (b"", "agent"),
    ],
    ids=range(13),
)
def test_what_cannot_be_stored_is_a_400_that_names_its_place(api, body, named):
    response = api.post("heartbeats/", body)
    assert (response.status_code, list(response.json())) == (400, [named])
    assert not Agent.objects.exists()


@pytest.mark.parametrize("path", ["beads/a%00b/", "beads/?assignee=%00"])
def test_nul_in_an_address_is_a_400(api, path):
    assert api.get(path).status_code == 400


def test_a_number_too_large_for_an_id_is_not_found(api):
    assert api.post(f"escalations/{10**30}/acknowledge/").status_code == 400
    assert api.post(f"escalations/{2**63 - 1}/acknowledge/").status_code == 404


def test_a_body_saved_with_a_byte_order_mark_is_read(api):
    assert api.post("heartbeats/", b'\xef\xbb\xbf{"agent": "a"}\r\n').status_code == 200


def test_a_form_is_not_taken_for_json(api):
    response = api.post("heartbeats/", b"agent=a", content_type="application/x-www-form-urlencoded")
    assert response.status_code == 415


def test_a_browser_gets_json_too(api):
    response = api.client.get(api.root + "beads/", headers={"Accept": "text/html"})
    assert response.json() == {"results": [], "next": None}


def test_a_gzipped_body_is_unpacked(api):
    assert (
        api.post("heartbeats/", gzip.compress(b'{"agent": "a"}'), headers=GZIP).status_code == 200
    )


@pytest.mark.parametrize("body", [b"{}", gzip.compress(b'{"agent": "a"}', mtime=0)[:-9]])
def test_broken_gzip_is_a_400(api, body):
    assert api.post("heartbeats/", body, headers=GZIP).status_code == 400


@pytest.mark.parametrize("path", ["heartbeats/", "sync/"])
@pytest.mark.parametrize("packed", [False, True])
def test_a_body_over_the_limit_is_a_413_however_small_it_packs(api, settings, path, packed):
    settings.STALEWORK_MAX_BODY_MB = settings.STALEWORK_MAX_SNAPSHOT_MB = 1
    body = json.dumps({"agent": "a", "note": " " * 2**20}).encode()
    response = api.post(path, gzip.compress(body), headers=GZIP) if packed else api.post(path, body)
    assert response.status_code == 413
    assert "STALEWORK_MAX_" in response.json()["detail"]


def test_a_failing_database_is_a_503(api, monkeypatch):
    def fail(*args, **kwargs):
        raise OperationalError("database is locked")

    monkeypatch.setattr("dashboard.api.agents.views.record_heartbeat", fail)
    assert api.post("heartbeats/", {"agent": "a"}).status_code == 503
