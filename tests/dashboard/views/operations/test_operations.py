from datetime import timedelta

import pytest
from django.utils import timezone

from stalework.models import Delivery, Project
from stalework.services.patrol import patrol
from stalework.services.people.tokens import create_token, revoke_token


def scrape(client, secret):
    return client.get("/metrics", headers={"authorization": f"Bearer {secret}"})


def test_health_fails_once_patrols_stop_and_recovers_with_them(clock, project, client):
    patrol(project, now=timezone.now())
    clock.shift(timedelta(minutes=11))
    assert client.get("/healthz").status_code == 200

    clock.shift(timedelta(seconds=1))
    response = client.get("/healthz")
    assert response.status_code == 503
    assert response.text.startswith("Patrols have stopped")
    assert "shop" not in response.text

    patrol(project, now=timezone.now())
    assert client.get("/healthz").text == "ok\n"


def test_a_new_project_has_one_interval_for_its_first_patrol(clock, project, client):
    assert client.get("/healthz").status_code == 200
    clock.shift(timedelta(minutes=5))
    assert client.get("/healthz").status_code == 503


def test_health_fails_with_a_patrol_but_keeps_its_error_private(project, client):
    Project.objects.update(patrolled_at=timezone.now(), patrol_error="/srv/secret is gone")
    response = client.get("/healthz")
    assert response.status_code == 503
    assert "secret" not in response.text


@pytest.mark.parametrize("secret", ["", " ", "sw_wrong", "é"])
def test_metrics_need_a_token_even_when_signed_in(superuser, client, secret):
    client.force_login(superuser)
    assert scrape(client, secret).status_code == 401


def test_a_token_gets_the_metrics_of_its_project_until_revoked(project, other_project, client):
    now = timezone.now()
    token, secret = create_token(project, name="monitor", role="viewer", by="test", now=now)
    Project.objects.update(counts={"stale_beads": 3})
    Delivery.objects.create(project=project, tries=1, due_at=now + timedelta(minutes=1))
    Delivery.objects.create(project=project, due_at=now + timedelta(hours=8))

    text = scrape(client, secret).text

    assert 'stalework_items{project="shop",kind="bead",level="stale"} 3\n' in text
    assert 'stalework_pending_deliveries{project="shop"} 1\n' in text
    assert 'stalework_patrol_ok{project="shop"} 0\n' in text
    assert "mobile" not in text
    revoke_token(token, by="test", now=now)
    assert scrape(client, secret).status_code == 401


def test_the_servers_token_gets_every_project(project, other_project, client, settings):
    settings.STALEWORK_METRICS_TOKEN = "for the monitor"
    text = scrape(client, "for the monitor").text
    assert 'project="shop"' in text
    assert 'project="mobile"' in text


def test_an_unknown_host_is_logged_in_one_line_that_names_the_variables(db, client, caplog):
    assert client.get("/healthz", headers={"host": "other.example.com"}).status_code == 400
    (line,) = caplog.text.splitlines()
    assert "'other.example.com'. Check STALEWORK_BASE_URL" in line
