import html
import re
from datetime import timedelta

import pytest
from django.template.loader import render_to_string

from stalework.models import Bead, Escalation, Membership, Project, Source
from stalework.queries.projects.health import health_of
from stalework.services.escalations import decisions
from tests.conftest import NOW
from tests.support.inbox import idle_beads, patrolled

ALL_CLEAR = "Nothing is stalled"
HOUR = timedelta(hours=1)


@pytest.fixture
def healthy(project, clock):
    idle_beads(project, "busy", idle=timedelta(minutes=1))
    for key in ("repository", "beads", "specs"):
        Source.objects.create(project=project, key=key, state="current", synced_at=NOW)
    Source.objects.create(project=project, key="goals", state="absent")
    patrolled(project)
    return project


def pulse_url(response):
    return html.unescape(re.search(r'data-pulse="([^"]+)"', response.text)[1])


def test_all_clear_is_said_when_it_is_known(client, healthy):
    text = client.get("/").text

    assert ALL_CLEAR in text
    assert "2 of 2 sources current" in text


@pytest.mark.parametrize(
    ("model", "change", "said"),
    [
        (Project, {"patrolled_at": None}, "has not been patrolled yet"),
        (Project, {"patrolled_at": NOW - HOUR}, "is overdue"),
        (Project, {"patrol_error": "disk full"}, "failed: disk full"),
        (Source, {"state": "unreadable"}, "is unreadable"),
        (Source, {"state": "empty"}, "is suddenly empty"),
        (Source, {"period": HOUR, "synced_at": NOW - 2 * HOUR}, "has stopped reporting"),
        (Source, {"problems": [{"path": "x", "line": 7, "message": "bad"}]}, "has 1 problem"),
        (Bead, {"due_at": NOW}, "waiting for the next patrol"),
        (Bead, {"level": "stale"}, "Some work is still stalled"),
        (Bead, {"gone_at": NOW}, "Nothing to watch yet"),
    ],
)
def test_any_doubt_withholds_all_clear_and_says_why(client, healthy, model, change, said):
    model.objects.update(**change)

    text = client.get("/").text

    assert ALL_CLEAR not in text
    assert said in text


def test_an_acknowledged_item_is_still_stalled(client, healthy):
    idle_beads(healthy, "late")
    decisions.acknowledge(Escalation.objects.all(), by="lead", now=NOW)

    text = client.get("/").text

    assert ALL_CLEAR not in text
    assert "Show everything unresolved" in text


def test_a_project_with_nothing_in_it_is_not_called_clear(client, healthy, other_project, reviewer):
    Membership.objects.create(project=other_project, user=reviewer, role="viewer")
    patrolled(other_project)

    assert "not everything is watched" in client.get("/").text
    assert ALL_CLEAR in client.get("/", {"project": "shop"}).text


def test_a_search_that_finds_nothing_is_not_all_clear(client, healthy):
    assert ALL_CLEAR not in client.get("/", {"q": "anything"}).text


@pytest.mark.parametrize(
    "trouble", [{"state": "unreadable"}, {"period": HOUR, "synced_at": NOW - 2 * HOUR}]
)
def test_a_repository_in_trouble_holds_its_other_sources(healthy, trouble):
    Source.objects.filter(key="repository").update(**trouble)

    health = health_of([healthy], now=NOW)

    assert (health.current_sources, health.sources) == (0, 2)
    assert [doubt.source.key for doubt in health.doubts] == ["repository"]


def test_the_first_run_leads_to_a_repository(client, superuser):
    Project.objects.all().delete()
    assert "Ask a project's admin to invite" in client.get("/").text

    client.force_login(superuser)
    text = client.get("/").text
    assert "Create a project" in text
    assert ALL_CLEAR not in text


def test_an_unchanged_poll_is_nearly_free(client, healthy, django_assert_num_queries):
    url = pulse_url(client.get("/"))

    with django_assert_num_queries(3):  # The session, the user, and the revisions.
        assert client.get(url).status_code == 204


def test_a_poll_notices_a_change(client, healthy):
    url = pulse_url(client.get("/"))
    idle_beads(healthy, "late")

    changed = client.get(url)

    assert changed.status_code == 200
    assert client.get(pulse_url(changed)).status_code == 204


def test_a_poll_notices_that_patrols_have_stopped(client, healthy, clock):
    clock.shift(timedelta(minutes=10))
    url = pulse_url(client.get("/"))

    clock.shift(timedelta(minutes=2))

    assert "The patrol of shop is overdue" in client.get(url).text


def test_the_demo_is_labelled(client, healthy):
    assert ">Demo<" not in client.get("/").text
    Project.objects.update(is_demo=True)
    assert ">Demo<" in client.get("/").text


def test_the_error_page_needs_neither_a_request_nor_the_database():
    assert "Something went wrong" in render_to_string("500.html")
