import html
from datetime import timedelta

import pytest
from django.utils import timezone

from stalework import tasks
from stalework.models import Project
from stalework.services.projects import replays
from tests.support.api_client import api_client
from tests.support.history import hasty_history
from tests.support.work import bead

PAGE, AGAIN = "/projects/shop/settings/", "/projects/shop/replay/"
APPLY, SEND = f"{AGAIN}apply/", "sync/replay/"
BUTTON = "Escalate after 2h"
ROW = {"threshold": "2h", "escalations": 20, "needless": 1, "long": 3}


def page(client):
    return " ".join(html.unescape(client.get(PAGE).text).split())


def is_due():
    return tasks.replay in [job.task for job in tasks.due_jobs(timezone.now())]


def send(project, **changes):
    found = {"thresholds": [ROW], "suggested": "2h", "beads": 9, "ended_stretches": 40} | changes
    body = {"replay": found, "revisions": 30, "ended_at": None}
    return api_client(project, "agent").post(SEND, body)


def test_a_worker_replays_daily_and_the_button_applies_its_suggestion(world, admin):
    hasty_history(world.root)
    world.watch()
    assert 'id="replay"' not in page(admin)
    world.patrol()
    assert "waiting to be replayed" in page(admin)
    assert is_due()

    tasks.replay()
    assert "1h: 12, of which 12 needless; 2h: 0" in page(admin)
    assert BUTTON in page(admin)
    world.configure(goals__stuck_threshold=9)
    admin.post(APPLY, {"threshold": "2h"})
    saved = {"goals.stuck_threshold": 9, "patrol.escalation_threshold": "2h"}
    assert Project.objects.get().settings == saved
    assert BUTTON not in page(admin)

    assert not is_due()
    admin.post(AGAIN)
    assert is_due()
    tasks.replay()
    world.skip("23h")
    assert not is_due()
    world.skip("1h")
    assert is_due()


@pytest.mark.parametrize("crashes", [False, True])
def test_a_failure_is_shown_and_not_tried_again_at_once(world, admin, monkeypatch, crashes):
    world.export(bead())
    world.patrol()
    if crashes:
        monkeypatch.setattr(replays, "replay_repository", None)
    tasks.replay()
    assert ("The replay failed" if crashes else "not in a git repository") in page(admin)
    assert not is_due()


def test_a_project_that_is_pushed_is_told_how_to_send_one(project, admin):
    Project.objects.update(path="/elsewhere")
    project.sources.create(key="beads", state="current", period=timedelta(days=1))
    assert "stalework replay --send shop" in page(admin)
    assert not is_due()
    assert send(project).status_code == 204
    admin.post(AGAIN)
    assert BUTTON in page(admin)


@pytest.mark.parametrize(
    ("stored", "seen", "said"),
    [
        ({"file_settings": {"patrol.escalation_threshold": "1h"}}, "2h", "Change it to 2h there"),
        ({"settings": {"patrol.stale_threshold": "3h"}}, "2h", "first lower patrol.stale_thr"),
        ({}, "4h", "has changed since you saw it"),
    ],
)
def test_a_suggestion_that_would_not_take_effect_is_not_saved(project, admin, stored, seen, said):
    send(project)
    Project.objects.update(**stored)
    assert (BUTTON in page(admin), said in page(admin)) == (not stored, bool(stored))
    admin.post(APPLY, {"threshold": seen})
    assert said in page(admin)
    assert "patrol.escalation_threshold" not in Project.objects.get().settings


@pytest.mark.parametrize(
    "changes",
    [
        {"thresholds": []},
        {"suggested": "4h"},
        {"thresholds": [ROW, ROW | {"threshold": "soon"}]},
        {"thresholds": [ROW | {"needless": 21}]},
        {"thresholds": [ROW] * 1000},
    ],
)
def test_a_replay_that_makes_no_sense_is_refused(project, changes):
    assert send(project, **changes).status_code == 400
    assert Project.objects.get().replay == {}
